"""What the server says of lists and scenes. It waits for the prefabs that make them."""

from functools import partial

from ..._errors import Malformed
from ..._game.values import copy_of
from ..._simulation.channels import ChannelId
from ..._types import Value
from .channels import Feature
from .entity import ClientEntity, Life
from .list_looks import ClientListLooks
from .lists import ClientLists
from .timeline import Change, Timeline


class ListNews(Feature):
    """Gathers it until `changes` is asked for."""

    channels = ChannelId.LISTS, ChannelId.SCENERY, ChannelId.SCENES

    def __init__(self, lists: ClientLists, looks: ClientListLooks, timeline: Timeline) -> None:
        self._lists = lists
        self._looks = looks
        self._timeline = timeline
        self._placements: dict[ClientEntity, int | None] = {}
        self._scenery: dict[ClientEntity, Value] = {}
        self._scenes: Value = None
        self._scenes_changed = False

    def take(self, entity: ClientEntity, channel: int, value: Value, snapshot: int | None) -> None:
        if channel == ChannelId.LISTS:
            self._placements[entity] = snapshot
        elif channel == ChannelId.SCENES:
            self._scenes, self._scenes_changed = value, True
        elif entity.contents is None:
            raise Malformed("scenery for a part")
        else:
            self._scenery.setdefault(entity, entity.channels.get(channel, {}))
            value = copy_of(value)
        entity.channels[channel] = value

    def roll_back(self, tick: int) -> None:
        self._lists.roll_back(tick)

    def settle(self, tick: int) -> None:
        self._lists.settle(tick)

    def forget(self, entity: ClientEntity) -> None:
        self._placements.pop(entity, None)
        if entity.life is Life.GONE:
            self._scenery.pop(entity, None)

    def arrange_scenes(self) -> None:
        if self._scenes is not None:
            self._lists.arrange_scenes(copy_of(self._scenes))
        self._scenes_changed = False

    def changes(self, built_any: bool) -> list[Change]:
        """What makes the lists as the server has said. Each may turn out to be malformed."""
        has_news = self._scenes_changed or self._scenery or self._placements
        if not (built_any or has_news or self._looks.is_due):
            return []
        lists = self._lists
        changes: list[Change] = [lists.begin_batch, self.arrange_scenes]
        changes.append(partial(self._looks.show, built_any))
        for root, old in self._scenery.items():
            changes.append(
                partial(lists.place_scenery, root, old, root.channels[ChannelId.SCENERY])
            )
        prompt = []
        for entity, index in self._placements.items():
            changes.append(
                partial(lists.place, entity.membership, entity.channels[ChannelId.LISTS])
            )
            if index is None or not entity.is_interpolated:
                prompt.append(entity.membership)
            else:
                self._timeline.add_fact(index, partial(lists.conform, [entity.membership]))
        self._scenery, self._placements = {}, {}
        return [*changes, partial(lists.conform, prompt)]
