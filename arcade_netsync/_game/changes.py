"""Noticing that a value was changed in place.

A *memo* stands for a value as it was. It shares nothing mutable with that value, and
`memo == value` holds for as long as nothing in it has changed, the order of a dict included.
"""

import dataclasses
import enum

import numpy as np

from .._types import Memo, Value
from .values import SCALARS, is_record


class DictMemo(dict[Value, Value]):
    """The memo of a dict. Python's own comparison would overlook the order."""

    __hash__ = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, dict) and dict.__eq__(self, other) and list(self) == list(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class RecordMemo:
    """The memo of a dataclass, whose own comparison may leave fields out."""

    def __init__(self, record: Value) -> None:
        self.cls = type(record)
        self.items = {f.name: memo_of(getattr(record, f.name)) for f in dataclasses.fields(record)}

    def __repr__(self) -> str:
        return repr((self.cls, self.items))

    def __eq__(self, other: object) -> bool:
        if type(other) is not self.cls:
            return False
        return all(memo == getattr(other, name) for name, memo in self.items.items())


def memo_of(value: Value) -> Value:
    if type(value) in SCALARS:
        return value
    if isinstance(value, list):
        return list(value) if _are_scalars(value) else list(map(memo_of, value))
    if isinstance(value, tuple):
        return value if is_constant(value) else tuple(map(memo_of, value))
    if isinstance(value, dict):
        return DictMemo({key: memo_of(item) for key, item in value.items()})
    if isinstance(value, set):
        return set(value)
    return RecordMemo(value) if is_record(value) else value


def is_unchanged(memo: Memo, value: Value) -> bool:
    """False may also mean that it holds a NaN, or something that cannot be compared."""
    try:
        return memo is value or bool(memo == value)
    except ValueError:
        return False


def is_same(memo: Memo, value: Value) -> bool:
    """As `is_unchanged`, but a NaN is the same as another."""
    if is_unchanged(memo, value):
        return True
    return "nan" in (text := repr(memo)) and text == repr(memo_of(value))


def is_constant(value: Value) -> bool:
    """Whether it can only be replaced, and never changed in place."""
    if type(value) in SCALARS or isinstance(value, enum.Enum | np.generic | frozenset):
        return True
    if isinstance(value, tuple):
        return all(map(is_constant, value))
    return not (isinstance(value, list | dict | set) or is_record(value))


def _are_scalars(items: list[Value]) -> bool:
    return set(map(type, items)) <= SCALARS
