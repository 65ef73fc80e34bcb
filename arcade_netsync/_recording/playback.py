"""Playing a recording through a World of the game's own."""

import contextlib
import math
import os
from collections.abc import Iterator

from .._client.drawing.receiver import Receiver
from .._client.news.builder import Origin
from .._client.news.departures import NEVER
from .._client.world.simulation import ClientSimulation
from .._errors import Malformed, NetworkError, RecordingError, UsageError, printable
from .._game.rules import Rules, difference
from .._held_errors import HeldErrors
from .._replication.replica import News
from .._simulation.channels import ChannelId
from .._types import Raw
from .._wire.connection import MESSAGES, VALUES
from .._wire.packing import shaped, within
from .._wire.snapshots import Spawn
from . import format
from .zone_filter import ZoneFilter

# Snapshots that are read ahead of the drawn time, to interpolate towards.
_LOOKAHEAD = 2
# Characters in a zone's name.
_LONGEST_NAME = 120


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
        self._errors = HeldErrors()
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
        self._simulation, self._errors = simulation, simulation.errors
        self._receiver = Receiver(simulation, terms, teleport_distance=0)
        self._replica = self._receiver.replica
        self._next = 0
        self._filter: ZoneFilter | None = None
        # The name of each zone that has been listed, by its key.
        self._zone_names: dict[int, str] = {}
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

    @property
    def zones(self) -> list[str]:
        """The names of the zones that the recording has at this time, such as `level('cave')`."""
        records = (self._filter.everything if self._filter else self._replica).records.values()
        zones = (each for each in records if each.values.get(ChannelId.ZONE) == each.key)
        with self._reading():
            return list(map(self._name_of, sorted(zones, key=lambda each: each.id)))

    @property
    def zone(self) -> str | None:
        """The one of `zones` that is shown. With None, as at the start, all are shown together."""
        return self._zone_names[self._filter.key] if self._filter else None

    @zone.setter
    def zone(self, name: str | None) -> None:
        zones = self.zones
        key = next((key for key, each in self._zone_names.items() if each == name), None)
        if name is not None and key is None:
            raise UsageError(f"The recording has no zone {name!r} at this time. It has {zones}.")
        self._filter = None if key is None else ZoneFilter(self._terms, key)
        self._rewind()
        self.seek(self._time)

    def seek(self, time: float) -> None:
        """Jump to `time` seconds from the start. Messages and events on the way are skipped."""
        if math.isnan(time):
            raise UsageError("Cannot seek to nan.")
        self._time = min(max(time, 0.0), self.duration)
        self._drawn_at = self._time - 1  # Long enough ago for every fade to end.
        index = self._terms.index_at(self._tick)
        if index < self._replica.index:
            self._rewind()
        receiver = self._receiver
        with self._updating():
            self._skip_to(index)
            # A seek into the middle of a door goes on to where the new zone is whole.
            while self._replica.settled < receiver.crossing.last and self._next < len(
                self._indexes
            ):
                self._skip_to(self._indexes[self._next])
            receiver.crossing.start_over()
            receiver.mailbox.clear()
            receiver.screen.interpolator.start_over()
            receiver.spawner.take_everything()
        self._show()

    def _rewind(self) -> None:
        self._replica.reset()
        self._simulation.fields.large_values.clear()
        self._next = self._receiver.crossing.last = 0
        self._filter = self._filter and ZoneFilter(self._terms, self._filter.key)

    def _skip_to(self, index: int) -> None:
        for entry in self._read_to(index):
            if entry[0] == format.NEWS:
                self._take_news(entry)
            elif (message := format.parse_message(entry, self._version))[0] == VALUES:
                self._simulation.fields.large_values.take(message[1])

    def _take_news(self, entry: Raw) -> News:
        news = format.parse_news(entry, self._version)
        if self._filter is not None:
            news = self._filter.apply(news)
        self._replica.apply(news)
        self._receiver.crossing.note(news.crossing)
        return news

    def _name_of(self, zone: Spawn) -> str:
        """Its prefab's call, with a number after it for a second copy."""
        if zone.key not in self._zone_names:
            name, prefabs = "zone", self._simulation.rules.prefabs
            if zone.source > 0:
                raws = Origin.parse(zone.origin).arguments
                values = map(
                    self._simulation.values.from_wire, raws[1:] if type(raws) is list else ()
                )
                plain = (repr(v) if isinstance(v, str | int | float) else "..." for v in values)
                prefab = prefabs[within(zone.source, 1, len(prefabs)) - 1]
                name = printable(f"{prefab.name}({', '.join(plain)})", _LONGEST_NAME)
            copies = sum(each.rstrip(" 0123456789") == name for each in self._zone_names.values())
            self._zone_names[zone.key] = f"{name} {copies + 1}" if copies else name
        return self._zone_names[zone.key]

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
        receiver, crossing, tick = self._receiver, self._receiver.crossing, self._tick
        with self._updating():
            for entry in self._read_to(self._terms.index_at(tick) + _LOOKAHEAD):
                if entry[0] == format.NEWS:
                    crossing.news.append(self._take_news(entry))
                else:
                    self._take_message(*format.parse_message(entry, self._version))
            receiver.write_large_values()
            if crossing.first and crossing.is_ready(tick, has_state=True):
                crossing.finish(tick)
            crossing.pass_news_on()
            self._simulation.tick = int(tick)
            view = receiver.screen.interpolator.view_at(crossing.limit(tick), tick)
            if not crossing.holds(view.before):
                receiver.draw(view, tick, 1.0, self._time - self._drawn_at)
            self._drawn_at = self._time
            receiver.deliver(NEVER if self._time >= self.duration else None)

    def _take_message(self, lane: int, parts: Raw) -> None:
        if lane == MESSAGES:
            self._receiver.mailbox.add_message(parts)
        elif lane == VALUES:
            self._receiver.take_large_value(parts)
        else:
            self._receiver.mailbox.add_event(parts[1:] if type(parts) is list else [])

    def _read_to(self, index: int) -> Iterator[Raw]:
        while self._next < len(self._entries) and self._indexes[self._next] <= index:
            self._next += 1
            yield self._entries[self._next - 1]

    @contextlib.contextmanager
    def _updating(self) -> Iterator[None]:
        zones, by_key = self._simulation.zones, self._simulation.index.by_key
        zones.hide_walls()
        with self._reading():
            yield
        zones.show_walls(by_key.get(self._filter.key) if self._filter else None)

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with self._errors.holding():
                yield
        except Malformed as error:
            raise RecordingError(f"{self._name} is damaged: {error}.") from None
        except NetworkError as error:
            raise RecordingError(
                f"{self._name} is of another version of this game. {error}"
            ) from None
