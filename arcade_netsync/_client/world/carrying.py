"""Carrying on a client, which has each sprite's parent at three times.

`entity.mount` is the predicted one. The channel has the server's newest, and `drawn` has the one at
the time of interpolated sprites.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..._errors import server_only
from ..._simulation.ancestry import Tops
from ..._simulation.carrying import Carrying, parse_mount
from ..._simulation.channels import ChannelId
from ..._simulation.entity import Mount
from ..._simulation.placement import place
from ..._simulation.poses import Point, Pose
from ..._simulation.simulation import Simulation
from ..._types import Value
from .channels import Feature
from .entity import ClientEntity, Life
from .timeline import Timeline


class PredictedMount(NamedTuple):
    """A `set_parent` in a step function, and where the sprite and its own load stood before it."""

    tick: int
    mount: Mount | None
    poses: dict[ClientEntity, Pose]


class ClientCarrying(Carrying[ClientEntity], Feature):
    """A simulated sprite has its mount from its exact state. Others have it from here."""

    channels = (ChannelId.MOUNT,)

    def __init__(
        self,
        simulation: Simulation[ClientEntity],
        timeline: Timeline,
        newest_pose: Callable[[ClientEntity], Pose],
    ) -> None:
        super().__init__(simulation.index, simulation.references)
        self.drawn: dict[ClientEntity, Mount] = {}
        # For sprites that are not simulated, and so have no exact state to go back to.
        self.predicted: dict[ClientEntity, list[PredictedMount]] = {}
        # Those that such a call has moved since the last frame.
        self.displaced: set[ClientEntity] = set()
        # Where each was last let go.
        self.dropped_at: dict[ClientEntity, Pose] = {}
        # The angle by which each was drawn turned from its parent, in the last frame.
        self.drawn_turns: dict[ClientEntity, float] = {}
        # The nearest of each one's line that ticks move here.
        self._movers = Tops(simulation.index, lambda e: None if e.simulated else self.parent_of(e))
        self._simulation = simulation
        self._timeline = timeline
        self._newest_pose = newest_pose

    def change_mount(self, entity: ClientEntity, mount: Mount | None) -> None:
        if not self._simulation.ticking:
            raise server_only("Outside a step function or a collision handler, set_parent()")
        if not entity.simulated:
            poses = {e: e.pose for e in (entity, *self.descendants(entity)) if not e.simulated}
            change = PredictedMount(self._simulation.tick, mount, poses)
            self.predicted.setdefault(entity, []).append(change)
            self.displaced.update(poses)
        self.pick_up_or_drop(entity, mount)
        if mount is None:
            self.dropped_at[entity] = entity.pose

    def teleport(self, entity: ClientEntity, position: Point) -> list[ClientEntity]:
        """What is not simulated here is moved by the server's news alone, unless we let it go."""
        if not (entity.simulated or entity.mount or entity in self.predicted):
            return []
        jumped = super().teleport(entity, position)
        if jumped and entity in self.dropped_at:
            self.dropped_at[entity] = entity.pose
        return jumped

    def follow_parent(self, entity: ClientEntity) -> None:
        if entity.simulated and entity.mount and self.parent_of(entity) is None:
            if entity.slot >= 0:  # Its parent is out of view, so only the server can place it.
                place(entity, *self._newest_pose(entity)[:2])
        elif self._movers.of(entity).simulated:
            super().follow_parent(entity)

    def begin_tick(self) -> None:
        """A load that is not simulated still stands as it was drawn, or as the server last said."""
        for entity in self._index.carried:
            if not entity.simulated:
                self.parent_angles[entity] = entity.pose[2] - self.drawn_turns.get(entity, 0.0)
        self.follow_parents()

    def after_move(self, parent: ClientEntity) -> None:
        if self._simulation.ticking:  # Between ticks, sprites are moved only to be drawn.
            super().after_move(parent)

    def take(self, entity: ClientEntity, channel: int, value: Value, snapshot: int | None) -> None:
        mount = parse_mount(value)
        if mount is None and entity not in self.predicted:
            self.dropped_at[entity] = self._newest_pose(entity)
        if snapshot is None:
            self._draw(entity, mount)
        else:
            self._timeline.add_look(snapshot, partial(self._draw, entity, mount))
        entity.channels[channel] = value
        self._fit(entity)

    def role_changed(self, entity: ClientEntity) -> None:
        self._fit(entity)

    def roll_back(self, tick: int) -> None:
        undone = [each for line in self.predicted.values() for each in line if each.tick > tick]
        # Otherwise a replay would look for each where its carrier had put it.
        for change in reversed(sorted(undone, key=lambda each: each.tick)):
            for entity, pose in change.poses.items():
                if entity.present and not entity.simulated:
                    place(entity, *pose)
        self._keep_predictions(lambda made: made <= tick)

    def settle(self, tick: int) -> None:
        self._keep_predictions(lambda made: made > tick)

    def forget(self, entity: ClientEntity) -> None:
        self.drawn.pop(entity, None)
        self.dropped_at.pop(entity, None)

    def _draw(self, entity: ClientEntity, mount: Mount | None) -> None:
        self.drawn.pop(entity, None)
        if mount is not None and entity.life is not Life.GONE:
            self.drawn[entity] = mount

    def _fit(self, entity: ClientEntity) -> None:
        if entity.simulated:
            return
        predicted, official = self.predicted.get(entity), entity.channels.get(ChannelId.MOUNT)
        mount = predicted[-1].mount if predicted else parse_mount(official)
        if mount != entity.mount:
            self.parent_angles[entity] = entity.pose[2]
            self.set_mount(entity, mount)

    def _keep_predictions(self, keeps: Callable[[int], bool]) -> None:
        for entity, changes in list(self.predicted.items()):
            changes[:] = [each for each in changes if keeps(each.tick)]
            if not changes:
                del self.predicted[entity]
            self._fit(entity)
