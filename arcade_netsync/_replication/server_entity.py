"""The server's record of a sprite."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from .._game.components import Interest, ServerAuthoritative
from .._game.peer import Peer
from .._physics.space import Part
from .._simulation.entity import Entity, EntityHost
from .._simulation.poses import Point, Pose
from .._types import Raw, Sprite, Value


class Need(NamedTuple):
    """A sprite that was a prefab's argument, as it was then."""

    entity: ServerEntity
    pose: Pose
    # Its field numbers and raw values, alternating.
    values: list[Value]


class ServerEntity(Entity):
    """What clients must be told to build it. It is `present` for as long as it is in the match."""

    def __init__(self, host: EntityHost, sprite: Sprite, owner: Peer | None) -> None:
        super().__init__(host, sprite, owner)
        # For a root: where it was put, if that matters to the last bit, and its dice's seed.
        self.place: Point | None = None
        self.seed: int | None = None
        # For a root: the sprites and peers among its prefab's arguments.
        self.needs: list[Need | Peer] = []
        # The roots whose arguments were in this root's family.
        self.needed_by: WeakKeyDictionary[ServerEntity, None] | None = None
        # The values of the library's own fields, by `ChannelId`.
        self.channels: dict[int, Any] = {}
        # Out of the match only because nothing lists or holds it. See `Sweeper`.
        self.retired = False
        # Its joints that were waiting for a dead body when it was retired.
        self.loose_parts: Sequence[Part] = ()
        # What Arcade's pymunk engine kept for it, after a kill.
        self.engine_entry: Any = None

    @property
    def origin(self) -> list[Raw]:
        if self.place is None and self.seed is None:
            return [self.arguments]
        return [self.arguments, self.place, self.seed]

    @property
    def interests(self) -> list[Interest]:
        """Its own, and its root's, where they can hide it."""
        found = (each.component(Interest) for each in (self, self.root) if each is not None)
        return [each for each in found if each is not None and (each._distance or each._rule)]

    def allowed_fields(self, peers: list[Peer]) -> frozenset[int]:
        """Those with a rule that is true for any of one client's players."""
        component, names = self.component(ServerAuthoritative), self.layout.names
        subject = self.sprite if self.has_sprite else self.holder
        return frozenset(
            number
            for number in self.layout.ruled
            for peer in peers
            if component and component._rule_of(names[number])(subject, peer)
        )
