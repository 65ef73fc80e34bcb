"""The spawns and kills of this client's own ticks, ahead of the server."""

from ..._errors import server_only
from ..._game.peer import Peer
from ..._simulation import placement
from ..._simulation.entity import derived_key
from ..._simulation.poses import checked_point
from ..._simulation.prefabs import Prefabs
from ..._simulation.scope import current_scope
from ..._simulation.simulation import Simulation
from ..._types import GameSprite
from .entity import ClientEntity, Life
from .lifecycle import Lifecycle
from .roles import Roles

# Makes a key for what is spawned here only for the moment.
_STRAY = -1 << 20


class PredictedSpawns:
    """A replay that repeats a spawn gets the very same sprite back."""

    def __init__(
        self,
        simulation: Simulation[ClientEntity],
        prefabs: Prefabs[ClientEntity],
        lifecycle: Lifecycle,
        roles: Roles,
    ) -> None:
        self._simulation = simulation
        self._prefabs = prefabs
        self._lifecycle = lifecycle
        self._roles = roles
        self._strays: list[ClientEntity] = []

    def spawn(
        self, recipe: object, owner: Peer | None, position: object, zone: ClientEntity | None
    ) -> GameSprite:
        spawner = self._simulation.stepping
        if spawner is None or current_scope.get() is not None:
            raise server_only("Outside a step function, spawn()")
        source, arguments, mentioned = self._prefabs.encode_recipe(recipe)
        key = derived_key(spawner.key, spawner.spawned & 0xFFFF)
        root = self._simulation.index.by_key.get(key)
        if root is not None and root.life is not Life.UNDONE:
            spawner.spawned += 1
            return root.sprite  # The server's copy got here first.
        wanted = source, arguments, owner, zone
        is_same = (
            root is not None and (root.source, root.arguments, root.owner, root.zone) == wanted
        )
        scope = self._prefabs.new_scope(owner, key, zone)
        if root is not None and (is_same or root.id):
            self._lifecycle.foresee(root, self._simulation.tick)
            born_as = self._lifecycle.birth_states.get(root, {}) if is_same else {}
            self._roles.restore({each: data for each, data in born_as.items() if each.present})
        else:
            if root is not None:
                self._lifecycle.destroy(root)
            root = self._prefabs.run(
                source,
                arguments,
                mentioned,
                scope,
                lambda built: (
                    key if built.traits.predicted else derived_key(key, _STRAY - len(self._strays))
                ),
            )
            root.is_shot = spawner.shoots(root)
            self._foresee(root, owner or spawner.predictor)
        spawner.spawned += root.traits.predicted
        if root.is_shot and owner is not None and not root.id:
            self._simulation.fresh_shots.append(root)
        if position is not None:
            placement.move(root, checked_point(position))
        if root not in self._strays:
            self._prefabs.run_effects(scope, root)
        return root.sprite

    def _foresee(self, root: ClientEntity, predictor: Peer | None) -> None:
        self._lifecycle.adopt(root)
        for entity in root.family():
            entity.predictor = predictor
            self._roles.assign(entity)
        is_elsewhere = root.zone is not None and (root.zone is root or not root.zone.present)
        if (
            is_elsewhere or not root.simulated
        ):  # Not ours to predict: it is shown when the server sends it.
            self._strays.append(root)
            return
        self._lifecycle.foresee(root, self._simulation.tick)
        self._simulation.carrying.mount_as_built(root)
        states = self._roles.save(root.family()).states
        self._lifecycle.birth_states[root] = {
            entity: states[entity.key] for entity in root.family()
        }

    def killed(self, entity: ClientEntity) -> None:
        if self._lifecycle.removing:
            return
        if entity.life in (Life.BUILT, Life.GONE):
            type(entity.sprite).remove_from_sprite_lists(entity.sprite)
        elif current_scope.get() is not None and not self._simulation.ticking:
            # A prefab kills an older sprite, as it did on the server.
            self._lifecycle.kill_ran.add(entity)
            self._lifecycle.remove(entity, died=True)
        elif self._simulation.ticking:
            if not entity.traits.is_zone:  # A zone goes only by the server's word.
                self._lifecycle.predict_death(entity, self._simulation.tick, by_kill=True)
        elif entity.life is not Life.ABSENT:
            raise server_only("Outside a step function or a collision handler, kill()")

    def after_tick(self) -> None:
        while self._strays:
            self._lifecycle.destroy(self._strays.pop())
