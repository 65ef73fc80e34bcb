"""Deciding which frame a player had on screen, after checking that they could have had it."""

from typing import NamedTuple

from .._game.settings import Config
from .._replication.table import Table
from .._wire.inputs import NO_REWIND, VIEW_BYTES, View
from .inputs import Entry, InputQueue
from .session import Session

# Seconds by which a claimed view may differ from the server's estimate, on a steady link.
TOLERANCE = 0.15


class Claim(NamedTuple):
    """The view that the server goes by."""

    view: View
    # The time in ticks at which the client drew what it predicts.
    predicted_time: float
    shifts: bytes
    # In ticks.
    input_delay: float
    # Whether it is the client's own, and if not, whether that is for reaching too far back.
    accepted: bool
    capped: bool = False


class ClaimChecker:
    """Compares each input's view with the server's own estimate of it."""

    def __init__(self, table: Table, config: Config, control_bytes: int) -> None:
        # An input delay draws others later, which must not use up the game's `max_rewind`.
        seconds = config.max_rewind and config.max_rewind + config.input_delay
        self.longest = seconds * table.terms.tick_rate
        # The one that is in use, in ticks.
        self.input_delay = 0.0
        self._table = table
        self._terms = table.terms
        self._control_bytes = control_bytes

    def choose(self, session: Session, inputs: InputQueue, tick: int) -> Claim | None:
        """None is the present."""
        if not self.longest or inputs.flags & NO_REWIND:
            return None
        terms, entry, connection = self._terms, inputs.current, session.connection
        delay = 2 / terms.snapshot_rate if session.delay is None else session.delay
        behind = (connection.rtt + delay) * terms.tick_rate + 1
        estimate = (entry.arrived if entry else tick) - behind
        slack = (TOLERANCE + 4 * connection.jitter) * terms.tick_rate
        last = entry or inputs.previous
        shifts = last.shifts if last else b""
        behind_input = 1 + self.input_delay
        if last is not None and self._has_view(last):
            behind_input = self._decode(last.record).behind
        if entry is None and last is not None and self._has_view(last):
            # The view has moved on with the ticks since the last input that came.
            moved_on = self._time_of(self._decode(last.record)) + tick - last.tick
            estimate = moved_on if abs(moved_on - estimate) <= slack else estimate
        if entry is not None and self._has_view(entry):
            view = self._decode(entry.record)
            claimed = self._time_of(view)
            likely = abs(claimed - estimate) <= slack and claimed >= self._floor(inputs, entry.tick)
            if likely and self._is_possible(session, view):
                inputs.last_view = entry.tick, claimed
                if claimed >= tick - self.longest:
                    view = view._replace(ahead=min(view.ahead, max(tick - claimed, 0)))
                    return Claim(
                        view, entry.tick - view.behind, shifts, self.input_delay, accepted=True
                    )
                estimate = claimed
        time = max(estimate, tick - self.longest)
        before = terms.index_at(time)
        if before >= self._table.index:
            return None
        newest = min(terms.index_at(time + delay * terms.tick_rate), self._table.index)
        ahead = min((delay + connection.rtt / 2) * terms.tick_rate, tick - time)
        offset = time - terms.tick_of(before)
        view = View(before, before + 1, max(newest, before + 1), offset, ahead, 1)
        return Claim(
            view,
            tick - behind_input,
            shifts,
            self.input_delay,
            accepted=False,
            capped=time > estimate,
        )

    def _has_view(self, entry: Entry) -> bool:
        return len(entry.record) == self._control_bytes + VIEW_BYTES

    def _time_of(self, view: View) -> float:
        return self._terms.tick_of(view.before) + view.offset

    def _decode(self, record: bytes) -> View:
        return View.decode(record[self._control_bytes :], self._table.index)

    def _floor(self, inputs: InputQueue, input_tick: int) -> float:
        """The time that earlier inputs have claimed, behind which this one cannot fall."""
        (used_tick, used_time), previous = inputs.last_view, inputs.previous
        floor = used_time if used_tick < input_tick else 0.0
        if previous and self._has_view(previous) and used_tick < previous.tick < input_tick:
            floor = max(floor, self._time_of(self._decode(previous.record)))
        return floor

    def _is_possible(self, session: Session, view: View) -> bool:
        has, tick_of = session.feed.has_snapshot, self._terms.tick_of
        if not (has(view.before) and has(view.after) and has(view.newest)):
            return False
        if view.after == view.before:
            return view.newest == view.before
        in_between = any(map(has, range(view.before + 1, view.after)))
        return view.offset <= tick_of(view.after) - tick_of(view.before) and not in_between
