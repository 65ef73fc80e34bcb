"""Telling clients how the rules have hidden, tinted or faded SpriteLists and a Scene's layers."""

from itertools import compress
from operator import ne

from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._simulation.channels import ChannelId
from .._simulation.list_ids import Binding, ListIds
from .._simulation.list_looks import PLAIN_LOOK, ListLook, look_of
from .._types import SpriteList, Value
from .tracker import Tracker

_UNSENT = (None,) * len(PLAIN_LOOK)


class ListLookTracker(Tracker):
    """A look goes with whatever holds its list: the World, or a sprite.

    What has always been as Arcade made it is not sent, so a View is free to change that.
    """

    def __init__(self, table: Table, ids: ListIds) -> None:
        self._table = table
        self._ids = ids
        self._version = -1
        # Each list that has an id, and its look at the last snapshot.
        self._bindings: list[Binding] = []
        self._lists: list[SpriteList] = []
        self._seen: list[ListLook | None] = []
        # Who has each look in its channel, by the list's id.
        self._holders: dict[str, ServerEntity] = {}

    def capture(self, world_entity: ServerEntity) -> None:
        if self._version != self._ids.version:
            self._follow_ids()
        looks: list[ListLook | None] = list(map(look_of, self._lists))
        if looks != self._seen:
            for binding in compress(self._bindings, map(ne, looks, self._seen)):
                self._send(binding, world_entity)
            self._seen = looks

    def _follow_ids(self) -> None:
        seen = dict(zip(self._bindings, self._seen, strict=True))
        self._version, self._bindings = self._ids.version, list(self._ids.bound_lists())
        self._lists = [each.value for each in self._bindings]
        self._seen = list(map(seen.get, self._bindings))
        for list_id in self._holders.keys() - {each.id for each in self._bindings}:
            holder = self._holders.pop(list_id)
            looks = holder.channels[ChannelId.LIST_LOOKS]
            del looks[list_id]
            self._table.set_channel(holder, ChannelId.LIST_LOOKS, looks)

    def _send(self, binding: Binding, world_entity: ServerEntity) -> None:
        assert binding.id is not None
        holder = binding.holder if isinstance(binding.holder, ServerEntity) else world_entity
        looks = holder.channels.get(ChannelId.LIST_LOOKS, {})
        before = looks.get(binding.id, _UNSENT)
        values = zip(look_of(binding.value), binding.first_look, PLAIN_LOOK, before, strict=True)
        look = tuple(
            None if now == first == plain and sent is None else _sendable(now)
            for now, first, plain, sent in values
        )
        if look != before:
            looks[binding.id], self._holders[binding.id] = look, holder
            self._table.set_channel(holder, ChannelId.LIST_LOOKS, looks)


def _sendable(value: Value) -> Value:
    return tuple(map(float, value)) if isinstance(value, tuple) else bool(value)
