"""Drawing a carried sprite on its parent, whichever time each of the two is on."""

from typing import NamedTuple

from ..._simulation.ancestry import parents_first
from ..._simulation.entity import Mount
from ..._simulation.poses import Pose, gap, offset_from
from ..world.entity import ClientEntity
from ..world.simulation import ClientSimulation
from .interpolator import Interpolator
from .smoothing import Smoother

# The sprites that are drawn as carried, each with its parent.
Mounts = dict[ClientEntity, tuple[ClientEntity, Mount]]


class Loads(NamedTuple):
    """What is carried in a frame, and what has been."""

    mounts: Mounts
    # Those that stay where they were let go, until their own poses have caught up.
    held: dict[ClientEntity, Pose]
    # Those that have just stopped being carried or held, each with the parent that it had.
    released: dict[ClientEntity, ClientEntity | None]


class CarriedSprites:
    """A parent's time decides when its load is picked up and let go on screen."""

    def __init__(
        self, simulation: ClientSimulation, interpolator: Interpolator, smoother: Smoother
    ) -> None:
        # Of the last frame.
        self.loads = Loads({}, {}, {})
        self._index = simulation.index
        self._carrying = simulation.carrying
        self._least_turn = 1.5 * simulation.replica.ring.scale[2]
        self._interpolator = interpolator
        self._smoother = smoother

    @property
    def is_busy(self) -> bool:
        """Whether anything is carried, or has lately been."""
        return bool(self._index.loads or self._carrying.drawn or any(self.loads))

    def find_loads(self) -> Loads:
        before, drawn = self.loads, self._carrying.drawn
        self._carrying.drawn_turns.clear()
        self.loads = loads = Loads({}, {}, {})
        for entity in {*self._index.carried, *drawn, *before.mounts, *before.held}:
            if not entity.present:
                continue
            mount = entity.mount if self._is_prompt(entity) else drawn.get(entity)
            parent = self._index.by_key.get(mount.parent) if mount else None
            if mount is not None and parent is not None and parent.present:
                loads.mounts[entity] = parent, mount
                continue
            if (pose := self._resting_place(entity, mount)) is not None:
                loads.held[entity] = pose
            if entity in before.mounts:
                loads.released[entity] = before.mounts[entity][0]
            elif entity in before.held and pose is None:
                loads.released[entity] = None
        return loads

    def poses(self) -> dict[ClientEntity, Pose]:
        """Comes last, when every other sprite stands where it is drawn."""
        mounts, poses = self.loads.mounts, dict[ClientEntity, Pose]()
        carried_parents = {e: parent for e, (parent, _) in mounts.items() if parent in mounts}
        for last in mounts:
            for entity in parents_first(last, carried_parents.get, poses):
                parent, mount = mounts[entity]
                pose = poses.get(parent) or parent.pose
                turned = self._carrying.drawn_turns[entity] = self._turned(entity, parent)
                poses[entity] = *offset_from(pose, mount.x, mount.y), pose[2] + turned
        return poses

    def _is_prompt(self, entity: ClientEntity) -> bool:
        """Whether it is picked up and let go on this client's time, and not on that of the past."""
        by_key = self._index.by_key
        if entity in self._carrying.predicted or (
            entity.simulated and entity.predictor is not None
        ):
            return True
        mounts = entity.mount, self._carrying.drawn.get(entity)
        parents = (by_key.get(each.parent) for each in mounts if each)
        tops = map(self._carrying.tops.of, filter(None, parents))
        return any(not top.is_interpolated for top in tops)

    def _resting_place(self, entity: ClientEntity, mount: Mount | None) -> Pose | None:
        """For one that is not drawn as carried, while its own poses still say otherwise."""
        if entity.slot < 0:
            return None
        if entity.simulated:  # Its parent is out of view, or has it only in the future.
            return self._interpolator.past_pose(entity) if entity.mount else None
        was_ours = entity in self._carrying.predicted or (
            entity in self._carrying.drawn and entity.drawing
        )
        return self._carrying.dropped_at.get(entity) if mount is None and was_ours else None

    def _turned(self, entity: ClientEntity, parent: ClientEntity) -> float:
        """The angle that the game has turned it by, from its parent's."""
        track = self._smoother.tracks.get(entity)
        if entity.simulated and entity.mount is not None and track is not None:
            return track.current[2] - self._carrying.parent_angles.get(entity, 0.0)
        if (
            entity not in self._carrying.drawn
            or entity in self._carrying.predicted
            or min(entity.slot, parent.slot) < 0
        ):
            return 0.0
        turned = gap(self._interpolator.past_pose(parent), self._interpolator.past_pose(entity))[2]
        return turned if abs(turned) > self._least_turn else 0.0
