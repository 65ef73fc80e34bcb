"""The library's own state in a save. Each section has a name, and rows of values laid end to end.

A section's values are saved as the game's are, so they may hold sprites, peers and timers.
"""

import logging
import math
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import attrgetter
from types import NoneType
from typing import Any

from .._errors import Malformed, printable
from .._game.changes import is_unchanged, memo_of
from .._game.custom import CustomComponents
from .._game.peer import Peer
from .._game.timer import Timer
from .._game.values import copy_of
from .._replication.server_entity import ServerEntity
from .._server.secret_dice import SecretBits
from .._server.simulation import ServerSimulation
from .._simulation.arcade_hooks import is_engine, is_sprite_list
from .._simulation.carrying import parse_mount
from .._simulation.entity import entity_or_none
from .._simulation.pause import Pause
from .._types import Value
from .._wire.packing import within
from .image import ImageHeader
from .kind import Gap

log = logging.getLogger("arcade_netsync")


class SaveSection:
    """`of_match` and `of_entities` run inside a tick, so they only gather references."""

    name = ""

    def __init__(self, simulation: ServerSimulation) -> None:
        self._simulation = simulation

    def of_match(self) -> Iterable[Value]:
        return ()

    def of_entities(self, entities: list[ServerEntity]) -> list[Value]:
        """It may be called again, with dead ones that something has turned out to hold."""
        return []

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        """The game's own objects have been filled by now."""
        raise NotImplementedError


def rows(values: list[Value], *types: Any) -> Iterator[list[Value]]:
    """`ServerEntity` stands for a sprite, and gives its entity. Rows with a gap are passed over."""
    if len(values) % len(types):
        raise Malformed("half a row")
    for start in range(0, len(values), len(types)):
        row = values[start : start + len(types)]
        if any(each is Gap.MISSING for each in row):
            continue
        row = [
            entity_or_none(v) if t is ServerEntity else v for v, t in zip(row, types, strict=True)
        ]
        if not all(map(isinstance, row, types)):
            raise Malformed("a bad row")
        yield row


class Lives(SaveSection):
    """The sprites that are not in the match. `Loader` buries them, before anything is filled."""

    name = "dead"

    def of_entities(self, entities: list[ServerEntity]) -> list[Value]:
        stowed, values = self._simulation.lifecycle.stowage.stowed, list[Value]()
        for entity in [each for each in entities if not (each.present or each in stowed)]:
            has_components = entity.custom is not None and entity.custom.components_attached
            values += entity.sprite, entity.retired, entity.membership.killed, has_components
        return values

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        for entity, _, killed, _ in rows(values, ServerEntity, bool, bool, bool):
            entity.membership.killed = killed


class UnlistedSprites(SaveSection):
    """Whether each sprite in no list was cleared away, or has only hidden itself."""

    name = "unlisted"

    def of_entities(self, entities: list[ServerEntity]) -> list[Value]:
        unlisted = (e for e in entities if e.cleared or (not e.membership and e.membership.given))
        return [value for e in unlisted if e.present for value in (e.sprite, e.cleared)]

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        for entity, cleared in rows(values, ServerEntity, bool):
            entity.cleared = cleared


class ZoneMembers(SaveSection):
    """Each root's zone, and that of each sprite of `setup`. `Loader` puts them there."""

    name = "zones"

    def of_entities(self, entities: list[ServerEntity]) -> list[Value]:
        values: list[Value] = []
        for entity in entities if self._simulation.zones.in_use else ():
            if entity.zone is not None and entity.moves_alone:
                values += entity.sprite, entity.zone.sprite
        return values

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        pass


class Pausing(SaveSection):
    """The pause. The tick itself is in the header."""

    name = "pause"

    def of_match(self) -> Iterable[Value]:
        return self._simulation.pause

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        for row in rows(values, bool, int, int):
            if not 0 <= row[2] <= row[1] <= header.tick:
                raise Malformed("a pause in the future")
            self._simulation.pause = Pause(*row)


class Dice(SaveSection):
    """The server's secret dice. The match's seed, for all others, is in the header."""

    name = "dice"

    def of_match(self) -> Iterable[Value]:
        bits = self._simulation.secret_dice.bits
        return bits.key, bits.draws

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        for key, draws in rows(values, bytes, int):
            self._simulation.secret_dice.bits = SecretBits(key, within(draws, 0, 1 << 62))


class RunningTimers(SaveSection):
    """Those that `setup` and prefabs have started again give way, unless they are new."""

    name = "timers"

    def of_match(self) -> Iterable[Value]:
        return self._simulation.timers.running

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        simulation, saved = self._simulation, list[Timer]()
        now, rate = simulation.game_tick, 1 / simulation.dt / header.tick_rate
        for (timer,) in rows(values, Timer):
            if not simulation.timers.can_call(timer):
                name = printable(timer._method, 80)
                log.warning("The save has a timer for %s, which this game cannot call.", name)
                continue
            if not math.isclose(rate, 1):
                timer._start = now - round((now - timer._start) * rate)
                timer._ticks = max(timer._ticks * rate, 1)
            saved.append(timer)
        known = set(header.names)
        new = [each for each in simulation.timers.running if each._method not in known]
        for timer in set(new).difference(saved):
            timer._start = now
        simulation.timers.replace_all([*saved, *new])


