"""A joined client's frame: reconcile, predict, send inputs, then place sprites for drawing."""

from __future__ import annotations

import math
from collections import deque
from functools import partial
from typing import TYPE_CHECKING, Any

from .._errors import Malformed, printable
from .._game.settings import Config
from .._limits import MAX_FRAME, MAX_PREDICTION
from .._physics.approximate import require_sane
from .._replication.replica import News, Replica
from .._simulation.state import pose_in
from .._wire import notices
from .._wire.connection import MESSAGES, STATE
from .._wire.handshake import Welcome
from .._wire.inputs import HAS_VIEWS, WANTS_SHOTS
from .._wire.packing import shaped, unpack
from .._wire.snapshots import SLACK_STEPS, Assembler, Personal, States, decode_states
from .clocks import Clocks
from .determinism import checked_tick
from .predictor import Predictor
from .presenter import Presenter
from .simulation import SHOTS_KEPT, Frame
from .spawner import Spawner

if TYPE_CHECKING:
    from .client import Client

# Layout descriptions kept, which only serve to word an error.
_MAX_LAYOUTS = 1024


class ClientSession:
    """The parts of a client that exist once the server's terms are known."""

    def __init__(self, client: Client, welcome: Welcome, config: Config) -> None:
        self.started = self.ticking = False
        self.terms = terms = welcome.terms
        self._client, simulation = client, client.simulation
        simulation.dt, simulation.seed, simulation.me = (
            1 / terms.tick_rate,
            terms.seed,
            simulation.peer_numbered(welcome.peer_id),
        )
        self.replica = Replica(terms)
        self.spawner = Spawner(simulation, self.replica)
        self.presenter = Presenter(simulation, self.replica, self.spawner)
        self.predictor = Predictor(simulation, self.replica, client.inputs, self.spawner)
        fixed = config.interpolation_delay
        self.clocks = Clocks(terms, welcome.interpolation_delay if fixed is None else fixed)
        self.tested_shots: deque[list[Any]] = deque(maxlen=SHOTS_KEPT)
        if config.check_determinism:
            self.predictor.run_new_tick = partial(checked_tick, simulation, self.predictor)
        if client.tap is not None:
            client.tap.begin(terms, welcome.peer_id)
        self._assembler = Assembler(terms.index_at(welcome.tick))
        self._news: deque[News] = deque()
        self._truths: dict[int, States] = {}
        self._unreconciled: int | None = None
        self._aimable: tuple[int, bool, list[Any]] = -1, False, []

    def take_snapshot(self, payload: bytes, arrived: float) -> bool:
        replica, index = self.replica, self._assembler.number_of(payload)
        if index < max(self._assembler.index, 1):
            return False  # Overtaken. Left unacknowledged, it counts as lost on both sides.
        personal, section = self._assembler.take(index, payload)
        news = None if section is None else replica.read(index, section)
        if personal is not None and not self._take_personal(index, personal):
            return False
        if news is not None:
            if index > replica.index:
                self.clocks.on_snapshot(index, arrived)
            replica.apply(news)
            if self.started:
                self._news.append(news)
            if self._client.tap is not None:
                self._client.tap.news(news)
        return True

    def _take_personal(self, index: int, personal: Personal) -> bool:
        client, tick, verdict = self._client, self.terms.tick_of(index), personal.verdict
        if verdict is not None:
            truth = (
                self.predictor.reported.get(index)
                if verdict is True
                else decode_states(verdict, index, self._truths)
            )
            if truth is None:
                return False
            self._truths = {n: t for n, t in self._truths.items() if n > index - self.terms.history}
            self._truths[index], self._unreconciled = truth, index
        if personal.newest_input is not None:
            client.inputs.acknowledged = tick + personal.newest_input
        if personal.tightest_input is not None:
            tightest = tick + personal.tightest_input
            taken = client.inputs.taken.get(tightest)
            if taken is not None and taken.sent is not None:
                self.clocks.on_input_report(
                    taken.sent, tightest - personal.slack / SLACK_STEPS, client.now
                )
        return True

    def take_notice(self, notice: Any) -> bool:
        """True for an event, which belongs in a recording."""
        kind, *parts = notice if type(notice) is list and notice else [None]
        if kind == notices.EVENT:
            self.presenter.add_event(parts)
        elif kind == notices.LAYOUT:
            checksum, description = shaped(parts, int, str)
            if len(self.spawner.layouts) < _MAX_LAYOUTS:
                self.spawner.layouts[checksum] = printable(description, 600)
        elif kind == notices.SHOT:
            (shot,) = shaped(parts, list)
            for points in shot:
                if type(points) is not list or len(points) % 2 or len(points) < 4:
                    raise Malformed("bad shot")
                require_sane(shaped(points, *[float] * len(points)))
            self.tested_shots.append(shot)
        else:
            raise Malformed("unknown notice")
        return bool(kind == notices.EVENT)

    def advance(self, delta_time: float) -> None:
        client, clocks = self._client, self.clocks
        connection, self.ticking = client.connection, False
        if not self.started and not self._start():
            client.inputs.forget_presses()
            return
        clocks.advance(client.now, delta_time, connection.rtt, connection.jitter, connection.loss)
        self._simulate()
        self._draw(delta_time)

    def _start(self) -> bool:
        if self._unreconciled is None or not self.replica.received:
            return False
        messages = self._client.connection.messages
        for lane, data in messages:
            if lane != MESSAGES and data[1:2] == bytes([notices.LAYOUT]):
                self.take_notice(unpack(data))
        self.spawner.sync()
        self.started = True
        return True

    def _simulate(self) -> None:
        client, predictor, terms = self._client, self.predictor, self.terms
        due, judged = math.ceil(self.clocks.input_tick), self._unreconciled
        limit = terms.tick_of(judged or predictor.truth[0]) + max(
            int(MAX_PREDICTION * terms.tick_rate), 2 * terms.tick_rate // terms.snapshot_rate
        )
        self.ticking = predictor.tick < limit and due >= predictor.tick
        due = min(due, limit)
        if due > predictor.tick or judged or self._news:
            predictor.smoother.to_simulated()
        while self._news:
            self.spawner.apply(self._news.popleft())
        if judged:
            first, self._unreconciled = not predictor.truth[0], None
            predictor.reconcile(judged, self._truths[judged], client.features.reconciliation)
            if first:
                predictor.jump_to(max(due - 1, predictor.tick))
        if due - predictor.tick > max(MAX_FRAME * terms.tick_rate, 1) + 1:
            predictor.jump_to(due - 1)
        while predictor.tick < due:
            predictor.predict(client.now)
        flags = WANTS_SHOTS if client.simulation.shots is not None else 0
        if client.features.lag_compensation and self._targets()[0]:
            flags |= HAS_VIEWS
        if (packet := client.inputs.packet(flags, self.clocks.delay)) is not None:
            client.connection.send(STATE, packet, client.now)

    def _draw(self, delta_time: float) -> None:
        client, clocks, predictor = self._client, self.clocks, self.predictor
        simulation, features = client.simulation, client.features
        view = self.presenter.view_at(clocks.view_tick, clocks.present_tick)
        if not features.interpolation:
            view = self.presenter.newest_view()
        self.presenter.draw(view)
        share = clocks.input_tick - (predictor.tick - 1)
        share = share if 0 < share < 1 else 1.0
        predictor.smoother.draw(share, delta_time)
        if not features.prediction:
            truth = predictor.truth[1]
            for entity in simulation.predicted:
                if entity.key in truth:
                    predictor.smoother.displace(entity, pose_in(truth[entity.key]))
        poses = {entity: entity.pose for entity in self._targets()[1]}
        simulation.frame = Frame(view, predictor.tick - 1 + share, poses)

    def _targets(self) -> tuple[bool, list[Any]]:
        """Whether anything here is lag-compensated, and which of those others' we predict."""
        simulation = self._client.simulation
        if self._aimable[0] != simulation.version:
            found = [
                e
                for e in simulation.entities.values()
                if e.layout.lag_compensated and not simulation.is_mine(e)
            ]
            self._aimable = (
                simulation.version,
                bool(found),
                [entity for entity in found if entity.simulated],
            )
        return self._aimable[1:]
