"""Drawing SpriteLists as the server does.

As with a sprite's look, what a tick here does to a list's shows at once, and gives way to the
server's once the server has caught up.
"""

import math
from itertools import islice
from weakref import WeakKeyDictionary

from ..._errors import Malformed
from ..._simulation.channels import ChannelId
from ..._simulation.list_ids import ListIds
from ..._simulation.list_looks import LIST_LOOKS, ListLook, LookReader, look_of
from ..._types import SpriteList, Value
from .channels import Feature
from .entity import ClientEntity

# The lists that are watched for what a tick does to them. The World's own come first.
_WATCHED = 64
# Snapshots for which a list that the server names may be on its way, and those between searches.
_PATIENCE, _RETRY = 60, 5

# A list, and the name of one of its attributes.
Aspect = tuple[SpriteList, str]


class ClientListLooks(Feature):
    """A look is written only when the server or a tick changes it, so a View may have its own."""

    channels = (ChannelId.LIST_LOOKS,)

    def __init__(self, ids: ListIds) -> None:
        self._ids = ids
        # The holders whose news is not shown in full, each with the snapshots that it has waited.
        self._waiting: dict[ClientEntity, int] = {}
        # For each holder, the lists that its ids have led to.
        self._found: dict[ClientEntity, dict[str, SpriteList]] = {}
        # By attribute: the server's word on each list, and what the list had before there was any.
        self._agreed: WeakKeyDictionary[SpriteList, dict[str, Value]] = WeakKeyDictionary()
        self._built: WeakKeyDictionary[SpriteList, dict[str, Value]] = WeakKeyDictionary()
        self._watched, self._watched_for = LookReader([]), -1
        self._before: list[ListLook] = []
        # What may differ from the server's, by the tick that last changed it here.
        self._unsettled: dict[Aspect, int] = {}
        self._has_news = False
        # The version of the ids when prefabs last ran.
        self._shown_for = -1

    def take(self, entity: ClientEntity, channel: int, value: Value, snapshot: int | None) -> None:
        if type(value) is not dict or not all(map(_is_look, value, value.values())):
            raise Malformed("bad looks for lists")
        entity.channels[channel], self._waiting[entity] = dict(value), 0
        if not self._has_news:
            self._has_news = True
            self._spare_the_views_own()

    @property
    def is_due(self) -> bool:
        return bool(self._waiting)

    def show(self, built_any: bool) -> None:
        """Comes once a snapshot's prefabs have run, since those make and replace lists."""
        if built_any and self._shown_for != self._ids.version:
            for holder in self._found:
                if not holder.has_sprite:  # The World's lists may be any prefab's.
                    self._waiting[holder] = 0 if holder in self._waiting else _PATIENCE
            self._shown_for = self._ids.version
        for holder, waited in list(self._waiting.items()):
            self._waiting[holder] += 1
            if waited % _RETRY == 0 and (self._show_all_of(holder) or waited >= _PATIENCE):
                del self._waiting[holder]

    def forget(self, entity: ClientEntity) -> None:
        self._waiting.pop(entity, None)
        self._found.pop(entity, None)

    def before_tick(self) -> None:
        if self._watched_for != self._ids.version:
            bindings = islice(self._ids.bound_lists(), _WATCHED)
            self._watched = LookReader([each.value for each in bindings])
            self._watched_for = self._ids.version
        self._before = self._watched.read()

    def after_tick(self, tick: int) -> None:
        if (looks := self._watched.read()) == self._before:
            return
        for sprites, before, after in zip(self._watched.lists, self._before, looks, strict=True):
            for name, old, new in zip(LIST_LOOKS, before, after, strict=True):
                if old != new:
                    self._agreed.setdefault(sprites, {}).setdefault(name, old)
                    self._unsettled[sprites, name] = tick

    def roll_back(self, tick: int) -> None:
        for (sprites, name), changed in self._unsettled.items():
            if changed > tick:
                setattr(sprites, name, self._agreed[sprites][name])

    def settle(self, tick: int) -> None:
        for sprites, name in [each for each, changed in self._unsettled.items() if changed <= tick]:
            del self._unsettled[sprites, name]
            setattr(sprites, name, self._agreed[sprites][name])

    def _spare_the_views_own(self) -> None:
        """What `setup` did on both sides is no news, and must not undo what a View did since."""
        for binding in self._ids.bound_lists():
            looks = zip(LIST_LOOKS, binding.first_look, look_of(binding.value), strict=True)
            for name, first, now in looks:
                if first != now:
                    self._agreed.setdefault(binding.value, {}).setdefault(name, first)

    def _show_all_of(self, holder: ClientEntity) -> bool:
        """Whether every list was found."""
        looks: dict[str, ListLook] = holder.channels[ChannelId.LIST_LOOKS]
        found = {n: sprites for n in looks if (sprites := self._ids.find(n)) is not None}
        wanted = dict.fromkeys(self._found.get(holder, {}).values(), (None,) * len(LIST_LOOKS))
        self._found[holder] = found
        for sprites, look in (wanted | {s: looks[n] for n, s in found.items()}).items():
            for name, value in zip(LIST_LOOKS, look, strict=True):
                self._show(sprites, name, value)
        return len(found) == len(looks)

    def _show(self, sprites: SpriteList, name: str, value: Value) -> None:
        """None takes the server's word back, as when a recording seeks."""
        agreed, built = self._agreed.setdefault(sprites, {}), self._built.setdefault(sprites, {})
        if value is None:
            value = built.pop(name, None)
        else:
            built.setdefault(name, agreed.get(name, getattr(sprites, name)))
        if value is not None and value != agreed.get(name):
            agreed[name] = value
            if (sprites, name) not in self._unsettled:
                setattr(sprites, name, value)


def _is_look(list_id: Value, look: Value) -> bool:
    match list_id, look:
        case str(), tuple((bool() | None, None, bool() | None)):
            return True
        case str(), tuple((bool() | None, (float(), float(), float(), float()), bool() | None)):
            return all(map(math.isfinite, look[1]))
    return False
