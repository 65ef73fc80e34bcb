"""Making a door one step on screen.

When a player changes zone, each piece of a snapshot says since when, until one is acknowledged.
News from that snapshot on is held back, and so is the server's exact state. The old zone goes on
showing, up to its last moment. Then, once the new one is whole, all is taken in at once.
"""

from collections import deque

from ..._replication.replica import News
from ..._simulation.channels import ChannelId
from ..world.large_values import Name, version_in
from ..world.simulation import ClientSimulation
from .departures import NEVER
from .spawner import Spawner

# Seconds for which the view clock is waited for, when one door keeps following another.
_VIEW_PATIENCE = 0.5
# Seconds after which the news is taken in whatever it lacks, which bounds what is held.
_PATIENCE = 30.0
# Ticks by which the old zone's last moment comes before the crossing.
_JUST_BEFORE = 0.1


class Crossing:
    """All news passes through here on its way to the spawner."""

    def __init__(self, simulation: ClientSimulation, spawner: Spawner) -> None:
        self.news: deque[News] = deque()
        # The snapshots of the first change of zones that does not show yet, or 0, and of the last.
        self.first = self.last = 0
        # The snapshot by which all of the last one had arrived, or 0. On a full link it is later.
        self._arrived_by = 0
        self._simulation = simulation
        self._replica = simulation.replica
        self._terms = simulation.replica.terms
        self._spawner = spawner

    def note(self, snapshot: int) -> None:
        if snapshot > self.last:
            self.first, self.last, self._arrived_by = self.first or snapshot, snapshot, 0

    def start_over(self) -> None:
        """The whole replica has been taken in."""
        self.news.clear()
        self.first, self._simulation.zones.crossed_at = 0, self.last

    def holds(self, snapshot: int) -> bool:
        return 0 < self.first <= snapshot

    def limit(self, view_tick: float) -> float:
        """The time at which remote sprites may be drawn."""
        if not self.first:
            return view_tick
        return min(view_tick, self._terms.tick_of(self.first) - _JUST_BEFORE)

    def pass_news_on(self) -> None:
        while self.news and not self.holds(self.news[0].index):
            self._spawner.take(self.news.popleft())
        if not self.first:
            self._spawner.settle()

    def is_ready(self, view_tick: float, has_state: bool) -> bool:
        """Whether the new zone is whole, and its time has come to be drawn."""
        terms, replica = self._terms, self._replica
        waited = (replica.index - self.first) / terms.snapshot_rate
        if waited > _PATIENCE:
            return True
        is_time = view_tick >= terms.tick_of(self.last) or waited > _VIEW_PATIENCE
        if replica.settled >= self.last:
            self._arrived_by = self._arrived_by or replica.index
        # A sprite is built once the snapshot that brought it has settled.
        can_be_built = 0 < self._arrived_by <= replica.settled
        return is_time and has_state and can_be_built and self._has_large_values()

    def finish(self, view_tick: float) -> None:
        simulation, spawner = self._simulation, self._spawner
        spawner.show_what_waits()
        while self.news:
            spawner.take(self.news.popleft(), at_once=True)
        spawner.settle(at_once=True)
        spawner.finish_departures(NEVER)
        drawn = self._terms.index_at(view_tick)
        for slot, entity in spawner.by_slot.items():
            # What is sampled only from a later snapshot must not start ahead of that.
            if entity.is_interpolated and (arrived := self._replica.arrived.item(slot)) > drawn:
                entity.set_pose(*self._replica.ring.pose_at(arrived, slot))
        simulation.zones.at_a_door.clear()
        simulation.channels.unreplayed.add(ChannelId.ZONE)
        self.start_over()

    def _has_large_values(self) -> bool:
        """They come on a lane of their own, and may say which of a level's sprites are gone."""
        records, needed = self._replica.records, dict[Name, int]()
        for news in self.news:
            for slot, values in [*((each.slot, each.values) for each in news.spawns), *news.edits]:
                for number, raw in values.items() if slot in records else ():
                    if version_in(raw) and version_in(records[slot].values.get(number)):
                        needed.setdefault((records[slot].id, number), version_in(raw))
        have = self._simulation.fields.large_values.by_name
        return all(name in have and have[name].newest >= n for name, n in needed.items())
