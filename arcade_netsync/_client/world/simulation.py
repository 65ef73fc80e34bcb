"""A client's simulation. Whatever it does by itself must be possible to take back."""

import contextlib
import functools
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pymunk

from ..._errors import server_only
from ..._game.components import Drawing
from ..._game.controls import Input
from ..._game.peer import Peer
from ..._game.rules import Rules
from ..._game.values import SPRITE, references_in
from ..._rewind.queries import Moment, Rewind
from ..._rewind.rewinder import RewindingSimulation
from ..._simulation import state
from ..._simulation.calls import Call
from ..._simulation.channels import Channel
from ..._simulation.entity import Mount, derived_key
from ..._simulation.poses import Point, checked_point
from ..._simulation.scope import current_scope
from ..._simulation.state import parse_mount
from .effects import Effects
from .entity import ClientEntity, Life
from .fields import FieldWriter
from .large_values import LargeValues
from .lifecycle import Lifecycle
from .lists import ClientLists
from .looks import Looks
from .sight import ClientSight, Frame, Sights

# Rays kept for the overlay.
SHOTS_KEPT = 8
# Makes a key for what is spawned here only for the moment.
_STRAY = -1 << 20


class Taken(NamedTuple):
    """One player's input for one tick."""

    record: bytes
    controls: Input
    frame: Frame | None
    # The local time at which it was first sent, or None if it only stands in for a skipped tick.
    sent: float | None


