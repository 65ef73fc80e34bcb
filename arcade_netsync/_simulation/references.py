"""How values that travel name one World's sprites and peers."""

import contextlib
from collections.abc import Iterator
from typing import Generic
from weakref import WeakValueDictionary

from .._errors import UsageError
from .._game.peer import Peer
from .._game.values import PEER, Reference, Unsendable
from .._game.world import World
from .entity import entity_of, entity_or_none
from .index import E, EntityIndex

# Sprites and peers, by the references that stand for them.
Mentions = dict[Reference, object]

_OTHER_WORLD = (
    "that belongs to another World. A host has two: `manager.world` is its client's, and "
    "`manager.server.world` the server's. Use the one that this World has"
)


class References(Generic[E]):
    """Turns sprites and peers into numbers and back, and refuses those of another World."""

    def __init__(
        self,
        world: World,
        index: EntityIndex[E],
        peers: dict[int, Peer],
        absent: dict[int, Peer],
        is_server: bool,
    ) -> None:
        # On the server: the peers that have been a dict's key or in a set, until they are taken.
        self.keyed: dict[Peer, None] = {}
        self._is_server = is_server
        self._known_peers: WeakValueDictionary[int, Peer] = WeakValueDictionary()
        self._world = world
        self._index = index
        self._peers = peers
        self._absent = absent
        # Among the arguments of the prefab or handler that is being called, or being encoded.
        self._arguments: Mentions = {}
        self._mentioned: Mentions | None = None

    def new_peer(self, number: int, name: str) -> Peer:
        peer = Peer(number, name)
        peer._world = self._world
        return peer

    def peer_numbered(self, number: int) -> Peer:
        """A client's one Peer for an id, before its name has arrived and after it has left too."""
        return self._known_peers.setdefault(number, self.new_peer(number, ""))

    def own_entity(self, sprite: object, caller: str) -> E:
        entity: E = entity_of(sprite, caller)
        if entity.host.world is not self._world:
            raise UsageError(f"{caller}() was given a sprite {_OTHER_WORLD}.")
        return entity

    def key_of(self, sprite: object) -> int | None:
        entity = entity_or_none(sprite)
        if entity is None:
            return None
        if entity.host.world is not self._world:
            raise Unsendable(f"a sprite {_OTHER_WORLD}")
        if self._mentioned is not None:
            self._mentioned[Reference.to_sprite(entity.key)] = sprite
        return int(entity.key)

    def check_peer(self, peer: Peer) -> None:
        if peer._world is not self._world:
            raise Unsendable(f"a peer {_OTHER_WORLD}")
        if self._mentioned is not None:
            self._mentioned[Reference(PEER, peer.id)] = peer

    def look_up(self, reference: Reference) -> object:
        if reference in self._arguments:
            return self._arguments[reference]
        if reference.kind == PEER:
            return self._peers.get(reference.number) or self._absent.get(reference.number)
        entity = self._index.by_key.get(reference.number)
        return entity.sprite if entity is not None and entity.has_sprite else None

    def look_up_key(self, reference: Reference) -> object:
        found = self.look_up(reference)
        if found is None and reference.kind == PEER and not self._is_server:
            is_new = reference.number not in self._known_peers
            found = self.peer_numbered(reference.number)
            found.connected = found.connected and not is_new
        return found

    def note_key(self, peer: Peer) -> None:
        if self._is_server:
            self.keyed[peer] = None

    @contextlib.contextmanager
    def resolving(self, arguments: Mentions) -> Iterator[None]:
        """Meanwhile these references mean these objects, whether or not those are in the match."""
        self._arguments = arguments
        try:
            yield
        finally:
            self._arguments = {}

    @contextlib.contextmanager
    def noting(self) -> Iterator[Mentions]:
        """Gathers the sprites and peers that are encoded meanwhile."""
        self._mentioned = {}
        try:
            yield self._mentioned
        finally:
            self._mentioned = None

    def is_seated(self, peer: Peer) -> bool:
        """Whether it is in the match, or is absent and may return."""
        return (self._peers.get(peer.id) or self._absent.get(peer.id)) is peer

    def checked_owner(self, peer: object) -> Peer | None:
        if peer is not None and not (isinstance(peer, Peer) and self.is_seated(peer)):
            raise UsageError(f"An owner must be a peer that is in the match, not {peer!r}.")
        return peer
