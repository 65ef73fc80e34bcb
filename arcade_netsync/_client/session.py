"""A joined client's frame: reconcile, predict, send inputs, then place sprites for drawing."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Protocol

from .._errors import Malformed, NetworkError, printable
from .._game.peer import Peer
from .._game.settings import Config
from .._limits import MAX_FRAME, MAX_INPUT_DELAY, MAX_ITEMS, MAX_PREDICTION, MAX_QUEUED_BYTES
from .._physics.approximate import require_sane
from .._replication.replica import News
from .._simulation.channels import ChannelId
from .._simulation.state import State
from .._types import Raw
from .._wire import notices
from .._wire.connection import MESSAGES, STATE, SUCCESSION, VALUES, Connection
from .._wire.handshake import Terms, Welcome
from .._wire.inputs import HAS_VIEWS, NO_REWIND, WANTS_SHOTS
from .._wire.packing import shaped, unpack
from .._wire.snapshots import SLACK_STEPS, Assembler, Personal
from .drawing.receiver import Receiver
from .news.departures import NEVER
from .prediction.clocks import Clocks
from .prediction.determinism import checked_tick
from .prediction.players import Players
from .prediction.predictor import Predictor
from .prediction.verdicts import ServerState, VerdictReader
from .resuming import Repeats, keep_what_is_shared
from .world.reports import Features
from .world.rewinder import SHOTS_KEPT
from .world.simulation import ClientSimulation

# Layout descriptions kept, which only serve to word an error.
_MAX_LAYOUTS = 1024


class Tap(Protocol):
    """Takes the match as it arrives, to record it."""

    def begin(self, terms: Terms, peer_id: int) -> None: ...

    def news(self, news: News) -> None: ...

    def message(self, lane: int, data: bytes) -> None: ...


class ClientSession:
    """The parts of a client that exist once the server's terms are known."""

    def __init__(
        self,
        simulation: ClientSimulation,
        players: Players,
        connection: Connection,
        tap: Tap | None,
        repeats: Repeats | None,
        welcome: Welcome,
        config: Config,
    ) -> None:
        self.started = self.ticking = False
        self.now = 0.0
        self.welcome = welcome
        self.terms = terms = welcome.terms
        self.receiver = Receiver(simulation, terms, welcome.teleport_distance)
        self.predictor = Predictor(simulation, self.receiver, players)
        fixed = config.interpolation_delay
        self.clocks = Clocks(terms, welcome.interpolation_delay if fixed is None else fixed)
        self.tested_shots: deque[list[Raw]] = deque(maxlen=SHOTS_KEPT)
        # When the server last said that it had cut a rewind short.
        self.capped_at = -math.inf
        self._simulation = simulation
        self._players = players
        self._connection = connection
        self._tap = tap
        self._repeats = repeats
        # What has come on the succession lane, for whoever acts on it.
        self.succession: list[bytes] = []
        self._has_old_sprites = simulation.me is not None
        self._assembler = Assembler(terms.index_at(welcome.tick))
        self._verdicts = VerdictReader(terms.history)
        self._put_off: ServerState | None = None
        self._crossing = self.receiver.crossing
        # The newest exact state in a zone that does not show yet.
        self._beyond_the_door: ServerState | None = None
        # The snapshot of the first verdict, which comes once all that was in view has been sent.
        self._loaded_at = 0
        self._waiting_bytes = 0
        players.begin(simulation.roster.peer_numbered(welcome.peer_id))
        self._run_tick: Callable[[int], None] = self.predictor.simulate
        if config.check_determinism:
            self._run_tick = partial(checked_tick, simulation, self.predictor)
        if tap is not None:
            tap.begin(terms, welcome.peer_id)

    @property
    def buffered(self) -> float:
        """Seconds of snapshots that have arrived and are still to be drawn."""
        newest = self.terms.tick_of(self.receiver.replica.index)
        return max(newest - self.clocks.view_tick, 0) / self.terms.tick_rate

    def take_snapshot(self, payload: bytes, arrived: float) -> bool:
        replica, index = self.receiver.replica, self._assembler.number_of(payload)
        if index < max(self._assembler.index, 1):
            return False  # Overtaken.
        piece = self._assembler.take(index, payload)
        self._verdicts.begin(index)
        if piece.crossing:
            self._crossing.note(piece.crossing)
        if piece.states is not None:
            self._verdicts.take_piece(piece.states)
        if piece.personal is not None and not self._take_personal(index, piece.personal):
            return False
        if piece.section is not None:
            news = replica.read(index, piece.section)
            if piece.crossing:
                news = news._replace(crossing=piece.crossing)
            if index > replica.index:
                self.clocks.on_snapshot(index, arrived)
            replica.apply(news)
            if self.started:
                self._crossing.news.append(news)
            if self._tap is not None:
                self._tap.news(news)
        return True

    def take_forwarded(self, payload: bytes) -> None:
        self.predictor.rivals.take(payload, self.predictor.tick)

    def read_lanes(self) -> None:
        messages, mailbox = self._connection.messages, self.receiver.mailbox
        self._waiting_bytes *= bool(len(mailbox))
        while messages:
            lane, data = messages.popleft()
            if lane == SUCCESSION:
                self.succession.append(data)
                continue
            if self._repeats is not None and self._repeats.is_repeat(lane, data):
                continue
            if lane == VALUES:
                self.receiver.take_large_value(unpack(data, max_items=MAX_ITEMS))
            elif lane == MESSAGES:
                mailbox.add_message(unpack(data))
                self._waiting_bytes += len(data) * (
                    not self.started or len(mailbox) > MAX_ITEMS // 100
                )
            elif not self.take_notice(unpack(data)):
                continue
            if self._tap is not None:
                self._tap.message(lane, data)
        self.receiver.write_large_values()
        if self._waiting_bytes > MAX_QUEUED_BYTES or len(mailbox) > MAX_ITEMS:
            raise NetworkError(
                "The server sent too many messages before the match had loaded.", kind="dropped"
            )

    def take_notice(self, notice: Raw) -> bool:
        """True for an event, which belongs in a recording."""
        kind, *parts = notice if type(notice) is list and notice else [None]
        if kind == notices.EVENT:
            self.receiver.mailbox.add_event(parts)
        elif kind == notices.LAYOUT:
            checksum, description = shaped(parts, int, str)
            if len(self.receiver.spawner.layouts) < _MAX_LAYOUTS:
                self.receiver.spawner.layouts[checksum] = printable(description, 600)
        elif kind == notices.SHOT:
            self.tested_shots.append(_parse_shot(parts))
        elif kind == notices.LAST_SNAPSHOT:
            self.take_snapshot(shaped(parts, bytes)[0], self.now)
        elif kind == notices.CAPPED:
            self.capped_at = self.now
        elif kind == notices.INPUT_DELAY:
            [seconds] = shaped(parts, float)
            if not 0 <= seconds <= MAX_INPUT_DELAY:
                raise Malformed("bad input delay")
            self.clocks.wanted_input_delay = seconds
        elif kind == notices.SEND_VIEWS:
            self._simulation.rewinder.needs_every_view = True
        elif kind in (notices.PLAYER_ADDED, notices.PLAYER_REMOVED):
            if (peer := self._players.take_answer(kind, parts)) is not None:
                self._take_over(peer)
        else:
            raise Malformed("unknown notice")
        return bool(kind == notices.EVENT)

    def advance(self, now: float, delta_time: float, features: Features) -> None:
        self.ticking = False
        if not self.started and not self._start():
            self._players.forget_presses()
            return
        self.clocks.advance(
            now, delta_time, self._connection, self._simulation.rewinder.needs_every_view
        )
        official = self._take_server_state(delta_time)
        self._simulate(self._cross(official) if self._crossing.first else official, features)
        self._send_inputs(features)
        self._draw(delta_time, features)

    def show_everything(self, now: float, features: Features) -> None:
        """No more will come, so what has arrived waits no longer for its time to be drawn."""
        self.read_lanes()
        self.advance(now, 0, features)
        if not self.started:
            return
        self.receiver.screen.to_simulated()
        if self._crossing.first:
            self._crossing.finish(self.clocks.view_tick)
            self._put_off = self._beyond_the_door
        self.receiver.spawner.show_what_waits()
        self.receiver.spawner.settle(at_once=True)
        self.advance(now, 0, features)  # For a verdict that the first has put off.
        self.receiver.spawner.show_what_waits()
        self.receiver.updater.interpolator.advance(math.inf)

    def deliver(self, last: bool) -> None:
        """With `last`, nothing more will come, so nothing waits."""
        if last:
            self.read_lanes()
        if self.started:
            self.receiver.deliver(NEVER if last else None)
        elif last:
            self.receiver.mailbox.deliver_plain_messages()

    def _take_personal(self, index: int, personal: Personal) -> bool:
        inputs, tick, verdict = self._players.first, self.terms.tick_of(index), personal.verdict
        report = self.predictor.reported.get(index)
        if verdict is True:
            if report is None:
                return False
            self._verdicts.confirm(report.states)
        elif type(verdict) is int:
            if report is not None and report.checksum == verdict:
                self._verdicts.confirm(report.states)
        elif verdict is not None:
            self._verdicts.take_head(verdict)
            self._loaded_at = self._loaded_at or index
        if personal.newest_input is not None:
            inputs.acknowledged = tick + personal.newest_input
        if personal.tightest_input is not None:
            tightest = tick + personal.tightest_input
            taken = inputs.taken.get(tightest)
            if taken is not None and taken.sent is not None:
                arrived_tick = tightest - personal.slack / SLACK_STEPS
                self.clocks.on_input_report(taken.sent, arrived_tick, self.now)
        return True

    def _start(self) -> bool:
        receiver = self.receiver
        if not self._verdicts.has_news or not receiver.replica.settled:
            return False
        if min(receiver.replica.settled, self._verdicts.newest) < self._crossing.last:
            return False
        if self._has_old_sprites:
            self._has_old_sprites = False
            receiver.spawner.adopt(keep_what_is_shared(self._simulation, self.welcome.inherited_id))
        receiver.spawner.take_everything()
        self._crossing.start_over()
        receiver.updater.stale.clear()
        self.started = receiver.complete_until >= min(self._loaded_at, receiver.replica.settled)
        return self.started

    def _take_over(self, peer: Peer) -> None:
        for entity in list(self.receiver.spawner.by_slot.values()):
            if entity.predictor is peer:
                self.receiver.updater.retake(entity)

    def _take_server_state(self, delta_time: float) -> ServerState | None:
        """Reading a snapshot and replaying are the costliest things, so each gets its own frame."""
        waiting, self._put_off = self._put_off, None
        official = self._verdicts.take()
        if waiting is not None or official is None:
            return official or waiting
        has_spare_frame = delta_time * self.terms.snapshot_rate < 0.5
        if has_spare_frame and self.predictor.can_wait_for_replay(official):
            self._put_off, official = official, None
        return official

    def _cross(self, official: ServerState | None) -> ServerState | None:
        """A door is under way. Returns the exact state that is to be used in this frame."""
        crossing = self._crossing
        if official is not None and crossing.holds(official.snapshot):
            self._beyond_the_door, official = official, None
        beyond = self._beyond_the_door
        has_state = beyond is not None and beyond.snapshot >= crossing.last
        if not crossing.is_ready(self.clocks.view_tick, has_state):
            return official
        self.receiver.screen.to_simulated()
        crossing.finish(self.clocks.view_tick)
        self.receiver.screen.end_fades()
        self._beyond_the_door = None
        return beyond

    def _simulate(self, official: ServerState | None, features: Features) -> None:
        predictor, terms, news = self.predictor, self.terms, self._crossing.news
        due = math.ceil(self.clocks.prediction_tick)
        held_back = math.ceil(self.clocks.input_tick) - due
        reach = max(
            int(MAX_PREDICTION * terms.tick_rate), 2 * terms.tick_rate // terms.snapshot_rate
        )
        limit = terms.tick_of((official or self._put_off or predictor.official).snapshot) + reach
        self.ticking = predictor.tick < limit and due >= predictor.tick
        due = min(due, limit)
        follows_rivals = features.reconciliation and predictor.official.snapshot
        if (
            follows_rivals
            and official
            and ChannelId.ZONE not in self._simulation.channels.unreplayed
            and predictor.rivals.has_late_button(terms.tick_of(official.snapshot))
        ):
            predictor.replay_for_rivals()  # Or its tick would never run here, nor its sound play.
        if due > predictor.tick or official or news:
            self.receiver.screen.to_simulated()
            self.receiver.screen.shared.busy_frame |= any(each.spawns for each in news)
            self._crossing.pass_news_on()
        if official is not None:
            is_first = not predictor.official.snapshot
            predictor.reconcile(official, features.reconciliation)
            if is_first:
                predictor.jump_to(max(due - 1, predictor.tick))
        if due - predictor.tick > max(MAX_FRAME * terms.tick_rate, 1) + 1:
            predictor.jump_to(due - 1)
        if follows_rivals and predictor.owes_a_replay:
            predictor.replay_for_rivals()
        self._players.take_until(due + held_back, self.now)
        while predictor.tick < due:
            predictor.predict(self._run_tick)

    def _send_inputs(self, features: Features) -> None:
        simulation = self._simulation
        flags = WANTS_SHOTS if simulation.rewinder.shots is not None else 0
        targets = simulation.index.compensated
        own = (
            sum(e.traits.lag_compensated for e in simulation.index.owned_by(simulation.me))
            if targets
            else 0
        )
        if not features.lag_compensation:
            flags |= NO_REWIND
        elif simulation.rewinder.needs_every_view or len(targets) > own:
            flags |= HAS_VIEWS
        if (packet := self._players.packet(flags, self.clocks.delay)) is not None:
            self._connection.send(STATE, packet, self.now)

    def _draw(self, delta_time: float, features: Features) -> None:
        clocks, predictor, interpolator = (
            self.clocks,
            self.predictor,
            self.receiver.screen.interpolator,
        )
        view = interpolator.view_at(self._crossing.limit(clocks.view_tick), clocks.present_tick)
        if self._crossing.holds(view.before):
            return  # The old zone's snapshots have run out, so its last frame stays.
        if not (features.interpolation or self._crossing.first):
            view = interpolator.newest_view()
        share = clocks.prediction_tick - (predictor.tick - 1)
        share = share if 0 < share < 1 else 1.0
        self.receiver.draw(view, predictor.tick - 1 + share, share, delta_time)
        if not features.prediction:
            states = predictor.official.states
            for entity in self._simulation.index.predicted:
                if entity.key in states and entity.mount is None:
                    self.receiver.screen.write({entity: State.parse(states[entity.key]).pose})


def _parse_shot(parts: list[Raw]) -> list[Raw]:
    shot: list[Raw] = shaped(parts, list)[0]
    for points in shot:
        if type(points) is not list or len(points) % 2 or len(points) < 4:
            raise Malformed("bad shot")
        require_sane(shaped(points, *[float] * len(points)))
    return shot