class ClientSimulation(RewindingSimulation[ClientEntity]):
    """Runs the step functions of what this client predicts."""

    entity_class = ClientEntity

    def __init__(self, rules: Rules, tick_rate: int, post: Callable[[bytes], None]) -> None:
        super().__init__(rules, tick_rate)
        self.neutral = Taken(
            rules.controls.neutral, rules.controls.decode(rules.controls.neutral), None, None
        )
        # This client's players, each with its input for the tick being simulated.
        self.inputs: dict[Peer, Taken] = {}
        # Other players' records for that tick, by peer's id, where they are known to change.
        self.rival_inputs: dict[int, bytes] = {}
        self._decode = functools.lru_cache(maxsize=256)(rules.controls.decode)
        self.frame: Frame | None = None
        self.sights: Sights | None = None
        # Whether a tick has asked what was on screen, since the last input was sent.
        self.used_a_view = False
        # False while a recording plays.
        self.predicts = True
        self.effects = Effects()
        # Calls into the game that wait for the end of the frame's update.
        self.deferred: deque[Callable[[], object]] = deque()
        self.shots: deque[list[Any]] | None = None
        self.lists = ClientLists(self)
        self.fields = FieldWriter(self.values, LargeValues(self.classes))
        self.lifecycle = Lifecycle(self, self.lists, self.fields)
        self.looks = Looks(self.index.dressed)
        self._post = post
        self._known_peers: weakref.WeakValueDictionary[int, Peer] = weakref.WeakValueDictionary()
        self._strays: list[ClientEntity] = []
        self._remounted: dict[ClientEntity, None] = {}
        self.root = self.run_setup()
        self.take_in(self.root)

    @property
    def list_watcher(self) -> ClientLists:
        return self.lists

    def peer_numbered(self, number: int) -> Peer:
        """The one Peer for an id, even if a sprite of its arrives before its name does."""
        return self._known_peers.setdefault(number, self.new_peer(number, ""))

    def is_mine(self, entity: ClientEntity) -> bool:
        return entity.owner in self.inputs

    def controls_for(self, entity: ClientEntity) -> Any:
        codec = self.rules.controls
        if entity.owner is None:
            return None
        taken = self.inputs.get(entity.owner)
        if taken is None:
            record = self.rival_inputs.get(entity.owner.id) or entity.last_input or codec.neutral
            entity.last_input = codec.without_presses(record)
            return self._decode(record)
        if entity.traits.everyone:
            entity.last_input = codec.without_presses(taken.record)
        return taken.controls

    def raw_field(self, entity: ClientEntity, number: int, value: Any) -> Any:
        return self.fields.raw_of(entity, number, value)

    def run_tick(self, tick: int) -> None:
        self.looks.before_tick()
        super().run_tick(tick)
        self.looks.after_tick(tick)
        while self._strays:
            self.lifecycle.destroy(self._strays.pop())

    def restore(self, states: dict[ClientEntity, bytes]) -> None:
        state.restore(self, states, self._write_state)

    def _write_state(self, entity: ClientEntity, raws: list[Any]) -> None:
        for number, raw in enumerate(raws):
            if number not in entity.layout.private or self.is_mine(entity):
                self.fields.write(entity, number, raw)

    def roll_back(self, tick: int) -> None:
        """Undo all that happened after `tick`, but for what exact states hold."""
        self.lifecycle.roll_back(tick)
        self.lists.roll_back(tick)
        self.looks.roll_back(tick)
        self.effects.roll_back(tick)
        self._keep_mounts(lambda made: made <= tick)
        self.tick = tick

    def settle(self, tick: int) -> None:
        """The server's word on lists, looks and parents up to `tick` has arrived."""
        self.lists.settle(tick)
        self.looks.settle(tick)
        self._keep_mounts(lambda made: made > tick)

    # A sprite's life.

    def take_in(self, root: ClientEntity) -> None:
        """For what a prefab has just built."""
        self.lifecycle.adopt(root)
        self.lists.rank(root)
        if self.physics is not None and root.contents is not None and root.contents.joints:
            self.physics.refit(list(root.contents.joints))
        for entity in root.family():
            self.fields.begin(entity)

    def simulates(self, entity: ClientEntity) -> bool:
        ours = entity.traits.everyone or entity.predictor in self.inputs
        return self.predicts and entity.traits.predicted and ours

    def assign_role(self, entity: ClientEntity) -> None:
        """Decide whether ticks here move the entity, and fit its body to that."""
        traits, was_simulated = entity.traits, entity.simulated
        entity.simulated = self.simulates(entity)
        entity.drawing = traits.drawing or Drawing(traits.predicted and not self.predicts)
        if was_simulated and not entity.simulated:
            self.fields.begin(entity)
        self.index.update(entity)
        self.fit_mount(entity)
        self.fit_body(entity)

    @contextlib.contextmanager
    def as_on_server(self, entities: list[ClientEntity]) -> Iterator[None]:
        """Obstacles are dynamic meanwhile, since pymunk 7 refuses a joint between two of them."""
        obstacles = [each for each in entities if each.follower and not each.simulated]
        for entity in obstacles:
            assert self.physics is not None
            self.physics.set_type(entity.body, pymunk.Body.DYNAMIC)
        try:
            yield
        finally:
            for entity in obstacles:
                self.fit_body(entity)

    def fit_body(self, entity: ClientEntity) -> None:
        """A body that is not simulated is an obstacle. A static one lets its neighbours sleep."""
        if self.physics is None or entity.follower is None:
            return
        asleep_at = None if entity.simulated else entity.channels.get(Channel.ASLEEP)
        obstacle = pymunk.Body.STATIC if asleep_at else pymunk.Body.KINEMATIC
        self.physics.set_type(entity.body, pymunk.Body.DYNAMIC if entity.simulated else obstacle)
        if asleep_at:
            self.physics.place(entity.body, *asleep_at)

    def spawn(self, recipe: Any, owner: Peer | None, position: Any) -> Any:
        spawner = self.stepping
        if spawner is None or current_scope.get() is not None:
            raise server_only("Outside a step function, spawn()")
        source, arguments, mentioned = self.encode_recipe(recipe)
        key = derived_key(spawner.key, spawner.spawned & 0xFFFF)
        root = self.index.by_key.get(key)
        if root is not None and root.life is not Life.UNDONE:
            spawner.spawned += 1
            return root.sprite  # The server's copy got here first.
        is_same = root is not None and (root.source, root.arguments, root.owner) == (
            source,
            arguments,
            owner,
        )
        if root is not None and (is_same or root.id):
            self.lifecycle.foresee(root, self.tick)
            self.restore({e: s for e, s in root.birth_states.items() if is_same and e.present})
        else:
            if root is not None:
                self.lifecycle.destroy(root)
            root = self.run_prefab(
                source,
                arguments,
                mentioned,
                self.new_scope(owner, key),
                lambda built: (
                    key if built.traits.predicted else derived_key(key, _STRAY - len(self._strays))
                ),
            )
            root.is_shot = spawner.shoots(root)
            self._foresee(root, owner or spawner.predictor)
        spawner.spawned += root.traits.predicted
        if position is not None:
            self.move(root, checked_point(position))
        return root.sprite

    def _foresee(self, root: ClientEntity, predictor: Peer | None) -> None:
        self.take_in(root)
        for entity in root.family():
            entity.predictor = predictor
            self.assign_role(entity)
        if not root.simulated:  # Not ours to predict: it is shown when the server sends it.
            self._strays.append(root)
            return
        self.lifecycle.foresee(root, self.tick)
        self.mount_as_built(root)
        states = state.save(self, root.family(), self.is_mine).states
        root.birth_states = {entity: states[entity.key] for entity in root.family()}

    def killed(self, entity: ClientEntity) -> None:
        if self.lifecycle.removing:
            return
        if entity.life in (Life.BUILT, Life.GONE):
            type(entity.sprite).remove_from_sprite_lists(entity.sprite)
        elif current_scope.get() is not None and not self.ticking:
            # A prefab kills an older sprite, as it did on the server.
            entity.kill_ran = True
            self.lifecycle.remove(entity, died=True)
        elif self.ticking:
            self.lifecycle.predict_death(entity, self.tick, by_kill=True)
        elif entity.life is not Life.ABSENT:
            raise server_only("Outside a step function or a collision handler, kill()")

    # Moving.

    def teleport(self, entity: ClientEntity, position: Point) -> None:
        if current_scope.get() is None and not self.ticking:
            raise server_only("Outside a step function, teleport()")
        # A sprite that is not predicted here is moved by the server's news alone.
        if entity.simulated:
            super().teleport(entity, position)
            self.follow_parents()

    def change_mount(self, entity: ClientEntity, mount: Mount | None) -> None:
        if not self.ticking:
            raise server_only("Outside a step function or a collision handler, set_parent()")
        self.pick_up_or_drop(entity, mount)
        if mount is None:
            entity.dropped_at = entity.pose
        if not entity.simulated:
            entity.predicted_mounts.append((self.tick, mount))
            self._remounted[entity] = None

    def fit_mount(self, entity: ClientEntity) -> None:
        """A simulated sprite has its mount from its exact state. Others have it from here."""
        if entity.simulated:
            return
        predicted = entity.predicted_mounts
        mount = predicted[-1][1] if predicted else parse_mount(entity.channels.get(Channel.MOUNT))
        if mount != entity.mount:
            entity.parent_angle = entity.pose[2]
            self.set_mount(entity, mount)

    def follow_parent(self, entity: ClientEntity) -> None:
        if entity.simulated or any(each.simulated for each in self.ancestors(entity)):
            super().follow_parent(entity)

    def _keep_mounts(self, keeps: Callable[[int], bool]) -> None:
        for entity in list(self._remounted):
            entity.predicted_mounts = [each for each in entity.predicted_mounts if keeps(each[0])]
            self.fit_mount(entity)
            if not entity.predicted_mounts:
                del self._remounted[entity]

    # What a World asks.

    def sight_for(self, peer: Peer) -> ClientSight | None:
        taken = self.inputs.get(peer)
        frame = taken.frame if taken is not None and self.ticking else None
        frame = frame or self.frame
        if frame is None or self.sights is None or taken is None:
            return None
        self.used_a_view |= self.ticking and not self.replaying
        return self.sights.of(frame)

    def record_of(self, peer: Peer) -> bytes:
        return self.inputs[peer].record

    def rewind(self, peer: Peer | None) -> Rewind:
        sight = self.sight_for(peer) if peer else None
        if sight is None:
            return self.past_of(Moment.now(list(self.index.compensated)), None)
        shots = None if self.replaying else self.shots
        report = None if shots is None else lambda shot, _: shots.append(shot)
        return self.past_of(sight.moment(peer, self.outlines), report)

    def send(self, message: object, to: Any, player: int = 0) -> None:
        if to is not None:
            raise server_only("send(to=...)")
        call = self.calls.of_message(message, "server")
        if self.stepping and self.stepping.owner and not self.is_mine(self.stepping):
            return  # It is a rival's doing, and that player's own client sends it.
        # A sprite that was spawned here exists on the server only once that has run this tick.
        sprites = (each.number for each in references_in(call.raw) if each.kind == SPRITE)
        foreseen = any(e and not e.id for e in map(self.index.by_key.get, sprites))
        extras = (self.tick * foreseen, player) if foreseen or player else ()
        data = self.calls.encode(call, after=extras)
        if not self.ticking or self.effects.is_new(("send", type(message)), self.tick, self.dt):
            self._post(data)

    def emit_effect(self, show: Callable[..., object], args: tuple[Any, ...], kwargs: Any) -> bool:
        return self.ticking and super().emit_effect(show, args, kwargs)

    def announce(self, call: Call, entity: ClientEntity | None) -> None:
        if not self.ticking:
            raise server_only("Outside a step function or a collision handler, emit()")
        if self.effects.is_new((call.which, entity.key if entity else 0), self.tick, self.dt):
            # It takes the same way as the server's copy would, to arrive in the same form.
            self._show(entity, self.calls.handler(call))

    def once(self, site: object, effect: Callable[[], object]) -> None:
        key = site, self.stepping.key if self.stepping else 0
        if not self.ticking or self.effects.is_new(key, self.tick, self.dt):
            self._show(self.stepping, effect)

    def _show(self, entity: ClientEntity | None, effect: Callable[[], object]) -> None:
        if entity is not None and self.frame is not None and entity in self.frame.lagging:
            self.effects.hold(entity, effect)
        else:
            self.deferred.append(effect)

    def run_deferred(self) -> None:
        while self.deferred:
            with self.lists.following():
                self.deferred.popleft()()
