"""The numbers that begin a value in a save, other than a scalar. Saves hold them for good."""

import collections

THING, TUPLE, NAMED_TUPLE, FROZEN_SET, ENUM, NUMPY, BIG_NUMBER, NUMBER = range(8)
TEXTURE, METHOD, CLASS, MISSING, DELETED, FUNCTION = range(8, 14)

# Classes that may be values besides the game's own, as a defaultdict's factory is.
FACTORIES: dict[str, type] = {
    each.__name__: each
    for each in (
        *(bool, int, float, str, bytes, list, tuple, set, dict),
        *(collections.deque, collections.Counter),
    )
}
# Tuples within tuples, so that neither writing nor reading exhausts the stack.
MAX_DEPTH = 100
