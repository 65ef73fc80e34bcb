"""What a save holds of each run of `setup` or of a prefab, so that a load can repeat it."""

from types import NoneType
from typing import NamedTuple

from .._errors import Malformed
from .._game.rules import Rules
from .._physics.approximate import require_sane
from .._replication.server_entity import Need
from .._simulation.entity import PEER_SOURCE, WORLD_ID
from .._types import Raw
from .._wire.packing import pack, shaped, within
from .births import Birth

# Ids leave room above them for keys, and a list's ranks for fractions.
LARGEST_ID = 1 << 36
_LARGEST_KEY = 1 << 42
# In place of a prefab's name.
SETUP, PEER = "setup()", "peer()"


class SavedOrder(NamedTuple):
    """One record."""

    id: int
    key: int
    seed: int
    prefab: str
    # As they travel to clients.
    arguments: list[Raw]
    # The id of the peer that it was spawned for, or 0.
    owner: int
    place: list[float] | None
    # The id of the run that spawned it, or 0, and how many of its prefab that had spawned before.
    spawner: int
    twins: int
    # The ids of its parts. And for the root and each part, its key and its sprite's number.
    part_ids: list[int]
    sprites: list[int]
    # For each sprite among the arguments: its key, its pose then, and its fields by name.
    needs: list[Raw]
    # The number of its first thing, and the name of each.
    first: int
    names: list[str]

    @classmethod
    def parse(cls, raw: Raw, last_id: int) -> "SavedOrder":
        head = int, int, int, str, list, int, (list, NoneType)
        order = cls(*shaped(raw, *head, int, int, list, list, list, int, list))
        for number in (order.id, *order.part_ids):
            within(number, WORLD_ID, last_id)
        within(order.key, WORLD_ID, _LARGEST_KEY)
        within(order.seed, WORLD_ID, _LARGEST_KEY)
        if order.place is not None:
            require_sane(shaped(order.place, float, float))
        is_setup = order.prefab == SETUP
        if is_setup != (order.id == WORLD_ID) or is_setup != (order.key == WORLD_ID):
            raise Malformed("another World")
        return order


def prefab_name(source: int, rules: Rules) -> str:
    return PEER if source == PEER_SOURCE else rules.prefabs[source - 1].name


def packed_order(birth: Birth, rules: Rules) -> bytes:
    root = birth.root_entity
    order = SavedOrder(
        root.id,
        root.key,
        root.seed or root.key,
        SETUP if root.id == WORLD_ID else prefab_name(root.source, rules),
        root.arguments,
        birth.owner.id if birth.owner else 0,
        birth.place and list(birth.place),
        birth.spawner,
        birth.twins,
        [part.id for part in root.parts],
        [n for each in root.family() for n in (each.key, birth.numbers[id(each.sprite)])],
        [_described(need) for need in root.needs if isinstance(need, Need)],
        birth.first,
        birth.names,
    )
    return pack(["order", *order])


def _described(need: Need) -> list[Raw]:
    names, fields = need.entity.layout.names, list(need.values)
    fields[::2] = [names[number] for number in fields[::2]]
    return [need.entity.key, need.pose, fields]
