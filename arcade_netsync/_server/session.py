"""Everything that the server keeps for one connected client, which carries one or more players."""

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from .._game.peer import Peer
from .._limits import MAX_DATAGRAM, MAX_MESSAGE_BYTES, MAX_QUEUED_BYTES
from .._replication.composer import Draft
from .._replication.feed import Feed
from .._wire import notices
from .._wire.columns import Integers
from .._wire.connection import EVENTS, STATE, Connection, OnAck
from .._wire.handshake import Bye, Terms
from .._wire.inputs import HAS_EXTRAS, Extras
from .._wire.packing import pack
from .._wire.snapshots import MAX_PIECE, SLACK_STEPS, cut_piece, join_piece
from .endpoint import Route
from .inbox import MessageInbox
from .inputs import InputQueue
from .verdicts import NO_VERDICT, ExactState, PieceCache, Verdicts

# The share of the budget that snapshots leave to reliable messages while any are waiting.
_MESSAGE_SHARE = 0.5
# The share of the budget that a large exact state leaves to other sprites.
_SPRITES_SHARE = 0.3
# And the share that the exact state of shared sprites keeps in a debt.
_STATES_SHARE = 0.3
# Bytes of sprites' news that go out even when the exact state has used up the budget.
_LEAST_ALLOWANCE = 120
# Bytes of sprites' news in one snapshot, so that a large world loads in even steps.
_MOST_ALLOWANCE = 24 * MAX_PIECE
# And in its last: more than the usual budget carries while a goodbye waits.
_LAST_ALLOWANCE = 1 << 20
# A report that no state has, so that the verdict holds the state itself.
_NO_CHECKSUM = -1
# Seconds per second by which a client's interpolation delay is believed to change.
_DELAY_DRIFT = 0.15
# The ending of a player who chose to go.
LEFT = Bye("You left.")


@dataclass(eq=False)
class Player:
    """One of a client's players. The client numbers them, and the one that joined is 0."""

    peer: Peer
    number: int
    inputs: InputQueue
    # Set when this player alone must go, which happens between ticks.
    ending: Bye | None = None


