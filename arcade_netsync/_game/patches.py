"""The difference between two states of a large list, dict or set, and applying it.

A patch is a list that starts with its kind. The values in it are raw.
"""

from itertools import compress, count
from operator import ne

from .._errors import Malformed
from .._limits import MAX_NESTING
from .._types import Memo, Raw, Value
from .changes import DictMemo, is_unchanged, memo_of
from .values import Values

# [REPLACE, value]
# [SPLICE, start, stop, a list of items for that place, a list of items for the end]
# [ITEMS, [place, patch, place, patch ...]], for a list that has kept its length
# [ENTRIES, a list of keys that went, [key, patch, key, patch ...]]
# [MEMBERS, a set of those that went, a set of those that came]
REPLACE, SPLICE, ITEMS, ENTRIES, MEMBERS = range(5)

Patch = list[Value]
_ABSENT = object()


def make_patch(memo: Memo, value: Value, values: Values, depth: int = 0) -> tuple[Patch, Value]:
    """What leads from `memo` to `value`, and the new memo. The old memo is used up."""
    if depth < MAX_NESTING:
        if type(memo) is list and isinstance(value, list):
            return _list_patch(memo, value, values, depth), memo
        if type(memo) is set and isinstance(value, set):
            went, came = values.to_wire(memo - value), values.to_wire(set(value) - memo)
            return [MEMBERS, went, came], set(value)
        if type(memo) is DictMemo and isinstance(value, dict) and _keeps_order(memo, value):
            return _dict_patch(memo, value, values, depth), memo
    return [REPLACE, values.to_wire(value, depth)], memo_of(value)


def apply_patch(target: Value, patch: Raw, values: Values) -> Value:
    """Change `target` in place where the patch allows, and return the result."""
    try:
        return _apply(target, patch, values, 0)
    except (TypeError, ValueError, LookupError, AttributeError) as error:
        raise Malformed("a change that does not fit its value") from error


def _list_patch(memo: list[Value], value: list[Value], values: Values, depth: int) -> Patch:
    changed = list(compress(count(), map(ne, memo, value)))
    if len(memo) == len(value) and (len(changed) <= len(value) // 2 or not _shifted(memo, value)):
        items: list[Value] = []
        for place in changed:
            patch, memo[place] = make_patch(memo[place], value[place], values, depth + 1)
            items += place, patch
        return [ITEMS, items]
    if len(memo) == len(value):  # One item left at the front, as from a log that is kept short.
        memo[:] = *memo[1:], memo_of(value[-1])
        return [SPLICE, 0, 1, values.to_wire([]), values.to_wire(value[-1:], depth)]
    shorter = min(len(memo), len(value))
    start = changed[0] if changed else shorter
    same_end = next(compress(count(), map(ne, reversed(memo), reversed(value))), shorter)
    same_end = min(same_end, shorter - start)
    stop, middle = len(memo) - same_end, list(value[start : len(value) - same_end])
    patch = [SPLICE, start, stop, values.to_wire(middle, depth), values.to_wire([])]
    memo[start:stop] = memo_of(middle)
    return patch


def _shifted(memo: list[Value], value: list[Value]) -> bool:
    return is_unchanged(memo[1:], value[:-1])


def _keeps_order(memo: dict[Value, Value], value: dict[Value, Value]) -> bool:
    """Whether the keys that stay are in their old order, with the new ones behind them."""
    kept = list(filter(value.__contains__, memo))
    return kept == list(value)[: len(kept)]


def _dict_patch(
    memo: dict[Value, Value], value: dict[Value, Value], values: Values, depth: int
) -> Patch:
    went = list(memo.keys() - value.keys())
    for key in went:
        del memo[key]
    keys, entries = list(value), list[Value]()
    changed = [*compress(keys, map(ne, memo.values(), value.values())), *keys[len(memo) :]]
    values.note_keys(changed)
    for key in changed:
        patch, memo[key] = make_patch(memo.get(key, _ABSENT), value[key], values, depth + 1)
        entries += values.to_wire(key, depth + 1), patch
    return [ENTRIES, values.to_wire(went, depth), entries]


def _apply(target: Value, patch: Raw, values: Values, depth: int) -> Value:
    kind, *parts = patch
    if depth > MAX_NESTING:
        raise ValueError(depth)
    if kind == REPLACE:
        return values.from_wire(parts[0], depth)
    if kind == SPLICE and isinstance(target, list):
        target[parts[0] : parts[1]] = values.from_wire(parts[2], depth)
        target += values.from_wire(parts[3], depth)
    elif kind == ITEMS and isinstance(target, list):
        for place, inner in zip(parts[0][::2], parts[0][1::2], strict=True):
            target[place] = _apply(target[place], inner, values, depth + 1)
    elif kind == ENTRIES and isinstance(target, dict):
        for key in values.from_wire(parts[0], depth):
            del target[key]
        for raw, inner in zip(parts[1][::2], parts[1][1::2], strict=True):
            key = values.from_wire(raw, depth + 1)
            target[key] = _apply(target.get(key), inner, values, depth + 1)
    elif kind == MEMBERS and isinstance(target, set):
        target -= values.from_wire(parts[0], depth)
        target |= values.from_wire(parts[1], depth)
    else:
        raise ValueError(kind)
    return target
