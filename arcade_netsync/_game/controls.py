"""A game's controls: how they are declared, checked and turned into bytes."""

import functools
import inspect
import numbers
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import repeat
from typing import TYPE_CHECKING, Any, ClassVar, cast

from .._errors import UsageError, suggestion

AXIS_STEPS = 100
_POINTER = struct.Struct("<ii")
POINTER_STEPS = 64
POINTER_RANGE = (1 << 31) // POINTER_STEPS - 1
# More would not leave room in one datagram for an input and its repeats.
MAX_CONTROL_BYTES = 64
# A choice and a wheel take one byte each.
MAX_CHOICES, MAX_CLICKS = 256, 127

# An `arcade.key` code, an `arcade.MOUSE_BUTTON_*` code, or the name of a pad's button.
Binding = int | str


@dataclass(frozen=True)
class Control:
    """One declared control: its kind, and the keys, buttons or stick that work it."""

    kind: str
    positive: tuple[Binding, ...] = ()
    negative: tuple[Binding, ...] = ()
    stick: str | None = None

    @property
    def neutral(self) -> Any:
        return {"axis": 0.0, "pointer": (0.0, 0.0), "choice": 0, "wheel": 0}.get(self.kind, False)

    @property
    def last_choice(self) -> int:
        return (len(self.positive) or MAX_CHOICES) - 1

    def checked(self, name: str, value: Any) -> Any:
        if self.kind in ("choice", "wheel"):
            low, high = (
                (0, self.last_choice) if self.kind == "choice" else (-MAX_CLICKS, MAX_CLICKS)
            )
            if isinstance(value, numbers.Real) and value in range(low, high + 1):
                return int(float(value))
            raise UsageError(
                f"The {self.kind} {name!r} takes a whole number from {low} to {high}, "
                f"not {value!r}."
            )
        if self.kind == "axis":
            if isinstance(value, numbers.Real) and -1 <= float(value) <= 1:
                return value
            raise UsageError(f"The axis {name!r} takes a number from -1 to 1, not {value!r}.")
        if self.kind == "pointer":
            try:
                x, y = value
                if abs(x) <= POINTER_RANGE and abs(y) <= POINTER_RANGE:
                    return float(x), float(y)
            except (TypeError, ValueError):
                pass
            raise UsageError(
                f"The pointer {name!r} takes an (x, y) within {POINTER_RANGE:,} pixels of the "
                f"origin, not {value!r}."
            )
        if value not in (True, False):
            raise UsageError(f"The button {name!r} takes True or False, not {value!r}.")
        return bool(value)


def _bindings(*given: Binding | Iterable[Binding] | None) -> tuple[Binding, ...]:
    found: list[Any] = []
    for each in given:
        if each is not None:
            found += each if isinstance(each, Iterable) and not isinstance(each, str) else [each]
    for binding in found:
        if not isinstance(binding, int | str):
            raise UsageError(f"{binding!r} is not a key. Use a code such as arcade.key.SPACE.")
    return tuple(found)


def axis(
    negative: Binding | Iterable[Binding] | None = None,
    positive: Binding | Iterable[Binding] | None = None,
    *,
    stick: str | None = None,
) -> float:
    """A number from -1 to 1, sent in steps of 0.01.

    Args:
        negative: The key, or several, for -1.
        positive: The key, or several, for 1.
        stick: A pad's stick, trigger or d-pad, such as "leftx", "righttrigger" or "dpady".
    """
    return cast(float, Control("axis", _bindings(positive), _bindings(negative), stick))


def held(*buttons: Binding) -> bool:
    """True while any of these is down: keys, mouse buttons, or pad buttons by name ("a")."""
    return cast(bool, Control("held", _bindings(*buttons)))


def pressed(*buttons: Binding) -> bool:
    """True for exactly one tick for each press of any of these, however short the press."""
    return cast(bool, Control("pressed", _bindings(*buttons)))


def pointer() -> tuple[float, float]:
    """The mouse's (x, y) in world space, through the game's camera."""
    return cast(tuple[float, float], Control("pointer"))


