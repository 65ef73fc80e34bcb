"""The `Zone` component. `_simulation/zones.py` does the work."""

import enum
from typing import Any

from .._types import Value
from .components import BuiltIn


class Zone(BuiltIn):
    """The sprite is a place of its own, such as one map. All that its prefab makes is in it.

    A client has only the zones of its players, and nothing collides or is heard across zones.
    The sprite's `walls`, if it has any, are `self.walls` for whatever is in the zone.

    Args:
        space: A `pymunk.Space` or `arcade.PymunkPhysicsEngine` that the prefab has made. It is
            `self.space` for whatever is in the zone. With None, the zone uses the World's.
    """

    def __init__(self, space: Any = None) -> None:
        self._space = space

    def _traits(self) -> dict[str, Value]:
        return {"is_zone": True}

    def _extending(self, earlier: Any) -> BuiltIn:
        return earlier if self._space is None else self


class Default(enum.Enum):
    """Stands for a `zone=` that was not given, since None means no zone."""

    HERE = "the zone of what is being built or stepped"

    def __repr__(self) -> str:
        return "..."
