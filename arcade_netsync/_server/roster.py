"""The server's peers: players and bots, with the input of each in this tick."""

from collections.abc import Collection

from .._errors import UsageError, printable
from .._game.controls import Input
from .._game.peer import Peer
from .._limits import MAX_NAME_LENGTH, MAX_REASON_LENGTH
from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._simulation.channels import ChannelId
from .._simulation.entity import PEER_SOURCE
from .._simulation.roster import Roster
from .._simulation.simulation import Simulation
from .._types import GameSprite
from .._wire.handshake import Bye
from .lifecycle import ServerLifecycle
from .orders import Order
from .session import Player


class ServerRoster(Roster[ServerEntity]):
    """Each peer has an entity too, so that its name travels as a sprite does."""

    def __init__(
        self, simulation: Simulation[ServerEntity], table: Table, lifecycle: ServerLifecycle
    ) -> None:
        super().__init__(simulation.index)
        # The peers that have a client.
        self.players: dict[Peer, Player] = {}
        self.last_peer_id = 0
        self._simulation = simulation
        self._world = simulation.world
        self._codec = simulation.rules.controls
        self._table = table
        self._lifecycle = lifecycle
        self._peer_entities: dict[Peer, ServerEntity] = {}
        self._bots: dict[Peer, tuple[bytes, Input]] = {}
        # Peers with no client, which go after the tick.
        self._kicked: dict[Peer, None] = {}
        self._has_kicked = False
        self._neutral = self._codec.neutral, self._codec.decode(self._codec.neutral)

    def take_inputs(self, tick: int) -> None:
        codec = self._codec
        for peer, player in self.players.items():
            inputs = player.inputs
            if inputs.wakes_at <= tick:
                inputs.advance(tick)
            peer.controls = inputs.controls
        for peer, (known, controls) in self._bots.items():
            with self._simulation.errors:
                record = codec.take(peer.controls)
                self._bots[peer] = record, controls if record == known else codec.decode(record)

    def after_tick(self) -> None:
        while self._kicked:
            with self._simulation.errors:
                self.remove_peer(self._kicked.popitem()[0])
        for peer in self._simulation.absent.values():
            # The game may have given it something.
            if not all(each.is_of_a_zone for each in self._index.owned_by(peer)):
                self._lifecycle.stow(peer)

    def controls_for(self, entity: ServerEntity) -> Input | None:
        peer = entity.owner
        if peer is None:
            return None
        player = self.players.get(peer)
        record, controls = (
            (player.inputs.record, peer.controls) if player else self._bots.get(peer, self._neutral)
        )
        if entity.traits.everyone:
            entity.last_input = self._codec.without_presses(record)
        return controls

    def record_of(self, peer: Peer) -> bytes:
        player = self.players.get(peer)
        return player.inputs.record if player else self._bots.get(peer, self._neutral)[0]

    def owned_by(self, peer: Peer) -> list[GameSprite]:
        if peer.id not in self._simulation.absent:
            return super().owned_by(peer)
        return [entity.sprite for entity in self._kept_for(peer)]

    def player_of(self, peer: Peer) -> GameSprite:
        if peer.id not in self._simulation.absent:
            return super().player_of(peer)
        chosen = self.chosen_players.get(peer.id)
        players = [e for e in self._kept_for(peer) if e.key == chosen or not (e.root or e).is_shot]
        return min(players, key=lambda each: each.key != chosen).sprite if players else None

    def _kept_for(self, absent: Peer) -> list[ServerEntity]:
        """Oldest first."""
        stowed = (e for e in self._lifecycle.stowage.stowed if e.owner is absent and e.has_sprite)
        return sorted([*stowed, *self._index.owned_by(absent)], key=lambda entity: entity.id)

    def set_owner(self, sprite: object, peer: Peer | None) -> None:
        self._lifecycle.hand_over(
            self._simulation.references.own_entity(sprite, "set_owner"),
            self._simulation.references.checked_owner(peer),
        )

    def set_player(self, peer: Peer, sprite: object) -> None:
        if self._simulation.references.checked_owner(peer) is None:
            raise UsageError("set_player() takes a peer first, and then its sprite.")
        key = (
            0
            if sprite is None
            else self._simulation.references.own_entity(sprite, "set_player").key
        )
        self.chosen_players[peer.id] = key
        self._table.set_channel(self._peer_entities[peer], ChannelId.PLAYER, key)

    def add_peer(self, name: str) -> Peer:
        number = self.last_peer_id = self.last_peer_id + 1
        peer = self._simulation.references.new_peer(number, name or f"Player {number}")
        self.enrol(peer)
        return peer

    def enrol(self, peer: Peer) -> None:
        self._simulation.peers[peer.id], peer.connected = peer, True
        stepping, self._simulation.stepping = self._simulation.stepping, None
        order = Order(PEER_SOURCE, [peer.id, peer.name], {})
        self._peer_entities[peer] = self._lifecycle.create(order)
        self._simulation.stepping = stepping

    @property
    def bots(self) -> Collection[Peer]:
        return self._bots

    def make_bot(self, peer: Peer, controls: Input) -> None:
        peer.controls, self._bots[peer] = controls, self._neutral

    def add_bot(self, name: str) -> Peer:
        peer = self.add_peer(printable(str(name), MAX_NAME_LENGTH))
        self.make_bot(peer, self._codec.controls())
        stepping, self._simulation.stepping = self._simulation.stepping, None
        try:
            self._world.on_join(peer)
        finally:
            self._simulation.stepping = stepping
        return peer

    def kick(self, peer: Peer, reason: str) -> None:
        if not isinstance(peer, Peer):
            raise UsageError(
                f"kick() takes a peer, not {peer!r}. For a sprite, use net.owner(sprite)."
            )
        if peer._world is not self._world:
            raise UsageError("kick() was given a peer of another World. Use self.net.peers.")
        if peer in self.players:
            text = printable(str(reason), MAX_REASON_LENGTH)
            ending = f"Kicked by the server: {text}" if text else "Kicked by the server."
            self.players[peer].ending = Bye(ending, "kicked")
            self._has_kicked = True
        elif self._simulation.references.is_seated(peer):
            self._kicked[peer] = None

    def take_has_kicked(self) -> bool:
        """Whether a player with a client has been kicked since the last time."""
        has_kicked, self._has_kicked = self._has_kicked, False
        return has_kicked

    def is_kicked(self, peer: Peer) -> bool:
        """Of one that has no client."""
        return peer in self._kicked

    def lose_client(self, peer: Peer) -> None:
        """Its sprites get no input from now on."""
        self.players.pop(peer, None)
        peer.connected, peer.controls = False, self._neutral[1]

    def set_absent(self, peer: Peer) -> None:
        self._simulation.absent[peer.id] = self._simulation.peers.pop(peer.id)
        self._lifecycle.stow(peer, [self._peer_entities[peer]])

    def set_present(self, peer: Peer) -> None:
        """It is back, or has another client, which must be told anew what it predicts."""
        if self._simulation.absent.pop(peer.id, None) is not None:
            self._simulation.peers[peer.id] = peer
            own = [each for each in self._lifecycle.stowage.stowed if each.owner is peer]
            self._lifecycle.unstow([self._peer_entities[peer], *own])
            self._simulation.timers.catch_up()
        for entity in [each for each in self._index.by_key.values() if each.predictor is peer]:
            self._index.update(entity)
            self._table.note(entity, announce=True)

    def remove_peer(self, peer: Peer) -> None:
        if peer.id in self._simulation.absent:
            self.set_present(peer)  # So `on_leave` finds all as usual.
        peer.connected = False
        try:
            self._world.on_leave(peer)
        finally:
            self._lifecycle.clear_away(peer)
            self.forget(peer)

    def forget(self, peer: Peer) -> None:
        self._lifecycle.destroy(self._peer_entities.pop(peer))
        for collection in (self.players, self._bots, self._kicked):
            collection.pop(peer, None)
        self.chosen_players.pop(peer.id, None)
        del self._simulation.peers[peer.id]