def choice(*keys: Binding) -> int:
    """The index of whichever of these was pressed last, as for a hotbar. It starts at 0.

    A click always arrives with the choice that was made before it.
    """
    bindings = _bindings(*keys)
    if len(bindings) > MAX_CHOICES:
        raise UsageError(f"choice() takes at most {MAX_CHOICES} keys, not {len(bindings)}.")
    return cast(int, Control("choice", bindings))


def wheel() -> int:
    """The clicks that the mouse wheel was scrolled in this tick: up is above 0."""
    return cast(int, Control("wheel"))


class Input:
    """Base class for a game's controls.

    Declare each with `axis`, `held`, `pressed`, `choice`, `wheel` or `pointer`.

    Example:
        ```python
        class Controls(net.Input):
            x: float = net.axis(arcade.key.A, arcade.key.D)
            fire: bool = net.pressed(arcade.MOUSE_BUTTON_LEFT)
        ```
    """

    _declared: ClassVar[dict[str, Control]] = {}
    _frozen = False

    def __init_subclass__(cls) -> None:
        own = {name: value for name, value in vars(cls).items() if isinstance(value, Control)}
        cls._declared = {**cls._declared, **own}
        for name, control in own.items():
            setattr(cls, name, control.neutral)

    def __setattr__(self, name: str, value: Any) -> None:
        if self._frozen:
            raise UsageError(
                f"A tick's controls are read-only, because replays use them again. Copy {name!r} "
                "to a variable, or assign to manager.controls to steer."
            )
        if name not in self._declared:
            raise self._no_such_control(name)
        vars(self)[name] = self._declared[name].checked(name, value)

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._declared)
        return f"{type(self).__name__}({values})"

    def _no_such_control(self, name: str) -> UsageError:
        title, kinds = (
            type(self).__name__,
            "axis(), held(), pressed(), choice(), wheel() or pointer()",
        )
        if any(name in inspect.get_annotations(cls) for cls in type(self).__mro__):
            return _NotAControl(
                f"{title}.{name} has an annotation but is not a control, so it would never reach "
                f"the server. Give it one of net.{kinds}, or send it as a message."
            )
        return _NotAControl(
            f"{title} has no control {name!r}.{suggestion(name, self._declared)} "
            f"Declare it with {kinds}."
        )

    if not TYPE_CHECKING:  # A type checker would take it to allow every misspelling.

        def __getattr__(self, name: str) -> Any:
            raise self._no_such_control(name)


class _NotAControl(UsageError, AttributeError):
    """An `Input` was asked for something that it has not declared."""