class Session:
    """A client's connection, its players, and the snapshot that is being made for it."""

    def __init__(
        self,
        route: Route,
        feed: Feed,
        first: Player,
        terms: Terms,
        transmit: Callable[[Route, bytes], None],
        send_budget: float,
        run: bytes,
        now: float,
    ) -> None:
        self.route = route
        self.routes = [route]
        self.feed = feed
        self.first = first
        self.players: dict[int, Player] = {}
        self.ticket = run + secrets.token_bytes(16)
        # The ticket that it came with, from another server of the match.
        self.former_ticket = b""
        self.connection = Connection(
            lambda packet: transmit(self.route, packet), send_budget, now, MAX_MESSAGE_BYTES
        )
        # The packet that let it in, which is repeated on demand.
        self.welcome = b""
        self.inbox = MessageInbox(now)
        self.connected = True
        # Set when the session must end, which happens between ticks.
        self.ending: Bye | None = None
        # When it goes at the latest, if it has said goodbye while its messages were still waiting.
        self.leaves_by: float | None = None
        # Whether the snapshot under way is its last, and so must not be lost.
        self.is_parting = False
        # The snapshots in a row that the game's exceptions have kept from it.
        self.unserved = 0
        # Seconds: the client's interpolation delay, as far as the server believes it.
        self.delay: float | None = None
        # The version of each large value that it has been sent, by sprite's id and field's number.
        self.large_versions: dict[tuple[int, int], int] = {}
        # Whether there have been any since it was last told that no more are on their way.
        self.may_await_values = False
        self._terms = terms
        self._next_cap_report = 0
        self.verdicts = Verdicts(terms.history)
        # Of the snapshot under way.
        self._personal, self._verdict = b"", NO_VERDICT
        self.add(first)

    @property
    def peers(self) -> list[Peer]:
        return self.feed.peers

    def add(self, player: Player) -> None:
        self.players[player.number] = player
        self.peers.append(player.peer)

    def remove(self, player: Player) -> None:
        del self.players[player.number]
        self.peers.remove(player.peer)

    def has_changed(self, heard_since: float) -> bool:
        """Whether it has fallen silent or come back, or one of its players must go."""
        if not self.connected or self.connection.last_heard <= heard_since:
            return True
        if self.ending is None and len(self.players) > 1:
            return any(each.ending is not None for each in self.players.values())
        return self.ending is not None or self.first.ending is not None

    def post(self, lane: int, data: bytes) -> None:
        outbox = self.connection.outboxes[lane]
        if self.ending is None and not outbox.has_room(data):
            reason = f"More than {MAX_QUEUED_BYTES:,} bytes of messages were waiting for you."
            self.ending = Bye(reason, "dropped")
        if self.ending is None:
            outbox.push(data)

    def report_cap(self, tick: int) -> None:
        """For the overlay, which shows it for longer than the second between two reports."""
        if tick >= self._next_cap_report:
            self._next_cap_report = tick + self._terms.tick_rate
            self.post(EVENTS, pack([notices.CAPPED]))

    def take_inputs(self, payload: bytes, arrived: float) -> bool:
        """Always True: an input packet is acknowledged even when it comes too late."""
        if not (payload and payload[0] & HAS_EXTRAS):
            self.first.inputs.receive(payload, arrived)
            return True
        payload, extras = Extras.split(payload)
        self.first.inputs.receive(payload, arrived, extras.shifts)
        for number, inputs in dict(extras.players).items():
            if number and number in self.players:
                self.players[number].inputs.receive(inputs, arrived, extras.shifts)
        return True

    def begin_snapshot(
        self, index: int, state: ExactState, pieces: PieceCache, now: float, longest_delay: float
    ) -> float:
        """Work out the personal half, and return the bytes that are left for sprites."""
        connection, inputs = self.connection, self.first.inputs
        budget = connection.budget
        budget.adapt(now, connection.rtt, connection.loss)
        for peer in self.feed.peers:
            peer.rtt = connection.rtt
        if self.delay != inputs.reported_delay:
            self._follow_delay(longest_delay)
        report = inputs.reports.pop(index & 0xFF, None)
        inputs.reports.pop(index + 128 & 0xFF, None)
        share = budget.rate / self._terms.snapshot_rate
        if self.is_parting:
            self._verdict = self.verdicts.judge(index, state, _NO_CHECKSUM, math.inf, pieces)
        elif self.feed.loaded:
            for_states = math.inf if budget.tokens > 0 else share * _STATES_SHARE
            self._verdict = self.verdicts.judge(index, state, report, for_states, pieces)
        tick, tightest, inputs.tightest = self._terms.tick_of(index), inputs.tightest, None
        self._personal = pack(
            (
                None if inputs.newest is None else max(inputs.newest - tick, -0xFFFF),
                tightest and tightest[0] - tick,
                int(tightest[1] * SLACK_STEPS // 1) if tightest else 0,
                self._verdict.head,
            )
        )
        if self.is_parting:
            return _LAST_ALLOWANCE
        allowance = budget.tokens
        messages, _, values, succession = connection.outboxes
        if messages.queued or values.queued or succession.has_unsent:
            allowance = max(allowance, share) * (1 - _MESSAGE_SHARE)
        allowance *= MAX_PIECE / MAX_DATAGRAM
        if self._verdict.pieces or budget.tokens <= 0:
            # A debt for exact state is paid by withholding that, so other sprites keep a share.
            allowance = max(allowance - sum(map(len, self._verdict.pieces)), share * _SPRITES_SHARE)
        return max(min(allowance, _MOST_ALLOWANCE) - len(self._personal), _LEAST_ALLOWANCE)

    def send_snapshot(self, index: int, draft: Draft, now: float) -> None:
        personal, verdict = self._personal, self._verdict
        self.feed.sent(draft)
        if len(draft.sections) == 1 and not (verdict.pieces or self.feed.crossing):
            data, covers = draft.sections[0]
            if len(personal) + len(data) < MAX_PIECE:  # The usual snapshot, in one packet.
                [payload] = cut_piece(index, 0, join_piece(personal, data))
                on_ack = partial(self._acknowledge_whole, index, covers, verdict.complete)
                self._add_state(payload, now, on_ack)
                return
        self._send_in_pieces(index, draft, now)

    def _send_in_pieces(self, index: int, draft: Draft, now: float) -> None:
        personal, verdict = self._personal, self._verdict
        # Each piece, the slots that it covers, and whether it is a part of the verdict.
        pieces: list[tuple[bytes, slice | Integers | None, bool]]
        final: tuple[bytes, slice | Integers | None, bool]
        *sections, last = draft.sections
        join = partial(
            join_piece, crossed=index - self.feed.crossing if self.feed.crossing else None
        )
        if len(personal) + len(last.data) < MAX_PIECE:
            final = join(personal, last.data), last.covers, True
        else:
            sections, final = draft.sections, (join(personal, None), None, True)
        pieces = [(join(None, each.data), each.covers, False) for each in sections]
        pieces += [*((piece, None, True) for piece in verdict.pieces), final]
        verdict_missing = [len(verdict.pieces) + 1] if verdict.complete else None
        for number, (piece, covers, in_verdict) in enumerate(pieces):
            payloads = cut_piece(index, number, piece)
            counts = [len(payloads)], verdict_missing if in_verdict else None
            on_ack = partial(self._acknowledge, index, covers, *counts)
            for payload in payloads:
                self._add_state(payload, now, on_ack)

    def _add_state(self, payload: bytes, now: float, on_ack: OnAck) -> None:
        if self.is_parting:
            self.post(EVENTS, pack([notices.LAST_SNAPSHOT, payload]))
        else:
            self.connection.add(STATE, payload, now, on_ack)

    def _acknowledge_whole(self, index: int, covers: slice | Integers, with_verdict: bool) -> None:
        self.feed.acknowledge(index, covers)
        if with_verdict:
            self.verdicts.acknowledge(index)

    def _acknowledge(
        self,
        index: int,
        covers: slice | Integers | None,
        fragments: list[int],
        verdict_pieces: list[int] | None,
    ) -> None:
        """The lists count what is still unacknowledged."""
        fragments[0] -= 1
        if fragments[0]:
            return
        if covers is not None:
            self.feed.acknowledge(index, covers)
        if verdict_pieces is not None:
            verdict_pieces[0] -= 1
            if not verdict_pieces[0]:
                self.verdicts.acknowledge(index)

    def _follow_delay(self, longest: float) -> None:
        """A cheat could pick a delay for each shot, so the report is followed only slowly."""
        inputs = self.first.inputs
        if inputs.newest is None:
            return
        wanted = min(inputs.reported_delay, longest)
        step = _DELAY_DRIFT / self._terms.snapshot_rate
        known = wanted if self.delay is None else self.delay
        self.delay = min(max(wanted, known - step), known + step)
