"""Who is in the match and what is theirs, as far as both sides answer alike."""

from typing import Generic

from .._errors import server_only
from .._game.peer import Peer
from .._game.services import RosterService
from .._types import GameSprite
from .index import E, EntityIndex


class Roster(RosterService, Generic[E]):
    """The server's overrides what only it may do."""

    def __init__(self, index: EntityIndex[E]) -> None:
        # The key of the sprite that `set_player` chose, by the peer's id.
        self.chosen_players: dict[int, int] = {}
        self._index = index

    def owned_by(self, peer: Peer) -> list[GameSprite]:
        return [entity.sprite for entity in self._index.owned_by(peer)]

    def player_of(self, peer: Peer) -> GameSprite:
        chosen = self._index.by_key.get(self.chosen_players.get(peer.id, 0))
        if chosen is not None and chosen.present:
            return chosen.sprite
        owned = self._index.players_of(peer)
        return owned[0].sprite if owned else None

    def set_owner(self, sprite: object, peer: Peer | None) -> None:
        raise server_only("set_owner()")

    def set_player(self, peer: Peer, sprite: object) -> None:
        raise server_only("set_player()")

    def add_bot(self, name: str) -> Peer:
        raise server_only("add_bot()")

    def kick(self, peer: Peer, reason: str) -> None:
        raise server_only("kick()")