class ControlCodec:
    """An input as bytes. Any bytes decode in range.

    First comes what happens once: press bits and wheels. Then what stays with a press that has to
    wait: pointers and choices. Last is what is held: held bits and axes.
    """

    def __init__(self, controls: type[Input]) -> None:
        self.controls = controls
        self._presses, self._wheels, self._pointers, self._choices, self._helds, self._axes = (
            [name for name, control in controls._declared.items() if control.kind == kind]
            for kind in ("pressed", "wheel", "pointer", "choice", "held", "axis")
        )
        self._press_bytes = (len(self._presses) + 7) // 8
        self._held_bytes = (len(self._helds) + 7) // 8
        self._once_bytes = self._press_bytes + len(self._wheels)
        self._aimed_bytes = (
            self._once_bytes + _POINTER.size * len(self._pointers) + len(self._choices)
        )
        self._format = struct.Struct(
            f"<{self._press_bytes}s{len(self._wheels)}b{2 * len(self._pointers)}i"
            f"{len(self._choices)}B{self._held_bytes}s{len(self._axes)}b"
        )
        self.size = self._format.size
        self.neutral = bytes(self.size)
        self._no_presses = bytes(self._once_bytes)
        self._used_up = dict.fromkeys(self._presses, False) | dict.fromkeys(self._wheels, 0)
        self._all_but_pointers = functools.lru_cache(maxsize=256)(self._decode_all_but_pointers)
        if self.size > MAX_CONTROL_BYTES:
            raise UsageError(
                f"{controls.__name__} takes {self.size} bytes, and at most {MAX_CONTROL_BYTES} "
                "fit: a pointer takes 8, an axis 1. Send rare choices as messages."
            )

    def take(self, live: Input) -> bytes:
        """Encode the controls as they are now, and use up their presses."""
        parts: list[int | bytes] = [_bits(live, self._presses, self._press_bytes)]
        for name in self._wheels:
            parts.append(getattr(live, name))
        for name in self._pointers:
            x, y = getattr(live, name)
            parts += round(x * POINTER_STEPS), round(y * POINTER_STEPS)
        for name in self._choices:
            parts.append(getattr(live, name))
        parts.append(_bits(live, self._helds, self._held_bytes))
        for name in self._axes:
            parts.append(round(getattr(live, name) * AXIS_STEPS))
        vars(live).update(self._used_up)
        return self._format.pack(*parts)

    def decode(self, record: bytes) -> Input:
        controls = object.__new__(self.controls)
        # From tick to tick it is mostly the pointers that change.
        start = self._once_bytes
        end = start + _POINTER.size * len(self._pointers)
        values = vars(controls)
        values.update(self._all_but_pointers(record[:start] + record[end : self.size]))
        for name in self._pointers:
            x, y = _POINTER.unpack_from(record, start)
            values[name] = x / POINTER_STEPS, y / POINTER_STEPS
            start += _POINTER.size
        return controls

    def _decode_all_but_pointers(self, data: bytes) -> dict[str, object]:
        pointers = bytes(_POINTER.size * len(self._pointers))
        parts = iter(
            self._format.unpack(data[: self._once_bytes] + pointers + data[self._once_bytes :])
        )
        values: dict[str, object] = {"_frozen": True, **_flags(self._presses, next(parts))}
        for name in self._wheels:
            values[name] = max(next(parts), -MAX_CLICKS)
        for name in self._pointers:
            values[name] = next(parts), next(parts)
        for name in self._choices:
            values[name] = min(next(parts), self.controls._declared[name].last_choice)
        values.update(_flags(self._helds, next(parts)))
        for name in self._axes:
            values[name] = max(-1.0, min(next(parts) / AXIS_STEPS, 1.0))
        return values

    def is_pressing(self, live: Input) -> bool:
        return any(map(getattr, repeat(live), self._used_up))

    def has_press(self, record: bytes) -> bool:
        return not record.startswith(self._no_presses)

    def holds_a_button(self, record: bytes) -> bool:
        return any(record[self._aimed_bytes : self._aimed_bytes + self._held_bytes])

    def only_points_elsewhere(self, record: bytes, other: bytes) -> bool:
        """Whether two records are alike but for their pointers."""
        start = self._once_bytes
        end = start + _POINTER.size * len(self._pointers)
        return record[:start] == other[:start] and record[end:] == other[end:]

    def without_presses(self, record: bytes) -> bytes:
        return self._no_presses + record[self._once_bytes : self.size]

    def released(self, record: bytes) -> bytes:
        """Nothing is held any more, but pointers and choices stay as they were."""
        aim = record[self._once_bytes : self._aimed_bytes]
        return (self._no_presses + aim).ljust(self.size, b"\0")

    def with_press(self, record: bytes, press: bytes) -> bytes:
        """What `record` holds, with the presses, pointers, choices and trailing view of `press`."""
        split = self._aimed_bytes
        return press[:split] + record[split : self.size] + press[self.size :]


def _bits(live: Input, names: list[str], size: int) -> bytes:
    bits = 0
    for place, name in enumerate(names):
        bits |= getattr(live, name) << place
    return bits.to_bytes(size, "little")


def _flags(names: list[str], bits: bytes) -> dict[str, bool]:
    return {name: bool(bits[place >> 3] >> (place & 7) & 1) for place, name in enumerate(names)}
