"""Telling a client how to build the sprites that a prefab took as arguments, where it lacks them.

Such a sprite may have died or be out of view. The client builds a hidden *stand-in* from this.
"""

from collections.abc import Callable, Iterator

from .._game.peer import Peer
from .._limits import MAX_STAND_IN_DEPTH, MAX_VALUE_BYTES
from .._simulation.entity import PEER_SOURCE, WORLD_ID
from .._types import Raw
from .._wire.packing import pack
from .server_entity import Need, ServerEntity


def describe_arguments(root: ServerEntity, may_know: Callable[[ServerEntity], bool]) -> list[Raw]:
    """Each is `[0, id, name]` for a peer, `[key]` for a sprite that a rule hides, or else
    `[source, key, root's id, root's key, origin, owner, pose, fields]`, and its zone's key if any.
    """
    described: list[Raw] = []
    size = 0
    for need, depth in _needs_of(root):
        entry: list[Raw]
        if isinstance(need, Peer):
            entry = [PEER_SOURCE, need.id, need.name]
        elif depth and size > MAX_VALUE_BYTES:
            break
        elif may_know(need.entity):
            maker = need.entity.root or need.entity
            owner = maker.owner.id if maker.owner else 0
            names = maker.source, need.entity.key, maker.id, maker.key
            entry = [*names, maker.origin, owner, need.pose, need.values]
            entry += [maker.zone.key] if maker.zone else []
        else:
            entry = [need.entity.key]
        described.append(entry)
        size += len(pack(entry))
    return described


def dependants_of(root: ServerEntity) -> Iterator[ServerEntity]:
    """The living roots whose description of their arguments changes now that this one has died."""
    generation, seen = [root], {root}
    for _ in range(MAX_STAND_IN_DEPTH):
        needing = (each for one in generation for each in one.needed_by or ())
        generation = [each for each in dict.fromkeys(needing) if each not in seen]
        seen.update(generation)
        yield from (each for each in generation if each.present)
        generation = [each for each in generation if _may_be_missing(each)]


def forget_distant_ancestors(root: ServerEntity) -> None:
    """Or a trail in which each piece is made from the last would keep them all in memory."""
    generation = {root: None}
    for _ in range(MAX_STAND_IN_DEPTH):
        makers = (maker for each in generation for maker in _makers(each))
        generation = {maker: None for maker in makers if not maker.present}
    for each in generation:
        each.needs = []


def _makers(root: ServerEntity) -> list[ServerEntity]:
    return [need.entity.root or need.entity for need in root.needs if isinstance(need, Need)]


def _may_be_missing(root: ServerEntity) -> bool:
    can_hide = root.interests or root.mount or root.zone
    return root.id != WORLD_ID and bool(not root.present or can_hide)


def _needs_of(root: ServerEntity) -> Iterator[tuple[Need | Peer, int]]:
    """Its arguments that a client may lack, then theirs, and so on."""
    generation, seen = [root], set[object]()
    for depth in range(MAX_STAND_IN_DEPTH):
        needs, generation = [need for each in generation for need in each.needs], []
        for need in needs:
            subject = need if isinstance(need, Peer) else need.entity
            if subject in seen:
                continue
            seen.add(subject)
            if isinstance(need, Peer):
                yield need, depth
            elif _may_be_missing(maker := need.entity.root or need.entity):
                generation.append(maker)
                yield need, depth
