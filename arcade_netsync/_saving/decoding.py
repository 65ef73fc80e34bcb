"""Turning an image's records back into objects, and filling those that the game has built."""

import collections
import enum
import logging
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._errors import Malformed, printable
from .._game.peer import Peer
from .._game.timer import Timer
from .._game.values import NUMPY_TYPES, SCALARS
from .._limits import MAX_NAME_LENGTH
from .._server.simulation import ServerSimulation
from .._simulation.entity import entity_or_none
from .._types import Raw, Texture, Value
from .._wire.packing import within
from . import tags
from .births import Birth, Births
from .game_code import GameCode
from .image import Image
from .kind import Gap, ThingKind, Turn, all_found
from .kinds import NUMBERS, Kinds
from .objects import PeerKind
from .orders import LARGEST_ID, SavedOrder

log = logging.getLogger("arcade_netsync")

_NUMBERS = {cls.__name__: cls for cls in NUMBERS}
# Classes that a warning names, of those that the game no longer has.
_MOST_NAMED = 20


class Decoder:
    """Knows the object for each of an image's numbers."""

    def __init__(
        self,
        image: Image,
        simulation: ServerSimulation,
        births: Births,
        code: GameCode,
        kinds: Kinds,
    ) -> None:
        # All that the image has, those that have left too, by id.
        self.peers: dict[int, Peer] = {}
        self._image = image
        self._simulation = simulation
        self._births = births
        self._code = code
        self._kinds = kinds
        # What the game has built, and what stands for each number.
        self._built: dict[int, Value] = {}
        self._things: dict[int, Value] = {}
        self._matched: set[int] = set()
        self._unchanged: set[int] = set()
        self._classes: dict[str, Any] = {}
        self._textures: dict[str, dict[object, Texture]] = collections.defaultdict(dict)
        self._lacking: dict[str, None] = {}
        self._depth = 0
        self._met_frozen_set = self._may_hash = False
        self._match_constants()
        self._make_peers()

    def match(self, order: SavedOrder | None, birth: Birth) -> None:
        """A run has been repeated, or is new to the game. Its names say which thing is which."""
        for texture in birth.textures:
            self._textures[texture.image_data.hash][texture.atlas_name, texture.size] = texture
        if order is None:
            return
        built = dict(zip(birth.names, birth.things, strict=True))
        left_over: dict[str, list[int]] = collections.defaultdict(list)
        for number, name in enumerate(order.names, order.first):
            if name in built:
                self._take(number, built.pop(name))
            else:
                left_over[_sort_of(name)].append(number)
        # A sprite's name changes if it is moved, or is kept in another attribute.
        unnamed: dict[str, list[Value]] = collections.defaultdict(list)
        for name, thing in built.items():
            unnamed[_sort_of(name)].append(thing)
        for sort, numbers in left_over.items():
            if sort and len(numbers) == len(unnamed[sort]):
                for number, thing in zip(numbers, unnamed[sort], strict=True):
                    self._take(number, thing)

    def built(self, number: int) -> Value:
        return self._built.get(number)

    def fill_all(self) -> None:
        self._match_lists_by_place()
        self._fill(self._image.things)
        if self._lacking:
            log.warning(
                "The save holds %s, which this game does not have, so those values are left out.",
                printable(", ".join(list(self._lacking)[:_MOST_NAMED]), 1000),
            )

    def early_value(self, raw: Raw) -> Value:
        """Before the prefabs have run, so with no sprite that they make."""
        numbers = dict.fromkeys(_numbers_in(raw))
        for number in (waiting := list(numbers)):
            record = self._image.things.get(number)
            if record is not None and self._is_plain(record):
                fresh = [each for each in _numbers_in(record[1:], False) if each not in numbers]
                numbers.update(dict.fromkeys(fresh))
                waiting += fresh
        self._fill(n for n in numbers if self._is_plain(self._image.things.get(n)))
        return self.value(raw)

    def value(self, raw: Raw) -> Value:
        if type(raw) in SCALARS:
            return raw
        if type(raw) is not list or self._depth > 2 * tags.MAX_DEPTH:
            raise Malformed("not a value")
        if raw[0] == tags.THING:
            return self._thing(raw[1])
        self._depth += 1
        try:
            return self._assemble(raw[0], raw[1:])
        finally:
            self._depth -= 1

    def bind(self, raw: Raw, thing: object) -> None:
        if raw[0] == tags.THING:
            self._take(raw[1], thing)

    def blank_timer(self) -> Timer:
        return Timer(self._simulation.timers, 0, 0, 1, False, "", ())

    def is_new(self, thing: object) -> bool:
        return id(thing) not in self._matched

    def release(self, engine: Any, sprite: Any) -> None:
        entity = entity_or_none(sprite) or self._simulation.root
        if entity.physics is not None and entity.physics.engine is engine:
            entity.physics.release(sprite)
        else:
            engine.remove_sprite(sprite)

    def _take(self, number: int, thing: Value) -> None:
        self._built[number] = thing
        self._things.pop(number, None)
        self._matched.add(id(thing))

    def _match_constants(self) -> None:
        constants = self._births.constants
        self.match(None, constants)
        built = dict(zip(constants.names, constants.things, strict=True))
        for number, name in self._image.constants.items():
            if name[1:] in built:
                self._take(number, built[name[1:]])
                if name[0] == "=":
                    self._unchanged.add(number)

    def _match_lists_by_place(self) -> None:
        """A level that has died may have made a list that this time the next level has made."""
        records = self._image.things
        holders = [number for number in self._built if number in records]
        for number in holders:
            kind = self._kinds[type(holder := self._built[number])]
            found = (
                kind.lists_in(holder, records[number][1:]) if isinstance(kind, ThingKind) else ()
            )
            for raw, built in found:
                saved = raw[1] if type(raw) is list and raw[0] == tags.THING else -1
                if saved in records and saved not in self._built and self.is_new(built):
                    self._take(saved, built)
                    holders.append(saved)

    def _make_peers(self) -> None:
        for number, record in self._image.things.items():
            if record[0] == self._code.name_of(Peer):
                name = printable(record[2], MAX_NAME_LENGTH)
                peer = self._simulation.references.new_peer(within(record[1], 1, LARGEST_ID), name)
                peer.connected = False
                self._take(number, self.peers.setdefault(peer.id, peer))

    def _is_plain(self, record: list[Raw] | None) -> bool:
        kind = self._kinds[cls] if record and (cls := self._class_of(record[0])) else None
        return isinstance(kind, ThingKind) and kind.is_plain

    def _fill(self, numbers: Iterable[int]) -> None:
        by_turn: dict[Turn, list[int]] = {turn: [] for turn in Turn}
        wanted = [number for number in numbers if number not in self._unchanged]
        for number in wanted:
            self._thing(number)
        for number in wanted:  # Making one may have bound another.
            if isinstance(kind := self._kinds[type(self._thing(number))], ThingKind):
                by_turn[kind.turn].append(number)
        # A frozenset needs the hashes of its objects, and so waits until those are filled.
        self._may_hash = False
        again = [number for number in by_turn.pop(Turn.OBJECTS) if self._fill_one(number)]
        self._may_hash = True
        for number in (*again, *(number for turn in by_turn.values() for number in turn)):
            self._fill_one(number)

    def _fill_one(self, number: int) -> bool:
        """True if it holds a frozenset."""
        thing, self._met_frozen_set = self._thing(number), False
        kind = self._kinds[type(thing)]
        assert isinstance(kind, ThingKind)
        kind.fill(self, thing, self._image.things[number][1:])
        return self._met_frozen_set

    def _thing(self, number: int) -> Value:
        if number in self._things:
            return self._things[number]
        record, thing = self._image.things.get(number), self._built.get(number, Gap.MISSING)
        if record is not None and number not in self._unchanged and not self._fits(thing, record):
            thing = self._make(number, record)
        if thing is not Gap.MISSING:
            self._things[number] = thing
        return thing

    def _fits(self, thing: Value, record: list[Raw]) -> bool:
        kind = self._kinds[type(thing)]
        if not isinstance(kind, ThingKind):
            return False
        if record[0] != self._code.name_of(type(thing)) and not isinstance(kind, PeerKind):
            # The game may have renamed its class, or given the sprite another.
            saved = self._class_of(record[0], quietly=True)
            other = self._kinds[saved] if saved else None
            is_same = saved is type(thing) or (saved is None and kind.has_attributes)
            if not (is_same or (type(other) is type(kind) and not kind.is_makeable)):
                return False
        return kind.fits(thing, record[1:])

    def _make(self, number: int, record: list[Raw]) -> Value:
        cls = self._class_of(record[0])
        kind = self._kinds[cls] if cls else None
        if not isinstance(kind, ThingKind) or isinstance(kind, PeerKind):
            return Gap.MISSING
        self._things[number] = Gap.MISSING  # It may lead back to itself.
        try:
            thing = kind.make(self, cls, record[1:])
        finally:
            del self._things[number]
        self._matched.add(id(thing))
        return thing

    def _class_of(self, name: str, quietly: bool = False) -> Any:
        if name not in self._classes:
            self._classes[name] = self._code.class_named(name)
        if self._classes[name] is None and not quietly:
            self._lacking[f"the class {name.rpartition('.')[2].rpartition(':')[2]}"] = None
        return self._classes[name]

    def _assemble(self, tag: int, rest: list[Raw]) -> Value:
        if tag in (tags.MISSING, tags.DELETED):
            return Gap.MISSING if tag == tags.MISSING else Gap.DELETED
        if tag == tags.FROZEN_SET:
            self._met_frozen_set = True
            return frozenset(all_found(self, rest if self._may_hash else ()))
        if tag == tags.TEXTURE:
            return self._texture(rest[0], (rest[1], tuple(rest[2:])))
        items = list(map(self.value, rest))
        if any(item is Gap.MISSING for item in items):
            return Gap.MISSING
        if tag == tags.TUPLE:
            return tuple(items)
        if tag == tags.BIG_NUMBER:
            return int(items[0], 16)
        if tag == tags.NUMBER and all(type(each) in (int, float) for each in items[1:]):
            return _NUMBERS[items[0]](*items[1:])
        if tag == tags.NUMPY and type(items[1]) in SCALARS:
            with np.errstate(all="ignore"):
                return NUMPY_TYPES[items[0]](items[1])
        if tag == tags.FUNCTION:
            return self._code.function_named(items[0]) or Gap.MISSING
        if tag == tags.METHOD:
            holder, name = items
            cls = holder if isinstance(holder, type) else type(holder)
            if self._code.has_method(cls, name):
                return getattr(holder, name)
            self._lacking[f"the method {name}"] = None
            return Gap.MISSING
        return self._of_class(tag, items[0], items[1:])

    def _of_class(self, tag: int, name: str, items: list[Value]) -> Value:
        if tag == tags.CLASS and name in tags.FACTORIES:
            return tags.FACTORIES[name]
        if (cls := self._class_of(name)) is None:
            return Gap.MISSING
        if tag == tags.CLASS and self._code.owns(cls):
            return cls
        if tag == tags.ENUM and issubclass(cls, enum.Enum):
            member, bits = items
            if member in cls.__members__ or (type(bits) is int and issubclass(cls, enum.Flag)):
                return cls[member] if member in cls.__members__ else cls(bits)
            self._lacking[f"{cls.__name__}.{member}"] = None
            return Gap.MISSING
        if tag == tags.NAMED_TUPLE and issubclass(cls, tuple):
            if not (names := getattr(cls, "_fields", ())) or not items[0]:
                return tuple.__new__(cls, items[1:])
            given = dict(zip(items[0].split(), items[1:], strict=True))
            given = getattr(cls, "_field_defaults", {}) | given
            return tuple.__new__(cls, map(given.get, names))
        raise Malformed("not a value")

    def _texture(self, image: str, identity: object) -> Value:
        """One that the game has loaded, or a flipped or turned copy of it."""
        known = self._textures.get(image, {})
        for texture in list(known.values()) if identity not in known else ():
            for turned in map(texture.rotate_90, range(4)):
                for each in (turned, turned.flip_left_right()):
                    known.setdefault((each.atlas_name, each.size), each)
        return known.get(identity, Gap.MISSING)


def _sort_of(name: str) -> str:
    """The class of a sprite, body, shape or joint. Empty for other things."""
    return name.partition("|")[0] if "|" in name and name.partition("|")[0].isidentifier() else ""


def _numbers_in(raw: Raw, is_value: bool = True) -> Iterator[int]:
    waiting = [raw] if is_value else list(raw)
    while waiting:
        if type(item := waiting.pop()) is list:
            if len(item) == 2 and item[0] == tags.THING and type(item[1]) is int:
                yield item[1]
            else:
                waiting += item
