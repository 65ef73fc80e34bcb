"""The players that share one client: the one that joined, and any that `add_player` has added."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

from ..._errors import NetworkError, UsageError, printable
from ..._game.controls import Input
from ..._game.peer import Peer
from ..._limits import MAX_LOCAL_PLAYERS, MAX_NAME_LENGTH, MAX_REASON_LENGTH
from ..._types import Raw
from ..._wire import notices
from ..._wire.handshake import told_kind
from ..._wire.inputs import HAS_VIEWS, Extras, pack_shifts
from ..._wire.packing import pack, shaped, within
from ..world.simulation import ClientSimulation
from .inputs import Inputs

# Seconds between packets while the controls do not change.
_LONGEST_GAP = 0.05


@dataclass(eq=False)
class AddedPlayer:
    """An added player. It has a peer from the server's answer until it leaves."""

    number: int
    name: str
    controls: Input
    inputs: Inputs
    peer: Peer | None = None
    error: NetworkError | None = None
    closed: bool = False


class Players:
    """Takes every player's input for each tick, and sends them together."""

    def __init__(self, simulation: ClientSimulation, request: Callable[[bytes], None]) -> None:
        codec = simulation.rules.controls
        self.controls = codec.controls()
        self.first = Inputs(codec, self.controls)
        self.added: dict[int, AddedPlayer] = {}
        # The last tick that has its inputs. With an input delay it is ahead of the predicted one.
        self.tick = 0
        self._simulation = simulation
        self._request = request
        self._numbers = itertools.count(1)
        self._playing: dict[Peer, Inputs] = {}

    def begin(self, me: Peer) -> None:
        self._simulation.me = me
        self._play(me, self.first)

    def start_over(self) -> None:
        """There is another server, at an earlier tick. It is asked for each added player again."""
        codec = self._simulation.rules.controls
        self.first, self.tick = Inputs(codec, self.controls), 0
        self._playing.clear()
        self._simulation.roster.inputs.clear()
        self.added = {number: each for number, each in self.added.items() if not each.closed}
        for player in self.added.values():
            player.inputs = Inputs(codec, player.controls)
            self._ask_for(player)

    @property
    def are_returning(self) -> bool:
        """Whether the new server has yet to answer for a player that the last one had."""
        return any(each.peer and each.peer not in self._playing for each in self.added.values())

    def add(self, name: str) -> AddedPlayer:
        if 1 + sum(not player.closed for player in self.added.values()) >= MAX_LOCAL_PLAYERS:
            raise UsageError(f"At most {MAX_LOCAL_PLAYERS} players can share one client.")
        codec = self._simulation.rules.controls
        controls = codec.controls()
        player = AddedPlayer(
            next(self._numbers), printable(name, MAX_NAME_LENGTH), controls, Inputs(codec, controls)
        )
        self.added[player.number] = player
        self._ask_for(player)
        return player

    def remove(self, player: AddedPlayer) -> None:
        if not player.closed:
            player.closed = True
            if player.peer is None:  # It must not overtake its own joining either.
                self._request(pack([notices.REMOVE_PLAYER, player.number]))
            else:
                self._simulation.messenger.send_leaving(player.number)

    def close(self, error: NetworkError | None) -> None:
        """The whole client has left."""
        for player in self.added.values():
            if not player.closed:
                player.closed, player.error = True, error

    def take_answer(self, kind: int, parts: list[Raw]) -> Peer | None:
        """Returns the peer that has become one of this client's, if any has."""
        types = (int,) if kind == notices.PLAYER_ADDED else (str, str)
        number, answer, *rest = shaped(parts, int, *types)
        player = self.added.get(number)
        if player is None:
            return None
        if kind == notices.PLAYER_ADDED:
            player.peer = self._simulation.roster.peer_numbered(within(answer, 1, 1 << 40))
            self._play(player.peer, player.inputs)
            return player.peer
        if not player.closed:
            reason = printable(answer, 2 * MAX_REASON_LENGTH)
            player.closed, player.error = True, NetworkError(reason, kind=told_kind(rest[0]))
        del self.added[number]
        if player.peer is not None:
            self._playing.pop(player.peer, None)
            self._simulation.roster.inputs[player.peer] = (
                self._simulation.roster.neutral
            )  # Until its sprites go.
        return None

    def latch(self) -> None:
        self.first.latch(frame := self._simulation.rewinder.frame)
        for player in self.added.values():
            player.inputs.latch(frame)

    def forget_presses(self) -> None:
        for inputs in (self.first, *(player.inputs for player in self.added.values())):
            inputs.forget_presses()

    def take_until(self, tick: int, now: float) -> None:
        while self.tick < tick:
            self.tick += 1
            if self._simulation.paused:
                self.forget_presses()
            for inputs in self._playing.values():
                inputs.take(self.tick, self._simulation.rewinder.frame, now)

    def use_inputs_of(self, tick: int) -> None:
        simulation = self._simulation
        for peer, inputs in self._playing.items():
            simulation.roster.inputs[peer] = inputs.taken.get(tick, simulation.roster.neutral)

    def skip_to(self, tick: int, tick_rate: int) -> None:
        for inputs in self._playing.values():
            inputs.skip(self.tick + 1, tick, tick_rate)
        self.tick = max(self.tick, tick)

    def drop_before(self, tick: int) -> None:
        for inputs in self._playing.values():
            inputs.drop_before(tick)

    def packet(self, flags: int, delay: float) -> bytes | None:
        simulation, playing = self._simulation, self._playing.values()
        for inputs in playing:
            inputs.acknowledged = self.first.acknowledged
        # An input that is held back leaves before its tick can show whether it needs a view.
        may_need_view = simulation.rewinder.needs_every_view or self.tick > simulation.tick
        if simulation.rewinder.used_a_view or (may_need_view and flags & HAS_VIEWS):
            simulation.rewinder.used_a_view = False
            self.first.insist()
        longest_gap = round(_LONGEST_GAP / simulation.dt)
        if not any(inputs.is_due(flags, longest_gap) for inputs in playing):
            for inputs in playing:
                inputs.pass_over()
            return None
        count, frame = len(playing), simulation.rewinder.frame
        payload = self.first.packet(flags, delay, count)
        shifts = frame.shifts if frame is not None and flags & HAS_VIEWS else []
        if payload is None or not (self.added or shifts):
            return payload
        others = []
        for player in self.added.values():
            if (own := player.inputs.packet(flags, delay, count)) is not None:
                others.append((player.number, own))
        return Extras(others, pack_shifts(shifts)).appended_to(payload)

    def _ask_for(self, player: AddedPlayer) -> None:
        former = player.peer.id if player.peer else 0
        self._request(pack([notices.ADD_PLAYER, player.number, player.name, former]))

    def _play(self, peer: Peer, inputs: Inputs) -> None:
        inputs.forget_presses()
        self._playing[peer] = inputs
        self._simulation.roster.inputs[peer] = self._simulation.roster.neutral
