"""How a SpriteList is drawn. Its alpha is the last number of its colour."""

from collections.abc import Callable
from operator import attrgetter

from .._types import SpriteList, Value

# A value for each of `LIST_LOOKS`.
ListLook = tuple[Value, ...]

LIST_LOOKS = "visible", "color_normalized", "blend"
# What Arcade gives a new list.
PLAIN_LOOK: ListLook = True, (1.0, 1.0, 1.0, 1.0), True

look_of: Callable[[SpriteList], ListLook] = attrgetter(*LIST_LOOKS)
