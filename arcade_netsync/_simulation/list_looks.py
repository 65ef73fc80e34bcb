"""How a SpriteList is drawn. Its alpha is the last number of its colour."""

from collections.abc import Callable
from operator import attrgetter

from .._types import SpriteList, Value
from .stored import quick_name

# A value for each of `LIST_LOOKS`.
ListLook = tuple[Value, ...]

LIST_LOOKS = "visible", "color_normalized", "blend"
# What Arcade gives a new list.
PLAIN_LOOK: ListLook = True, (1.0, 1.0, 1.0, 1.0), True

look_of: Callable[[SpriteList], ListLook] = attrgetter(*LIST_LOOKS)


class LookReader:
    """Reads the looks of the same lists again and again."""

    def __init__(self, lists: list[SpriteList]) -> None:
        self.lists = lists
        names = {tuple(quick_name(each, name) for name in LIST_LOOKS) for each in lists}
        self._look_of = attrgetter(*names.pop()) if len(names) == 1 else look_of

    def read(self) -> list[ListLook]:
        return list(map(self._look_of, self.lists))
