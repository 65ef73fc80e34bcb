"""A client's peers: who they are, which are its own, and each one's input in this tick."""

import functools
from typing import NamedTuple

from ..._errors import Malformed, printable
from ..._game.controls import Input
from ..._game.peer import Peer
from ..._limits import MAX_NAME_LENGTH
from ..._simulation.channels import ChannelId
from ..._simulation.roster import Roster
from ..._simulation.simulation import Simulation
from ..._types import Value
from ..._wire.packing import shaped
from .channels import Feature
from .entity import ClientEntity
from .seen_frame import Frame


class Taken(NamedTuple):
    """One player's input for one tick."""

    record: bytes
    controls: Input
    frame: Frame | None
    # The local time at which it was first sent, or None if it only stands in for a skipped tick.
    sent: float | None


class ClientRoster(Roster[ClientEntity], Feature):
    """Also hears which sprite stands for each player, and which are only its shots."""

    channels = ChannelId.PLAYER, ChannelId.SHOT, ChannelId.DEPARTED

    def __init__(self, simulation: Simulation[ClientEntity]) -> None:
        super().__init__(simulation.index)
        self._codec = codec = simulation.rules.controls
        self.neutral = Taken(codec.neutral, codec.decode(codec.neutral), None, None)
        # This client's players, each with its input for the tick being simulated.
        self.inputs: dict[Peer, Taken] = {}
        # Other players' records for that tick, by peer's id, where they are known to change.
        self.rival_inputs: dict[int, bytes] = {}
        self._references = simulation.references
        self._decode = functools.lru_cache(maxsize=256)(codec.decode)
        # Those who have left and may still be a dict's key. Holding them keeps their names.
        self._departed: list[Peer] = []

    def peer_numbered(self, number: int) -> Peer:
        """The one Peer for an id, even if a sprite of its arrives before its name does."""
        return self._references.peer_numbered(number)

    def is_mine(self, entity: ClientEntity) -> bool:
        return entity.owner in self.inputs

    def controls_for(self, entity: ClientEntity) -> Input | None:
        codec = self._codec
        if entity.owner is None:
            return None
        taken = self.inputs.get(entity.owner)
        if taken is None:
            record = self.rival_inputs.get(entity.owner.id) or entity.last_input or codec.neutral
            entity.last_input = codec.without_presses(record)
            return self._decode(record)
        if entity.traits.everyone:
            entity.last_input = codec.without_presses(taken.record)
        return taken.controls

    def take(self, entity: ClientEntity, channel: int, value: Value, snapshot: int | None) -> None:
        if channel == ChannelId.PLAYER and Peer in entity.records and type(value) is int:
            self.chosen_players[entity.records[Peer].id] = value
        elif channel == ChannelId.SHOT and type(value) is bool:
            entity.is_shot = value
            for member in entity.family():
                self._index.update(member)
        elif channel == ChannelId.DEPARTED and type(value) is dict:
            self._departed = [self._named(*shaped(list(each), int, str)) for each in value.items()]
        else:
            raise Malformed("a bad player")

    def _named(self, number: int, name: str) -> Peer:
        peer = self.peer_numbered(number)
        if not peer.name:
            peer.name, peer.connected = printable(name, MAX_NAME_LENGTH), False
        return peer
