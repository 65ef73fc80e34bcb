"""A client's simulation. Whatever it does by itself must be possible to take back."""

from __future__ import annotations

import contextlib
import weakref
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._game.controls import Input
from .._game.peer import Peer
from .._game.rules import Rules
from .._physics.chipmunk import handlers_muted
from .._replication.sampling import Sampler
from .._rewind.outline import outline_of
from .._rewind.past import Moment, Past
from .._rewind.targets import Targets
from .._simulation.attach import Scope, checked_point, current_scope
from .._simulation.entity import Entity, Pose, Shown, derived_key
from .._simulation.simulation import Simulation
from .._simulation.state import restore, save
from .._wire.inputs import View
from .effects import Effects

# Rays kept for the overlay.
SHOTS_KEPT = 8


class Frame(NamedTuple):
    """What was on screen."""

    view: View
    # The time in ticks at which predicted sprites were drawn, and those that can be shot at.
    predicted_time: float
    predicted_poses: dict[Entity, Pose]


class ClientSimulation(Simulation):
    def __init__(self, rules: Rules, tick_rate: int, post: Callable[[bytes], None]) -> None:
        super().__init__(rules, tick_rate)
        self.controls: Input = rules.controls.decode(rules.controls.neutral)
        self.record = rules.controls.neutral
        self.frame: Frame | None = None
        # False while a recording plays.
        self.predicts = True
        self.sampler: Sampler | None = None
        self.effects = Effects()
        # Calls into the game that wait for the end of the frame's update.
        self.deferred: deque[Callable[[], object]] = deque()
        # The ticks at which this client spawned a sprite, or killed one, ahead of the server.
        self.born: dict[Entity, int] = {}
        self.fallen: dict[Entity, int] = {}
        # Predicted spawns that a rollback has undone, with their state at birth.
        self.unborn: dict[int, Entity] = {}
        self.birth_states: dict[Entity, dict[Entity, bytes]] = {}
        # True while the server's news is applied, when the game may kill what it likes.
        self.applying = False
        self.shots: deque[list[Any]] | None = None
        self._post = post
        self._known_peers: weakref.WeakValueDictionary[int, Peer] = weakref.WeakValueDictionary()
        self._targets = -1, Targets([]), list[Entity]()
        self._strays: list[Entity] = []
        self.root = self.run_setup()

    def peer_numbered(self, number: int) -> Peer:
        """The one Peer for an id, even if a sprite of its arrives before its name does."""
        return self._known_peers.setdefault(number, Peer(number))

    def is_mine(self, entity: Entity) -> bool:
        return self.me is not None and entity.owner is self.me

    def controls_for(self, entity: Entity) -> Any:
        codec = self.rules.controls
        if entity.owner is None:
            return None
        if entity.owner is not self.me:
            entity.last_input = entity.last_input or codec.neutral
            return codec.decode(entity.last_input)
        if entity.layout.everyone:
            entity.last_input = codec.without_presses(self.record)
        return self.controls

    def run_tick(self, tick: int) -> None:
        super().run_tick(tick)
        while self._strays:
            self.destroy(self._strays.pop())

    def spawn(self, recipe: Any, owner: Peer | None, position: Any) -> Any:
        spawner = self.stepping
        if spawner is None or current_scope.get() is not None:
            self.authority("Outside a step function, spawn()")
        assert spawner is not None
        source, arguments = self.encode_recipe(recipe)
        key = derived_key(spawner.key, spawner.spawned & 0xFFFF)
        root = self.unborn.pop(key, None)
        if root is not None and (root.source, root.origin[0], root.owner) == (
            source,
            arguments,
            owner,
        ):
            self.show(root.family())
            restore(self, {e: state for e, state in self.birth_states[root].items() if e.alive})
        elif root is None and key in self.entities:
            spawner.spawned += 1
            return self.entities[key].sprite  # The server's copy got here first.
        elif root is not None and root.id:
            self.show(root.family())
        else:
            if root is not None:
                self.destroy(root)
            root = self._foresee(
                source, arguments, Scope(self, owner, key), owner or spawner.predictor
            )
        spawner.spawned += root.layout.predicted
        self.born[root] = self.tick
        if position is not None:
            self.move(root, checked_point(position))
        return root.sprite

    def _foresee(self, source: int, arguments: Any, scope: Scope, predictor: Peer | None) -> Entity:
        root = self.run_prefab(source, arguments, scope, lambda root: scope.seed)
        for entity in root.family():
            entity.predictor = predictor
            self.add(entity)
            self.assign_role(entity)
        self.birth_states[root] = dict(
            zip(root.family(), save(self, root.family(), self.is_mine).values(), strict=True)
        )
        if not root.simulated:  # Not ours to predict: it is shown when the server sends it.
            self._strays.append(root)
        if not root.layout.predicted:  # The server does not number these, so its key is free.
            for entity in root.family():
                del self.entities[entity.key]
        return root

    def assign_role(self, entity: Entity) -> None:
        """Decide whether ticks here move the entity, and fit its body to that."""
        layout, physics = entity.layout, self.physics
        ours = self.predicts and (layout.everyone or entity.predictor is self.me)
        entity.simulated = layout.predicted and ours
        entity.shown = layout.shown or Shown(layout.predicted and not self.predicts)
        entity.note_written()
        self.version += 1
        if physics is None or entity.tracked is None:
            return
        if not entity.simulated:
            entity.dynamics = entity.dynamics or physics.make_obstacle(entity.body)
        elif entity.dynamics:
            physics.make_dynamic(entity.body, entity.dynamics)
            entity.dynamics = None

    def killed(self, entity: Entity) -> None:
        if self.applying or current_scope.get() is not None:
            self.destroy(entity, by_kill=True)
        elif not self.ticking:
            self.authority("Outside a step function or a collision handler, kill()")
        elif entity.stowed is None:
            self.fallen[entity] = self.tick
            self.hide(entity.family())

    def destroy(self, entity: Entity, *, by_kill: bool = False) -> None:
        # The game's own `kill` has run already for a sprite that died in prediction.
        by_kill |= self.fallen.pop(entity, None) is not None
        self.born.pop(entity, None)
        self.birth_states.pop(entity, None)
        applying, self.applying = self.applying, True
        try:
            super().destroy(entity, by_kill=by_kill)
        finally:
            self.applying = applying

    def teleport(self, entity: Entity, position: tuple[float, float]) -> None:
        if current_scope.get() is None and not self.ticking:
            self.authority("Outside a step function, teleport()")
        # A sprite that is not predicted here is moved by the server's news alone.
        if entity.simulated:
            super().teleport(entity, position)

    def hide(self, entities: list[Entity]) -> None:
        """Take sprites off the screen and out of the space, in a way that `show` undoes."""
        physics = self.physics
        for entity in (each for each in entities if each.stowed is None):
            listed = [(s, list(s.sprite_lists)) for s in (entity.sprite, *entity.scenery)]
            for sprite, lists in listed:
                for sprites in lists:
                    sprites.remove(sprite)
            parts = []
            if physics is not None:
                own = physics.parts_of(entity.body) if entity.body else []
                parts = physics.remove(own + entity.parts)
            entity.stowed = listed, parts
            self.version += 1

    def show(self, entities: list[Entity]) -> None:
        parts = []
        for entity in entities:
            if entity.alive and entity.stowed is not None:
                (listed, own), entity.stowed = entity.stowed, None
                parts += own
                for sprite, lists in listed:
                    for sprites in lists:
                        if sprite not in sprites:
                            sprites.append(sprite)
                self.fallen.pop(entity, None)
                self.version += 1
        if parts and self.physics is not None:
            self.physics.put_back(parts)

    def quietly(self) -> contextlib.AbstractContextManager[None]:
        return handlers_muted(self.physics.space) if self.physics else contextlib.nullcontext()

    def rewind(self, peer: Peer | None) -> Past:
        self.find_physics()
        if self._targets[0] != self.version:
            shown = [e for e in self.entities.values() if e.layout.lag_compensated and not e.stowed]
            own = [e for e in shown if self.is_mine(e) or e.slot < 0]
            self._targets = self.version, Targets([e for e in shown if e not in own]), own
        (_, targets, own), frame = self._targets, self.frame
        if frame is None or self.sampler is None or peer is not self.me:
            return Past(self, Moment.now(own + targets.entities), None)
        poses = targets.poses(frame.view, self.sampler, self.sampler)
        for place, entity in enumerate(targets.entities):
            if entity.simulated:
                poses[place] = frame.predicted_poses.get(entity) or entity.pose
        radii = np.array([outline_of(entity).radius for entity in targets.entities])
        moment = Moment(own, targets.entities, poses, radii, outline_of)
        shots = None if self.replaying else self.shots
        return Past(self, moment, None if shots is None else lambda shot, _: shots.append(shot))

    def send(self, message: object, to: Any) -> None:
        if to is not None:
            self.authority("send(to=...)")
        data = self.encode_message(message, "server")
        if not self.ticking or self.effects.is_new(("send", type(message)), self.tick, self.dt):
            self._post(data)

    def emit(self, message: object, entity: Entity | None) -> None:
        if not self.ticking:
            self.authority("Outside a step function or a collision handler, emit()")
        # It takes the same way as the server's copy would, so that it arrives in the same form.
        kind = self.message_type(message, "client")
        deliver = self.decode_message([kind.number, kind.to_wire(message, self.values)])
        if self.effects.is_new((kind.number, entity.key if entity else 0), self.tick, self.dt):
            self.deferred.append(deliver)

    def once(self, site: object, effect: Callable[[], object]) -> None:
        key = site, self.stepping.key if self.stepping else 0
        if not self.ticking or self.effects.is_new(key, self.tick, self.dt):
            self.deferred.append(effect)

    def run_deferred(self) -> None:
        while self.deferred:
            self.deferred.popleft()()
