"""One World and its entities: what the server and a client have in common."""

import abc
import contextlib
import gc
import random
from collections.abc import Callable, Iterator
from typing import Any

from .._errors import UsageError, server_only
from .._game.components import ServerAuthoritative
from .._game.methods import Recipe
from .._game.peer import Peer
from .._game.rules import Rules
from .._game.services import Services
from .._game.values import PEER, Reference, Unsendable, Values, copy_of
from .._game.world_net import WorldNet
from .._limits import MAX_VALUE_BYTES
from .._physics.engines import Platforms
from .._physics.space import Physics
from .._wire.packing import pack, within
from .attach import add_entity
from .building import build
from .calls import Call, Calls
from .entity import PEER_SOURCE, WORLD_ID, Marker, Mount, entity_of, entity_or_none
from .index import E
from .membership import ListWatcher
from .pause import NEVER_PAUSED
from .placement import Placement
from .poses import checked_point
from .scope import Scope, current_scope

# In attached sprites.
_LARGE_LEVEL = 2000
_OTHER_WORLD = (
    "that belongs to another World. A host has two: `manager.world` is its client's, and "
    "`manager.server.world` the server's. Use the one that this World has"
)


class Simulation(Placement[E], Services):
    """Subclasses say what each of the game's calls does on their side of the wire."""

    is_server = False
    entity_class: type[E]
    # The World's own entity, whose parts are what `setup` attached.
    root: E

    def __init__(self, rules: Rules, tick_rate: int) -> None:
        super().__init__()
        self.rules = rules
        self.tick = self.seed = 0
        self.dt = 1 / tick_rate
        self.pause = NEVER_PAUSED
        self.ticking = self.replaying = False
        # The entity whose step function is running.
        self.stepping: E | None = None
        self.peers: dict[int, Peer] = {}
        self.me: Peer | None = None
        # The key of the sprite that `set_player` chose for a peer.
        self.chosen_players: dict[int, int] = {}
        self.platforms = Platforms()
        self.bodies: dict[Any, E] = {}
        self.classes = rules.classes()
        self.values = Values(self, self.classes)
        # The sprites and peers among the arguments of the prefab or handler that is being called.
        self._arguments: dict[Reference, Any] = {}
        self._mentioned: dict[Reference, Any] | None = None
        self._dice: tuple[object, random.Random] | None = None
        self.world = rules.world_class()
        self.world.net = WorldNet(self)
        self.calls = Calls(rules, self.values, self.world, self.is_server)

    @property
    @abc.abstractmethod
    def list_watcher(self) -> ListWatcher: ...

    @abc.abstractmethod
    def killed(self, entity: E) -> None: ...

    @abc.abstractmethod
    def controls_for(self, entity: E) -> Any: ...

    @abc.abstractmethod
    def sight_of(self, entity: E) -> Any:
        """The `Sight` of whoever predicts the entity, or None for the present."""

    @abc.abstractmethod
    def steered_sprites(self) -> dict[Any, Any]: ...

    @abc.abstractmethod
    def raw_field(self, entity: E, number: int, value: Any) -> Any:
        """A field as it goes into the entity's exact state."""

    @abc.abstractmethod
    def change_mount(self, entity: E, mount: Mount | None) -> None: ...

    @abc.abstractmethod
    def announce(self, call: Call, entity: E | None) -> None:
        """Have every client that sees the entity run this once."""

    # What a World asks, where both sides answer alike or only the server does.

    @property
    def game_tick(self) -> int:
        return self.pause.game_tick_at(self.tick)

    @property
    def paused(self) -> bool:
        return self.pause.paused

    def set_paused(self, paused: bool) -> None:
        raise server_only("Assigning to net.paused")

    def set_owner(self, sprite: Any, peer: Peer | None) -> None:
        raise server_only("set_owner()")

    def set_player(self, peer: Peer, sprite: Any) -> None:
        raise server_only("set_player()")

    def add_bot(self, name: str) -> Peer:
        raise server_only("add_bot()")

    def kick(self, peer: Peer, reason: str) -> None:
        raise server_only("kick()")

    def owned_by(self, peer: Peer) -> list[Any]:
        return [entity.sprite for entity in self.index.owned_by(peer)]

    def player_of(self, peer: Peer) -> Any:
        chosen = self.index.by_key.get(self.chosen_players.get(peer.id, 0))
        if chosen is not None and chosen.present:
            return chosen.sprite
        owned = self.index.players_of(peer)
        return owned[0].sprite if owned else None

    def emit(self, message: object, sprite: Any) -> None:
        entity = self.stepping if sprite is None else self.own_entity(sprite, "emit")
        self.announce(self.calls.of_message(message, "client"), entity)

    def emit_effect(self, show: Callable[..., object], args: tuple[Any, ...], kwargs: Any) -> bool:
        call = self.calls.of_effect(show, args, kwargs)
        about = filter(None, map(entity_or_none, (*args, *kwargs.values())))
        self.announce(call, next(about, self.stepping))
        return True

    def set_parent(self, sprite: Any, parent: Any, offset: Any) -> None:
        entity, mount = self.own_entity(sprite, "set_parent"), None
        if (scope := current_scope.get()) is not None:  # Its sprites have no keys yet.
            scope.mounts.append((sprite, parent, offset))
            return
        if parent is not None:
            carrier = self.own_entity(parent, "set_parent")
            if entity in (carrier, *self.ancestors(carrier)):
                raise UsageError(
                    f"{entity.label} cannot have {carrier.label} as its parent: that would make a "
                    "circle of parents. Let go first, with set_parent(sprite, None)."
                )
            if self.index.by_key.get(carrier.key) is carrier:
                mount = Mount(carrier.key, *checked_point(offset))
        if mount != entity.mount:
            self.change_mount(entity, mount)

    def extends_prefab(self, build: Callable[..., object]) -> bool:
        scope, source = current_scope.get(), self.rules.sources.get(build)
        prefab = self.rules.prefabs[source - 1] if source else None
        if scope is None or prefab is None or scope.name != prefab.name or build is prefab.run:
            return False
        scope.extended = True
        return True

    def dice(self) -> random.Random:
        scope = current_scope.get()
        if scope is not None:
            match_seed = 0 if scope.seed == WORLD_ID else self.seed  # `setup` comes before it.
            scope.dice = scope.dice or random.Random(f"{match_seed} {scope.seed}")
            return scope.dice
        roller = self.stepping.key if self.stepping else 0
        if self._dice is None or self._dice[0] != roller:
            self._dice = roller, random.Random(f"{self.seed} {self.tick} {roller}")
        return self._dice[1]

    # References.

    def own_entity(self, sprite: object, caller: str) -> E:
        entity: E = entity_of(sprite, caller)
        if entity.host is not self:
            raise UsageError(f"{caller}() was given a sprite {_OTHER_WORLD}.")
        return entity

    def key_of(self, sprite: object) -> int | None:
        entity = entity_or_none(sprite)
        if entity is None:
            return None
        if entity.host is not self:
            raise Unsendable(f"a sprite {_OTHER_WORLD}")
        if self._mentioned is not None:
            self._mentioned[Reference.to_sprite(entity.key)] = sprite
        return int(entity.key)

    def check_peer(self, peer: Peer) -> None:
        if peer._world is not self.world:
            raise Unsendable(f"a peer {_OTHER_WORLD}")
        if self._mentioned is not None:
            self._mentioned[Reference(PEER, peer.id)] = peer

    def look_up(self, reference: Reference) -> Any:
        if reference in self._arguments:
            return self._arguments[reference]
        if reference.kind == PEER:
            return self.peers.get(reference.number)
        entity = self.index.by_key.get(reference.number)
        return entity.sprite if entity is not None and entity.has_sprite else None

    @contextlib.contextmanager
    def resolving(self, arguments: dict[Reference, Any]) -> Iterator[None]:
        """Meanwhile these references mean these objects, whether or not those are in the match."""
        self._arguments = arguments
        try:
            yield
        finally:
            self._arguments = {}

    def new_peer(self, number: int, name: str) -> Peer:
        peer = Peer(number, name)
        peer._world = self.world
        return peer

    # Building and taking apart.

    def new_scope(self, owner: Peer | None, seed: int) -> Scope:
        return Scope(lambda sprite, peer: self.entity_class(self, sprite, peer), owner, seed)

    def run_setup(self) -> E:
        fields, scope = self.rules.fields, self.new_scope(None, WORLD_ID)
        scope.name = "the World"

        def setup() -> Any:
            for name, field in fields.items():
                setattr(self.world, name, copy_of(field.initial))
            self.world.setup()
            entity = add_entity(scope, Marker(), ())
            entity.holder = self.world
            entity.set_components({ServerAuthoritative: ServerAuthoritative._of(fields)})
            return entity.sprite

        root: E = build(self, scope, setup, lambda root: WORLD_ID)
        if len(scope.attached) >= _LARGE_LEVEL:
            # So many new objects make a full collection due, which would stall the game later.
            gc.collect()
        return root

    def encode_recipe(self, recipe: Any) -> tuple[int, list[Any], dict[Reference, Any]]:
        """Its prefab's number, its raw arguments, and the sprites and peers among them."""
        if not isinstance(recipe, Recipe) or recipe._build not in self.rules.sources:
            raise UsageError(
                f"spawn() takes what a @prefab method returns, not {recipe!r}. Mark the method "
                "with @net.prefab and call it: self.spawn(self.player())."
            )
        source = self.rules.sources[recipe._build]
        prefab = self.rules.prefabs[source - 1]
        mentioned = self._mentioned = {}
        try:
            arguments = prefab.to_wire(recipe._args, recipe._kwargs, self.values, "prefab")
        finally:
            self._mentioned = None
        if arguments and len(pack(arguments)) > MAX_VALUE_BYTES:
            raise UsageError(
                f"The arguments of the prefab {prefab.name!r} take more than {MAX_VALUE_BYTES:,} "
                "bytes. Pass a file name or a seed instead of the data."
            )
        return source, arguments, mentioned

    def run_prefab(
        self,
        source: int,
        arguments: Any,
        mentioned: dict[Reference, Any],
        scope: Scope,
        choose_key: Callable[[E], int],
    ) -> E:
        run: Callable[[], Any] = Marker
        scope.name = "a peer"
        if source != PEER_SOURCE:
            prefab = self.rules.prefabs[within(source, 1, len(self.rules.prefabs)) - 1]
            scope.name = prefab.name
            with self.resolving(mentioned):
                run = prefab.bound(self.world, arguments, self.values)
        root: E = build(self, scope, lambda: self._unwrapped(run()), choose_key)
        root.source, root.arguments = source, arguments
        return root

    def _unwrapped(self, result: Any) -> Any:
        """A prefab may end with `return self.other_prefab()`."""
        while isinstance(result, Recipe):
            result = result._build(self.world, *result._args, **result._kwargs)
        return result

    def dismantle(self, entity: E) -> None:
        """Take a sprite, and what its prefab added if it is a root, out of the World for good."""
        physics, contents = self.physics, entity.contents
        if physics is not None:
            physics.release(entity.sprite)
            physics.forget([*filter(None, [entity.body]), *(contents.parts if contents else ())])
            self.bodies.pop(entity.body, None)
            if entity.follower is not None:
                physics.solver.untrack(entity.follower.tracked)
        type(entity.sprite).remove_from_sprite_lists(entity.sprite)
        if contents is None:
            return
        for sprite, sprites in contents.borrowed:
            if sprite in sprites:
                sprites.remove(sprite)
        for membership in contents.scenery:
            sprite = membership.sprite
            if sprite.sprite_lists is membership:
                sprite.sprite_lists = list(membership)
                if physics is not None:
                    physics.release(sprite)
                sprite.kill()

    def link_body(self, entity: E) -> None:
        """Undo what `dismantle` did for its body."""
        if entity.body is not None:
            self.bodies[entity.body] = entity
        if entity.follower is not None and self.physics is not None:
            self.physics.solver.track(entity.follower.tracked)

    def mount_as_built(self, root: E) -> None:
        """Do what the prefab asked of `set_parent`, now that its sprites are in the match."""
        assert root.contents is not None
        mounts, root.contents.mounts = root.contents.mounts, []
        token = current_scope.set(None)
        try:
            for mount in mounts:
                self.set_parent(*mount)
        finally:
            current_scope.reset(token)

    def find_physics(self) -> Physics | None:
        space = self.world.space
        if self.physics is None and space is not None:
            self.physics = Physics(space)
        elif self.physics is not None and space is not self.physics.source:
            raise UsageError(
                "World.space was replaced. Set it once, in setup(); a level that is a prefab "
                "takes its walls out of the space when it is killed."
            )
        return self.physics

    def use_engine(self, engine: Any) -> None:
        self.platforms.adopt(engine)
        entity = entity_or_none(engine.player_sprite)
        if entity is None or entity.engine is engine:
            return
        earlier = vars(engine).get("netsync_moves", entity)
        if earlier is not entity and earlier.present and getattr(engine, "allow_multi_jump", False):
            raise UsageError(
                f"One engine moves both {earlier.label} and {entity.label}, which then share its "
                "count of jumps. Make one for each sprite in its prefab, and pass it as "
                "attach(sprite, ..., engine=engine)."
            )
        if earlier is not entity and earlier.engine is engine:
            earlier.engine = None
        engine.netsync_moves = entity
        if entity.engine is None or hasattr(engine, "jumps_since_ground"):
            entity.engine = engine

    # A tick.

    def run_tick(self, tick: int) -> None:
        self.tick, self._dice = tick, None
        if self.pause.holds(tick):
            return
        self.ticking = True
        try:
            self.platforms.advance(self._moves_platform)
            for entity in self.index.stepped.oldest_first():
                self.stepping = entity
                if entity.step is not None and entity.active:
                    entity.step(entity.sprite, self.controls_for(entity), self.dt)
                if entity.custom is not None and entity.active:
                    entity.custom.step_components(
                        self.controls_for(entity), self.dt, self.is_server
                    )
            self.stepping = None
            if self.is_server:
                self.follow_parents()
                self.world.on_tick(self.dt)
            if (physics := self.find_physics()) is not None:
                self._dice = None
                self._step_physics(physics)
            self.follow_parents()
        finally:
            self.stepping, self.ticking = None, False

    def _step_physics(self, physics: Physics) -> None:
        for entity, x, y, radians in physics.step(self.dt, bool(self.index.predicted_bodies)):
            if not entity.active or entity.mount is not None:
                continue
            engine = entity.follower.listens_to
            if engine is None:
                entity.follow_body(x, y, radians)
            else:
                old_x, old_y, old_angle = entity.pose
                entity.follow_body(x, y, radians)
                turned = entity.sprite.angle - old_angle
                entity.sprite.pymunk_moved(engine, x - old_x, y - old_y, turned)

    def _moves_platform(self, sprite: Any) -> bool:
        entity = entity_or_none(sprite)
        if entity is None:
            raise UsageError(
                f"The platform at {sprite.position} moves, but is not attached, so no two peers "
                "would agree on where it is. "
                "Add net.attach(platform, net.Predicted(everyone=True))."
            )
        return bool(entity.active and entity.step is None)
