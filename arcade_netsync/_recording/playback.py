"""Playing a recording through a World of the game's own."""

import contextlib
import math
import os
from collections.abc import Iterator

from .._client.drawing.receiver import Receiver
from .._client.news.spawner import NEVER
from .._client.world.simulation import ClientSimulation
from .._errors import Malformed, NetworkError, RecordingError, UsageError
from .._game.rules import Rules, difference
from .._types import Raw
from .._wire.connection import MESSAGES, VALUES
from .._wire.packing import shaped
from . import format

# Snapshots that are read ahead of the drawn time, to interpolate towards.
_LOOKAHEAD = 2


class Playback:
    """The controls of a recording that is being played: `manager.playback`.

    Attributes:
        paused: Set it to stop and start time.
        duration: The recording's length in seconds.
        complete: False if the file was cut short, as by a crash. It plays up to the cut.
    """

    paused: bool
    duration: float
    complete: bool

    def __init__(self, rules: Rules, file: str | os.PathLike[str]) -> None:
        self._name = os.fspath(file)
        header, self._entries, self.complete = format.read(file)
        self._version = header.version
        rules = Rules(rules.world_class, recorded_as=header.version)
        for topic, theirs in header.rules.items():
            if theirs != rules.detail(topic):
                found = difference(rules.detail(topic), theirs, "the recording")
                raise RecordingError(
                    f"{self._name} is of another game, or version of it. "
                    f"The {topic} differ: {found}."
                )
        self._terms = terms = header.terms
        with self._reading():
            self._indexes = [
                shaped(entry[:2] if type(entry) is list else None, int, int)[1]
                for entry in self._entries
            ]
            snapshots = [
                n
                for n, entry in zip(self._indexes, self._entries, strict=True)
                if entry[0] == format.NEWS
            ]
            if snapshots != sorted(snapshots):
                raise Malformed("snapshots out of order")
        if not snapshots:
            raise RecordingError(f"{self._name} ends before the match begins.")
        self.paused = False
        self._speed, self._time = 1.0, 0.0
        self._first, self._last = terms.tick_of(snapshots[0]), terms.tick_of(snapshots[-1])
        self.duration = (self._last - self._first) / terms.tick_rate
        simulation = ClientSimulation(rules, terms.tick_rate, lambda data: None, predicts=False)
        if header.peer_id:
            simulation.me = simulation.roster.peer_numbered(header.peer_id)
            simulation.roster.inputs[simulation.me] = simulation.roster.neutral
        self._simulation = simulation
        self._receiver = Receiver(simulation, terms, teleport_distance=0)
        self._replica = self._receiver.replica
        self._next = 0
        self.seek(0)

    @property
    def time(self) -> float:
        """Seconds from the start of the recording to what is shown."""
        return self._time

    @property
    def speed(self) -> float:
        """How fast it plays: 1 is real time."""
        return self._speed

    @speed.setter
    def speed(self, speed: float) -> None:
        if not 0 <= speed < math.inf:
            raise UsageError(f"The speed must be 0 or more, not {speed!r}. To go back, use seek().")
        self._speed = speed

    def seek(self, time: float) -> None:
        """Jump to `time` seconds from the start. Messages and events on the way are skipped."""
        if math.isnan(time):
            raise UsageError("Cannot seek to nan.")
        self._time = min(max(time, 0.0), self.duration)
        self._drawn_at = self._time - 1  # Long enough ago for every fade to end.
        index = self._terms.index_at(self._tick)
        if index < self._replica.index:
            self._replica.reset()
            self._simulation.fields.large_values.by_name.clear()
            self._next = 0
        receiver = self._receiver
        with self._reading():
            for entry in self._read_to(index):
                if entry[0] == format.NEWS:
                    self._replica.apply(format.parse_news(entry, self._version))
                elif (message := format.parse_message(entry, self._version))[0] == VALUES:
                    self._simulation.fields.large_values.take(message[1])
            receiver.mailbox.clear()
            receiver.screen.interpolator.start_over()
            receiver.spawner.take_everything()
        self._show()

    def _update(self, delta_time: float) -> None:
        step = 0.0 if self.paused else delta_time * self._speed
        # In short steps, so that even at high speed no message is skipped.
        goal, stride = (
            min(self._time + step, self.duration),
            self._terms.history / 8 / self._terms.snapshot_rate,
        )
        while self._time + stride < goal:
            self._time += stride
            self._show()
        self._time = goal
        self._show()

    @property
    def _tick(self) -> float:
        return float(min(self._first + self._time * self._terms.tick_rate + 1e-6, self._last))

    def _show(self) -> None:
        receiver, tick = self._receiver, self._tick
        with self._reading():
            for entry in self._read_to(self._terms.index_at(tick) + _LOOKAHEAD):
                if entry[0] == format.NEWS:
                    self._replica.apply(news := format.parse_news(entry, self._version))
                    receiver.spawner.take(news)
                else:
                    self._take_message(*format.parse_message(entry, self._version))
            receiver.spawner.settle()
            self._simulation.tick = int(tick)
            view = receiver.screen.interpolator.view_at(tick, tick)
            receiver.draw(view, tick, 1.0, self._time - self._drawn_at)
            self._drawn_at = self._time
            receiver.deliver(NEVER if self._time >= self.duration else None)

    def _take_message(self, lane: int, parts: Raw) -> None:
        if lane == MESSAGES:
            self._receiver.mailbox.add_message(parts)
        elif lane == VALUES:
            self._receiver.take_large_value(parts)
        else:
            self._receiver.mailbox.add_event(shaped(parts, *[object] * 6)[1:])

    def _read_to(self, index: int) -> Iterator[Raw]:
        while self._next < len(self._entries) and self._indexes[self._next] <= index:
            self._next += 1
            yield self._entries[self._next - 1]

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Malformed as error:
            raise RecordingError(f"{self._name} is damaged: {error}.") from None
        except NetworkError as error:
            raise RecordingError(
                f"{self._name} is of another version of this game. {error}"
            ) from None
