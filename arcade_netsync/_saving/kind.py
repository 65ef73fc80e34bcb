"""How one type of *thing* is saved.

A thing is an object that can change, such as a list, a sprite or a joint. It has a number in a
save, so that all who shared it share it again. Anything else is a value, and is written in place.
"""

import enum
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from .._types import Memo, Raw, Value


class Gap(enum.Enum):
    """In place of a value."""

    # It could not be saved, or this game no longer has it. What the game has built there stays.
    MISSING = enum.auto()
    # The attribute was deleted during the match.
    DELETED = enum.auto()


class Turn(enum.IntEnum):
    """The order in which things are filled."""

    # Before dicts and sets, since an object's hash may come from its attributes.
    OBJECTS = enum.auto()
    CONTAINERS = enum.auto()
    BODIES = enum.auto()
    SHAPES_AND_JOINTS = enum.auto()
    SPACES = enum.auto()


class Column(NamedTuple):
    """Some things' values laid end to end, and where those of each end."""

    cells: list[Value]
    ends: list[int]

    @classmethod
    def of(cls, pieces: Iterable[Iterable[Value]]) -> "Column":
        cells, ends = list[Value](), list[int]()
        for piece in pieces:
            cells += piece
            ends.append(len(cells))
        return cls(cells, ends)


class Writer(Protocol):
    """Turns values into raw ones."""

    def value(self, value: Value, label: str = "[...]") -> Raw: ...

    def values(self, values: Sequence[Value]) -> Sequence[Raw]: ...

    def give_up_on(self, thing: object) -> None:
        """It cannot be saved after all."""

    def is_stepped(self, body: object) -> bool:
        """Whether the library saves this body's motion by itself, with its contacts."""


class Reader(Protocol):
    """Turns raw values back."""

    def value(self, raw: Raw) -> Value: ...

    def bind(self, raw: Raw, thing: object) -> None:
        """The thing that `raw` refers to has been made along with another."""

    def blank_timer(self) -> object: ...

    def is_new(self, thing: object) -> bool:
        """Whether the game has built it, but did not when the match was saved."""

    def release(self, engine: object, sprite: object) -> None:
        """Take a sprite from Arcade's pymunk engine."""


class ThingKind:
    """`plain` and `held` are called inside a tick, so they only copy. `write` comes later."""

    turn = Turn.CONTAINERS
    # Whether `make` can stand in for the prefab that made one.
    is_makeable = True
    # Whether a field can hold one, and whether it may be filled from a class of another name.
    is_plain = has_attributes = False

    def plain(self, thing: Any) -> Iterable[Value]:
        """Its state that leads to no other thing."""
        return ()

    def held(self, thing: Any) -> Iterable[Value]:
        """The rest of its state."""
        return ()

    def read_all(self, things: list[Any]) -> tuple[Column, Column]:
        """`plain` and `held` of each. A kind that comes in thousands has a quicker way."""
        return Column.of(map(self.plain, things)), Column.of(map(self.held, things))

    def members(self, thing: Any) -> Iterator[tuple[str, Value]]:
        """What it holds, each with a step of a path."""
        return ((f"[{place}]", item) for place, item in enumerate(self.held(thing)))

    def at_birth(self, thing: Any) -> Memo:
        """What `write` will need to know of how `setup` or a prefab left it."""
        return None

    def write(
        self, out: Writer, thing: Any, plain: list[Value], held: list[Value], born: Memo
    ) -> Sequence[Raw] | None:
        """Its record. None if it is just as the game builds it."""
        return out.values(held)

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        """An empty one. No constructor of the game's runs."""
        return Gap.MISSING

    def lists_in(self, thing: Any, record: list[Raw]) -> Iterator[tuple[Raw, Value]]:
        """Each SpriteList and Scene that the game has built in it, with what was saved there."""
        return iter(())

    def fits(self, thing: Any, record: list[Raw]) -> bool:
        """Whether the one that the game has built can be filled from this record."""
        return True

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        raise NotImplementedError


def pairs(record: Sequence[Raw]) -> Iterator[tuple[Raw, Raw]]:
    return zip(record[::2], record[1::2], strict=True)


def all_found(source: Reader, raws: Sequence[Raw]) -> list[Value]:
    return [each for each in map(source.value, raws) if each is not Gap.MISSING]
