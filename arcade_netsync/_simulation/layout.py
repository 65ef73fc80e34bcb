"""What a sprite's components amount to. All peers must agree on it."""

import functools
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from operator import attrgetter

from .._game.components import BuiltIn, Drawing, Field
from .._game.rules import describe_field
from .._types import Value

# These always travel as the pose, so listing them changes nothing.
POSE_NAMES = "position", "center_x", "center_y", "angle"


@dataclass(frozen=True)
class Traits:
    """Everything that a component can say of a sprite, as it is with no component."""

    fields: tuple[tuple[str, Field], ...] = ()
    state: tuple[str, ...] = ()
    predicted: bool = False
    everyone: bool = False
    drawing: Drawing = Drawing.AS_IT_ARRIVES
    # Seconds for which it is extrapolated.
    limit: float = 0.0
    lag_compensated: bool = False
    has_appearance: bool = False
    # The game's own components whose values travel: each one's field name, and its `sync`.
    saved: tuple[tuple[str, str], ...] = ()
    is_zone: bool = False

    def words(self) -> list[str]:
        """Recordings hold a checksum of these, so new ones go last."""
        return [
            *["Predicted(everyone=True)" if self.everyone else "Predicted"] * self.predicted,
            *[self.drawing.name.title()] * bool(self.drawing),
            *["LagCompensated"] * self.lag_compensated,
            *(f"state {name}" for name in self.state),
            *["Appearance"] * self.has_appearance,
            *(f"{sync} {name}" for name, sync in self.saved),
            *["Zone"] * self.is_zone,
        ]


class Layout:
    """The attributes that travel, by number. It is shared by all sprites with the same traits."""

    def __init__(self, traits: Traits) -> None:
        self.traits = traits
        options = dict(traits.fields)
        listed = dict.fromkeys([*options, *traits.state, *dict(traits.saved)])
        self.names = tuple(name for name in listed if name not in POSE_NAMES)
        self.fields = [options.get(name, Field()) for name in self.names]
        self.private = frozenset(n for n, each in enumerate(self.fields) if each.owner_only)
        self.ruled = frozenset(n for n, each in enumerate(self.fields) if each.visible)
        # What a client is not sent, unless it is the owner or a rule says so.
        self.secret = self.private | self.ruled
        state = {*traits.state, *(name for name, sync in traits.saved if sync == "predicted")}
        self.server_only = [n for n, name in enumerate(self.names) if name not in state]
        self.read = _reader(self.names)
        self.description = "; ".join(
            [*map(describe_field, self.names, self.fields), *traits.words()]
        )
        self.checksum = zlib.crc32(self.description.encode())

    @functools.cached_property
    def ancestors(self) -> frozenset[int]:
        """The checksums from before `Appearance`, the last components or `state`s were added.

        Their fields have the same numbers, so what was recorded with them can still be shown.
        """
        traits = self.traits
        shorter = [
            replace(traits, state=traits.state[:n], saved=()) for n in range(len(traits.state))
        ]
        shorter += (replace(traits, saved=traits.saved[:n]) for n in range(len(traits.saved) + 1))
        return frozenset(
            Layout(replace(each, has_appearance=looks)).checksum
            for each in shorter
            for looks in (False, traits.has_appearance)
        )


_layouts = functools.lru_cache(maxsize=1024)(Layout)


def layout_of(components: Iterable[BuiltIn]) -> Layout:
    return _layouts(Traits(**{k: v for each in components for k, v in each._traits().items()}))


def _reader(names: tuple[str, ...]) -> Callable[[object], tuple[Value, ...]]:
    if len(names) > 1:
        return attrgetter(*names)
    if not names:
        return lambda sprite: ()
    read = attrgetter(names[0])
    return lambda sprite: (read(sprite),)