class Hands(SaveSection):
    """Owners and predictors, and what counts as a shot."""

    name = "owners"

    def of_entities(self, entities: list[ServerEntity]) -> list[Value]:
        values: list[Value] = []
        # A load clears the hands of the living that are not named here, but cannot list the dead.
        for entity in [e for e in entities if e.owner or e.predictor or e.is_shot or not e.present]:
            values += entity.sprite, entity.owner, entity.predictor, entity.is_shot
        return values

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        peer = Peer, NoneType
        hands = dict.fromkeys(self._simulation.index.by_key.values(), (None, None, False))
        hands |= {row[0]: row[1:] for row in rows(values, ServerEntity, peer, peer, bool)}
        for entity, (owner, predictor, is_shot) in hands.items():
            if (owner, predictor, is_shot) != (entity.owner, entity.predictor, entity.is_shot):
                self._simulation.lifecycle.set_hands(entity, owner, predictor, is_shot)


class Counters(SaveSection):
    """Teleports, and spawns: the latter seed the dice of what a step function spawns next."""

    name = "counters"

    def of_entities(self, entities: list[ServerEntity]) -> list[Value]:
        values: list[Value] = []
        for entity in [each for each in entities if each.teleports or each.spawned]:
            values += entity.sprite, entity.teleports, entity.spawned
        return values

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        for entity, teleports, spawned in rows(values, ServerEntity, int, int):
            entity.teleports, entity.spawned = teleports, spawned


class Engines(SaveSection):
    """Each sprite's Simple or Platformer engine."""

    name = "engines"

    def of_entities(self, entities: list[ServerEntity]) -> list[Value]:
        return [value for e in entities if e.engine is not None for value in (e.sprite, e.engine)]

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        for entity, engine in rows(values, ServerEntity, object):
            if is_engine(engine):
                entity.engine, engine.netsync_moves = engine, entity


class PlatformLists(SaveSection):
    """The lists whose sprites the library moves as platforms."""

    name = "platforms"

    def of_match(self) -> Iterable[Value]:
        return self._simulation.spaces.platforms.lists

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        self._simulation.spaces.platforms.take_over(list(filter(is_sprite_list, values)))


class Components(SaveSection):
    """What the game's own components save, by their names."""

    name = "components"

    def of_entities(self, entities: list[ServerEntity]) -> list[Value]:
        values: list[Value] = []
        for entity in [each for each in entities if each.custom is not None]:
            for name in _saving_components(entity):
                values += entity.sprite, name, copy_of(getattr(entity.custom, name))
        return values

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        for entity, name, value in rows(values, ServerEntity, str, object):
            if name not in _saving_components(entity):
                continue
            # As a rule its data is in the sprite's attributes, and so is back already.
            if not is_unchanged(memo_of(value), getattr(entity.custom, name)):
                setattr(entity.custom, name, value)


class Mounts(SaveSection):
    """What carries what. A carried body is out of the space, with the parts that hang on it."""

    name = "parents"

    def of_match(self) -> Iterable[Value]:
        carrying, values = self._simulation.carrying, list[Value]()
        stowed = self._simulation.lifecycle.stowage.by_key()
        for entity in (*self._simulation.index.carried, *stowed.values()):
            mount = entity.mount
            if mount and (parent := carrying.parent_of(entity) or stowed.get(mount.parent)):
                angle = float(carrying.parent_angles.get(entity, 0))
                values += entity.sprite, parent.sprite, mount.x, mount.y, angle
                values.append(parked_parts(entity))
        return values

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        for row in rows(values, ServerEntity, ServerEntity, float, float, float, tuple):
            entity, parent, x, y, angle, parts = row
            if entity.physics is not None and entity.body is not None:
                entity.physics.restore([entity.body, *parts])
            self._simulation.carrying.put_back(entity, parse_mount([parent.key, x, y]), angle)


class Bodies(SaveSection):
    """The exact state of each body that can move, with its contacts and its joints' impulses."""

    name = "bodies"

    def of_match(self) -> Iterable[Value]:
        spaces = self._simulation.spaces
        followers = list(filter(None, map(attrgetter("follower"), spaces.bodies.values())))
        states = spaces.save(list(map(attrgetter("tracked"), followers)))
        sprites = map(attrgetter("tracked.entity.sprite"), followers)
        angles = map(attrgetter("radians"), followers)
        return chain.from_iterable(zip(sprites, states, angles, strict=True))

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        found = rows(values, ServerEntity, bytes, float)
        moving = [row for row in found if row[0].follower and row[0].body.space is not None]
        states = {entity.follower.tracked: state for entity, state, _ in moving}
        self._simulation.spaces.load(states, self._simulation.dt)
        for entity, _, radians in moving:
            entity.follower.radians = radians


def parked_parts(entity: ServerEntity) -> tuple[Value, ...]:
    """The shapes and joints that come back to the space with its body."""
    body, physics = entity.body, entity.physics
    if body is None or physics is None:
        return ()
    return tuple(physics.in_use([*body.shapes, *body.constraints]))


def _saving_components(entity: ServerEntity) -> list[str]:
    components = entity.component(CustomComponents)
    is_attached = entity.custom is not None and entity.custom.components_attached
    return components.saving if components is not None and is_attached else []
