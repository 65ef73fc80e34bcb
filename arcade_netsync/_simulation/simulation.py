"""One World and its entities: what the server and a client have in common."""

from __future__ import annotations

import abc
import math
import random
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, Any

import pymunk

from .._errors import Malformed, UsageError
from .._game.messages import MessageType
from .._game.peer import Peer
from .._game.rules import Rules
from .._game.values import SENDABLE, Unsendable, Values, detached
from .._game.world import Recipe
from .._limits import MAX_MESSAGE_BYTES, MAX_SERVER_MESSAGE_BYTES, MAX_VALUE_BYTES
from .._physics.engines import Platforms
from .._physics.space import Physics
from .._wire.packing import pack, shaped, within
from .attach import Scope, add_entity, current_scope
from .building import build
from .entity import WORLD_ID, Entity, Layout, Marker, Shown, entities_by_sprite
from .world_net import WorldNet

if TYPE_CHECKING:
    from .._rewind.past import Past

# Prefabs are numbered from 1. This number stands for a peer, so that names travel like sprites.
PEER_SOURCE = 0


class Simulation(abc.ABC):
    """Subclasses say what each of the game's calls does on their side of the wire."""

    is_server = False

    def __init__(self, rules: Rules, tick_rate: int) -> None:
        self.rules = rules
        self.tick, self.dt, self.seed = 0, 1 / tick_rate, 0
        self.ticking = self.replaying = False
        # The entity whose step function is running.
        self.stepping: Entity | None = None
        self.entities: dict[int, Entity] = {}
        self.peers: dict[int, Peer] = {}
        self.me: Peer | None = None
        self.physics: Physics | None = None
        self.platforms = Platforms()
        self.claimed_parts: set[Any] = set()
        self.bodies: dict[Any, Entity] = {}
        # Goes up whenever the entities, their owners or their visibility change.
        self.version = 0
        self.values = Values(self, [pymunk.Vec2d, *rules.known_classes()])
        self._listed = -1
        self._predicted: list[Entity] = []
        self._steppers: list[Entity] = []
        self._has_predicted_body = False
        self._dice: tuple[object, random.Random] | None = None
        self._sources = {each.name: n for n, each in enumerate(rules.prefabs, 1)}
        self._message_types = {each.cls: each for each in rules.messages}
        self.world = rules.world_class()
        self.world.net = WorldNet(self)

    @abc.abstractmethod
    def spawn(self, recipe: Any, owner: Peer | None, position: Any) -> Any: ...

    @abc.abstractmethod
    def killed(self, entity: Entity) -> None: ...

    @abc.abstractmethod
    def rewind(self, peer: Peer | None) -> AbstractContextManager[Past]: ...

    @abc.abstractmethod
    def send(self, message: object, to: Any) -> None: ...

    @abc.abstractmethod
    def emit(self, message: object, entity: Entity | None) -> None: ...

    @abc.abstractmethod
    def once(self, site: object, effect: Callable[[], object]) -> None: ...

    @abc.abstractmethod
    def controls_for(self, entity: Entity) -> Any: ...

    def authority(self, call: str) -> Any:
        """The server's simulation, for calls that only it may make."""
        raise UsageError(
            f"{call} works only on the server. Put it under `if self.is_server:`, "
            "or ask the server with a message."
        )

    def run_setup(self) -> Entity:
        fields, scope = self.rules.fields, Scope(self, None, WORLD_ID)

        def setup() -> Marker:
            for name, field in fields.items():
                setattr(self.world, name, detached(field.initial))
            self.world.setup()
            entity = add_entity(scope, Marker(), ())
            entity.holder = self.world
            entity.layout = Layout(
                tuple(fields.items()), (), False, False, Shown.AS_IT_ARRIVES, 0.0, False
            )
            return entity.sprite  # type: ignore[no-any-return]

        return build(scope, setup, "the World", lambda root: WORLD_ID)

    def encode_recipe(self, recipe: Any) -> tuple[int, list[Any]]:
        if not isinstance(recipe, Recipe) or recipe._build.__name__ not in self._sources:
            raise UsageError(
                f"spawn() takes what a @prefab method returns, not {recipe!r}. Mark the method "
                "with @net.prefab and call it: self.spawn(self.player())."
            )
        source = self._sources[recipe._build.__name__]
        prefab = self.rules.prefabs[source - 1]
        try:
            bound = prefab.signature.bind(self.world, *recipe._args, **recipe._kwargs)
            given = [*bound.args[1:], *([bound.kwargs] if bound.kwargs else ())]
            arguments = [bool(bound.kwargs), *map(self.values.to_wire, given)] if given else []
        except TypeError as error:
            raise UsageError(
                f"Wrong arguments for the prefab {prefab.describe()}: {error}."
            ) from None
        except Unsendable as error:
            raise UsageError(
                f"An argument of the prefab {prefab.name!r} is {error}, which cannot be sent. "
                f"Pass {SENDABLE}."
            ) from None
        if arguments and len(pack(arguments)) > MAX_VALUE_BYTES:
            raise UsageError(
                f"The arguments of the prefab {prefab.name!r} take more than {MAX_VALUE_BYTES:,} "
                "bytes. Pass a file name or a seed instead of the data."
            )
        return source, arguments

    def run_prefab(
        self, source: int, arguments: Any, scope: Scope, choose_key: Callable[[Entity], int]
    ) -> Entity:
        """Build from arguments in wire form, so that every peer builds from the same values."""
        if source == PEER_SOURCE:
            root = build(scope, Marker, "a peer", choose_key)
        else:
            prefab = self.rules.prefabs[within(source, 1, len(self.rules.prefabs)) - 1]
            if type(arguments) is not list:
                raise Malformed("bad arguments")
            args = [self.values.from_wire(raw) for raw in arguments[1:]]
            kwargs = args.pop() if args and arguments[0] is True else {}
            try:
                prefab.signature.bind(self.world, *args, **kwargs)
            except TypeError as error:
                raise Malformed("bad arguments") from error
            root = build(
                scope, lambda: prefab.build(self.world, *args, **kwargs), prefab.name, choose_key
            )
        root.source, root.origin = source, [arguments]
        return root

    def add(self, entity: Entity) -> None:
        self.entities[entity.key] = entity
        self.version += 1

    def destroy(self, entity: Entity, *, by_kill: bool = False) -> None:
        """Remove a sprite for good, with all that its prefab made.

        A game's own `kill` method runs once: here, unless it is what led here.
        """
        if not entity.alive:
            return
        entity.alive = False
        self.version += 1
        if self.entities.get(entity.key) is entity:
            del self.entities[entity.key]
        for child in entity.children:
            self.destroy(child)
        physics = self.physics
        parts = entity.parts + (physics.parts_of(entity.body) if physics and entity.body else [])
        if physics is not None:
            physics.remove(part for part in parts if isinstance(part, pymunk.Constraint))
        for sprite in (entity.sprite, *entity.scenery):
            if physics is not None:
                physics.release(sprite)
            if by_kill and sprite is entity.sprite:
                type(sprite).remove_from_sprite_lists(sprite)
            else:
                sprite.kill()
        if physics is not None:
            physics.remove(parts)
            physics.solver.forget_shapes(p for p in entity.parts if isinstance(p, pymunk.Shape))
            self.claimed_parts.difference_update(parts)
            self.bodies.pop(entity.body, None)
            if entity.tracked is not None:
                physics.solver.untrack(entity.tracked)
        entity.scenery, entity.parts = [], []

    def teleport(self, entity: Entity, position: tuple[float, float]) -> None:
        self.move(entity, position)
        for member in entity.family():
            member.teleports += 1

    def move(self, entity: Entity, position: tuple[float, float]) -> None:
        """Put a sprite somewhere. The other sprites of its prefab come along."""
        (x, y), (old_x, old_y) = position, entity.sprite.position
        for member in entity.family():
            own_x, own_y = member.sprite.position
            place = position if member is entity else (own_x - old_x + x, own_y - old_y + y)
            member.sprite.position = place
            if member.body is not None and self.physics is not None:
                self.physics.place(member.body, *place)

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

    @property
    def predicted(self) -> list[Entity]:
        """The Predicted entities that ticks move here, oldest first."""
        if self._listed != self.version:
            self._listed = self.version
            found = [e for e in self.entities.values() if e.layout.predicted and e.active]
            self._predicted = sorted(found, key=lambda entity: entity.id or math.inf)
            self._steppers = [entity for entity in self._predicted if entity.step]
            self._has_predicted_body = any(entity.tracked for entity in found)
        return self._predicted

    def run_tick(self, tick: int) -> None:
        self.tick, self.ticking, self._dice, dt = tick, True, None, self.dt
        try:
            self.platforms.advance(self._moves_platform)
            for entity in self._steppers if self.predicted else ():
                if entity.active and entity.step is not None:
                    self.stepping = entity
                    entity.step(entity.sprite, self.controls_for(entity), dt)
            self.stepping = None
            if self.is_server:
                self.world.on_tick(dt)
            if self.find_physics() is not None:
                self._dice = None
                self._step_physics()
        finally:
            self.stepping, self.ticking = None, False

    def _step_physics(self) -> None:
        assert self.physics is not None
        repeatable = bool(self.predicted) and self._has_predicted_body
        for entity, x, y, radians in self.physics.solver.step(self.dt, repeatable):
            if not entity.active:
                continue
            if entity.listens_to is None:
                entity.follow_body(x, y, radians)
            else:
                old_x, old_y, old_angle = entity.pose
                entity.follow_body(x, y, radians)
                turned = entity.sprite.angle - old_angle
                entity.sprite.pymunk_moved(entity.listens_to, x - old_x, y - old_y, turned)

    def _moves_platform(self, sprite: Any) -> bool:
        entity = entities_by_sprite.get(id(sprite))
        if entity is None:
            raise UsageError(
                f"The platform at {sprite.position} moves, but is not attached, so no two peers "
                "would agree on where it is. "
                "Add net.attach(platform, net.Predicted(everyone=True))."
            )
        return entity.active and entity.step is None

    def dice(self) -> random.Random:
        scope = current_scope.get()
        if scope is not None:
            if scope.dice is None:
                scope.dice = random.Random(
                    f"{self.seed if scope.seed != WORLD_ID else 0} {scope.seed}"
                )
            return scope.dice
        roller = self.stepping.key if self.stepping else 0
        if self._dice is None or self._dice[0] != roller:
            self._dice = roller, random.Random(f"{self.seed} {self.tick} {roller}")
        return self._dice[1]

    def encode_message(self, message: object, side: str, *head: Any) -> bytes:
        """`side` is the one that will receive it."""
        kind = self.message_type(message, side)
        data = pack([*head, kind.number, kind.to_wire(message, self.values)])
        largest = MAX_SERVER_MESSAGE_BYTES if self.is_server else MAX_MESSAGE_BYTES
        if len(data) > largest:
            raise UsageError(
                f"This {kind.cls.__name__} takes {len(data):,} bytes, and a message may take at "
                f"most {largest:,}. Send it in parts."
            )
        return data

    def message_type(self, message: object, side: str) -> MessageType:
        kind, name = self._message_types.get(type(message)), type(message).__name__
        if kind is None or getattr(kind, f"{side}_handler") is None:
            raise UsageError(
                f"Nothing on the {side} receives a {name}. A message is an instance of a "
                f"dataclass, and needs a World method marked @net.on_{side}({name})."
            )
        return kind

    def decode_message(self, parts: Any) -> Callable[..., object]:
        """The handler on this side, with the checked message as its first argument."""
        number, raw = shaped(parts, int, list)
        kind = self.rules.messages[within(number, 0, len(self.rules.messages) - 1)]
        handler = kind.server_handler if self.is_server else kind.client_handler
        if handler is None:
            raise Malformed("a message in the wrong direction")
        return partial(getattr(self.world, handler), kind.from_wire(raw, self.values))

    def key_of(self, sprite: object) -> int | None:
        entity = entities_by_sprite.get(id(sprite))
        return None if entity is None else entity.key * (entity.alive and entity.stowed is None)

    def sprite_at(self, key: int) -> Any:
        entity = self.entities.get(key)
        return None if entity is None or isinstance(entity.sprite, Marker) else entity.sprite

    def peer_at(self, number: int) -> Peer | None:
        return self.peers.get(number)
