"""Acting on the library's own fields, as they arrive."""

from functools import partial
from typing import Any

from ..._errors import Malformed
from ..._game.peer import Peer
from ..._game.values import copy_of
from ..._physics.approximate import require_sane
from ..._physics.chipmunk import handlers_muted
from ..._physics.joints import SPACE_MEASURES, measure_names, set_measures
from ..._replication.replica import Replica
from ..._simulation.channels import LOOKS, Channel
from ..._simulation.pause import Pause
from ..._simulation.state import parse_mount
from ..._wire.packing import shaped
from ..world.entity import ClientEntity, Life
from ..world.looks import checked_look, show_look
from ..world.simulation import ClientSimulation
from .timeline import Change, Timeline


class Channels:
    """What concerns lists waits for `apply_lists`, which comes after the prefabs that make them."""

    def __init__(self, simulation: ClientSimulation, replica: Replica, timeline: Timeline) -> None:
        # The snapshot whose news is being applied, or None if it is to show at once.
        self.index: int | None = None
        # Whether the prediction rests on something that has changed, and whether that is a pause.
        self.must_replay = self.pause_changed = False
        # The sprites that are carried at the time of interpolated ones.
        self.drawn_carried: dict[ClientEntity, None] = {}
        self._simulation = simulation
        self._replica = replica
        self._timeline = timeline
        self._with_joints: dict[ClientEntity, None] = {}
        self._placements: dict[ClientEntity, int | None] = {}
        self._scenery: dict[ClientEntity, Any] = {}
        self._scenes_changed = False
        simulation.fields.on_channel = self.take

    def take(self, entity: ClientEntity, channel: int, value: Any) -> None:
        if channel in LOOKS:
            self._take_look(entity, channel, checked_look(entity, channel, value))
            return
        match channel:
            case Channel.LISTS:
                self._placements[entity] = self.index
            case Channel.SCENERY if entity.contents is not None:
                self._scenery.setdefault(entity, entity.channels.get(channel, {}))
                value = copy_of(value)
            case Channel.SCENES:
                self._scenes_changed = True
            case Channel.JOINTS if entity.contents is not None:
                self._take_joints(entity, value)
            case Channel.SPACE if entity is self._simulation.root:
                self._set_space(value)
                self.must_replay = True
            case Channel.ASLEEP:
                require_sane(() if value is None else _unpacked(value, float, float, float))
            case Channel.MOUNT:
                self._take_mount(entity, value)
            case Channel.PLAYER if Peer in entity.records and type(value) is int:
                self._simulation.chosen_players[entity.records[Peer].id] = value
            case Channel.SHOT if type(value) is bool:
                entity.is_shot = value
                for member in entity.family():
                    self._simulation.index.update(member)
            case Channel.PAUSE:
                self._simulation.pause = Pause(*_unpacked(value, bool, int, int))
                self.must_replay = self.pause_changed = True
            case _:
                raise Malformed("an unknown channel")
        entity.channels[channel] = value
        if channel == Channel.ASLEEP:
            self._simulation.fit_body(entity)
        elif channel == Channel.MOUNT:
            self._simulation.fit_mount(entity)

    def forget(self, entity: ClientEntity) -> None:
        for collection in (self._with_joints, self._placements, self.drawn_carried):
            collection.pop(entity, None)
        if entity.life is Life.GONE:
            self._scenery.pop(entity, None)

    def arrange_scenes(self) -> None:
        if (scenes := self._simulation.root.channels.get(Channel.SCENES)) is not None:
            self._simulation.lists.arrange_scenes(copy_of(scenes))
        self._scenes_changed = False

    def list_changes(self, built_any: bool) -> list[Change]:
        """What makes the lists as the server has said. Each may turn out to be malformed."""
        if not (built_any or self._scenes_changed or self._scenery or self._placements):
            return []
        lists = self._simulation.lists
        changes: list[Change] = [lists.begin_batch, self.arrange_scenes]
        for root, old in self._scenery.items():
            changes.append(partial(lists.place_scenery, root, old, root.channels[Channel.SCENERY]))
        prompt = []
        for entity, index in self._placements.items():
            changes.append(partial(lists.place, entity.membership, entity.channels[Channel.LISTS]))
            if index is None or not entity.is_interpolated:
                prompt.append(entity.membership)
            else:
                self._timeline.add_fact(index, partial(lists.conform, [entity.membership]))
        self._scenery, self._placements = {}, {}
        return [*changes, partial(lists.conform, prompt)]

    def reset_physics(self) -> None:
        """Before a replay: take back what ticks here have done to gravity and to joints."""
        if (space := self._simulation.root.channels.get(Channel.SPACE)) is not None:
            self._set_space(space)
        for root in self._with_joints:
            self._set_joints(root, root.channels[Channel.JOINTS])

    def _take_look(self, entity: ClientEntity, channel: int, value: Any) -> None:
        entity.channels[channel] = value
        if entity.simulated:
            self._simulation.looks.on_news(entity, channel)
        if self.index is None or not (entity.simulated or entity.is_interpolated):
            if not entity.simulated or not entity.synced:
                self._show_look(entity, channel, value)
        elif not entity.simulated:
            self._timeline.add_look(
                self.index, partial(self._show_unless_simulated, entity, channel, value)
            )

    def _show_unless_simulated(self, entity: ClientEntity, channel: int, value: Any) -> None:
        if not entity.simulated:
            self._show_look(entity, channel, value)

    def _show_look(self, entity: ClientEntity, channel: int, value: Any) -> None:
        show_look(entity, channel, value)
        if channel == Channel.SCALE and self._simulation.sights is not None:
            self._simulation.sights.rescalings += 1

    def _take_mount(self, entity: ClientEntity, value: Any) -> None:
        mount = parse_mount(value)
        if mount is None and not entity.predicted_mounts:
            entity.dropped_at = self._replica.newest_pose(entity.slot)

        def draw() -> None:
            if entity.id:
                entity.drawn_mount = mount
                self.drawn_carried[entity] = None
                if mount is None:
                    del self.drawn_carried[entity]

        if self.index is None:
            draw()
        else:
            self._timeline.add_look(self.index, draw)

    def _take_joints(self, root: ClientEntity, measures: Any) -> None:
        assert root.contents is not None
        if type(measures) is not list:
            raise Malformed("bad joints")
        if len(measures) != len(root.contents.joints):
            # Its prefab had to do without an argument that this client may not see.
            self._with_joints.pop(root, None)
            return
        self._set_joints(root, measures)
        self._with_joints[root] = None
        self.must_replay = True

    def _set_joints(self, root: ClientEntity, measures: list[Any]) -> None:
        physics = self._simulation.physics
        if physics is None or root.contents is None:
            return
        joints = root.contents.joints
        in_use = physics.in_use(joints)
        for joint, wanted in zip(joints, measures, strict=True):
            if wanted is not None:
                set_measures(joint, measure_names(joint), wanted)
            if root.present and (joint in in_use) != (wanted is not None):
                with handlers_muted(physics.space):
                    physics.withdraw([joint]) if wanted is None else physics.restore([joint])

    def _set_space(self, measures: Any) -> None:
        if (physics := self._simulation.find_physics()) is not None:
            set_measures(physics.space, SPACE_MEASURES, measures)


def _unpacked(value: Any, *kinds: type) -> list[Any]:
    return shaped(list(value) if type(value) is tuple else None, *kinds)
