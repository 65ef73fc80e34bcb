"""Warning of a look that the rules have changed, on a sprite whose look does not travel."""

import logging
from collections import deque
from operator import attrgetter

from .._game.changes import is_unchanged
from .._replication.server_entity import ServerEntity
from .._simulation.membership import Membership
from .._types import Value
from .tracker import Tracker
from .turns import Turns

log = logging.getLogger("arcade_netsync")

# Sprites that are looked at in each snapshot: all, if they are this few, and some that are new.
_FEW, _NEW = 16, 4
# Of more, so many get their turn in every so many snapshots. A prime keeps in step with few blinks.
_IN_TURN, _EVERY = 48, 7

_WORDS = "texture", "colour or alpha", "scale or size", "visibility", "depth", "hit box"
_read = attrgetter("texture", "color", "scale", "visible", "depth", "hit_box.points")


class LookInspector(Tracker):
    """Covers scenery, and attached sprites with no `Appearance`. It warns once for each prefab."""

    def __init__(self) -> None:
        # Each sprite's look as its prefab left it.
        self._built: dict[Membership, tuple[Value, ...]] = {}
        self._turns = Turns[Membership]()
        self._new: deque[Membership] = deque(maxlen=_NEW)
        self._snapshots = 0
        self._warned: set[tuple[str, bool]] = set()

    def add(self, entity: ServerEntity) -> None:
        for membership in entity.contents.scenery if entity.contents else ():
            self._watch(membership)
        if entity.has_sprite and not _may_be_dressed_on_clients(entity):
            self._watch(entity.membership)
            self._new.append(entity.membership)

    def remove(self, entity: ServerEntity) -> None:
        for membership in entity.contents.scenery if entity.contents else ():
            self._unwatch(membership)
        if entity.has_sprite:
            self._unwatch(entity.membership)

    def capture(self, world_entity: ServerEntity) -> None:
        due = list(self._new)
        self._new.clear()
        self._snapshots += 1
        if len(self._built) <= _FEW:
            due = list(self._built)
        elif self._snapshots % _EVERY == 0:
            due += self._turns.take(_IN_TURN)
        for membership in due:
            if (built := self._built.get(membership)) is None:
                continue
            if not is_unchanged(built, look := _read(membership.sprite)):
                self._unwatch(membership)
                self._warn(membership, built, look)

    def _watch(self, membership: Membership) -> None:
        self._built[membership] = _read(membership.sprite)
        self._turns.add(membership)

    def _unwatch(self, membership: Membership) -> None:
        self._built.pop(membership, None)
        self._turns.remove(membership)

    def _warn(self, membership: Membership, built: Value, look: Value) -> None:
        entity, maker = membership.entity, membership.maker
        if (kind := (maker.label, entity is None)) in self._warned:
            return
        self._warned.add(kind)
        pairs = zip(_WORDS, built, look, strict=True)
        log.warning(
            "The server has changed the %s of %s, which no client is told of. Attach it with "
            "net.Appearance().",
            " and the ".join(word for word, old, new in pairs if not is_unchanged(old, new)),
            entity.label if entity else f"an unattached sprite of {maker.label}",
        )


def _may_be_dressed_on_clients(entity: ServerEntity) -> bool:
    """By the library, by a step function, by a component, or by a field that is a property."""
    traits, cls = entity.traits, type(entity.sprite)
    if traits.has_appearance or entity.custom is not None or (traits.everyone and entity.step):
        return True
    return any(isinstance(getattr(cls, name, None), property) for name in entity.layout.names)
