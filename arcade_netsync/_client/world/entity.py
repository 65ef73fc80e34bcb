"""A client's record of a sprite."""

from __future__ import annotations

import enum

from ..._game.components import Drawing
from ..._game.peer import Peer
from ..._simulation.entity import Entity, EntityHost
from ..._simulation.poses import Pose
from ..._types import Memo, Raw, Sprite, Value


class Life(enum.Enum):
    """Where a sprite is in its life on a client. `lifecycle.py` has the transitions."""

    BUILT = "its prefab has just run"
    FORESEEN = "a step function here has spawned it, ahead of the server"
    UNDONE = "a rollback has taken that spawn back, and the replay may repeat it"
    WAITING = "the server has spawned it, at a time that is not drawn yet"
    LIVE = "the server has it"
    PREDICTED_DEAD = "a step function here has killed it, ahead of the server"
    LEAVING = "the server has removed it, at a time that is not drawn yet"
    ABSENT = "it is dead or out of view, and is kept because no prefab can build it alone"
    GONE = "it is destroyed"


class ClientEntity(Entity):
    """Only `Lifecycle` changes `life` and `present`."""

    def __init__(self, host: EntityHost, sprite: Sprite, owner: Peer | None) -> None:
        super().__init__(host, sprite, owner)
        self.life = Life.BUILT
        self.drawing = Drawing.AS_IT_ARRIVES
        # Snapshots: the one that brought it, and the one since which it is simulated here.
        self.first_seen = self.simulated_since = 0
        # False until an exact state has come for it.
        self.synced = True

        # Memos of its fields as the library left them, to catch writes by the game.
        self.written: list[Memo] = []
        # The raw form of fields that name a sprite or a peer, or are large.
        self.raws: dict[int, Raw] = {}
        # The fields whose rule keeps them from this client.
        self.withheld: frozenset[int] = frozenset()
        # The library's own fields: as they last arrived, and decoded.
        self.raw_channels: dict[int, Raw] = {}
        self.channels: dict[int, Value] = {}

    @property
    def is_interpolated(self) -> bool:
        return self.drawing == Drawing.INTERPOLATED and not self.simulated


Poses = dict[ClientEntity, Pose]
