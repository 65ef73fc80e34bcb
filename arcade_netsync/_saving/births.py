"""What `setup` and each prefab made, by name.

A load runs them again. The names then say which of the new objects stands for which saved one, so
that it can be filled in place, and whatever holds it unseen, such as a handler, has the right one.
A name is the path by which a thing was first reached, or else what it is and where.
"""

import collections
import collections.abc
import inspect
import io
import itertools
import queue
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pymunk

from .._game.appearance import Appearance
from .._game.peer import Peer
from .._game.values import SCALARS
from .._replication.server_entity import ServerEntity
from .._server.tracker import Tracker
from .._simulation.membership import membership_of
from .._simulation.poses import Point
from .._types import Memo, Texture, Value
from .game_code import GameCode
from .kind import ThingKind
from .kinds import Kinds, Sort
from .objects import PeerKind, WorldKind
from .physics import PartKind
from .sprites import MarkerKind, PlainScenery, SpriteKind, SpriteListKind

# Objects that are looked at among a game's globals, which may hold anything.
_MOST_GLOBALS = 20_000

_NO_SCENERY = PlainScenery()

Starts = Iterable[tuple[str, Value]]


@dataclass(eq=False)
class Birth:
    """The things of one run of `setup` or a prefab. They are numbered from `first`."""

    first: int
    root: ServerEntity | None = None
    things: list[Value] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    # By the thing's `id`: its number, and what its kind noted.
    numbers: dict[int, int] = field(default_factory=dict)
    memos: dict[int, Memo] = field(default_factory=dict)
    textures: list[Texture] = field(default_factory=list)
    # What is saved whether or not anything holds it, besides its attached sprites.
    seeds: list[Value] = field(default_factory=list)
    # By `id`: scenery, bodies, shapes and joints that lead to no other thing, and seldom change.
    put_off: dict[int, Value] = field(default_factory=dict)
    scenery: PlainScenery = _NO_SCENERY
    # Whom it was spawned for, and where.
    owner: Peer | None = None
    place: Point | None = None
    # The id of the run that spawned it, or 0, and how many of its prefab that had spawned before.
    spawner: int = 0
    twins: int = 0
    # How to run it again, packed.
    record: bytes = b""

    @property
    def root_entity(self) -> ServerEntity:
        assert self.root is not None
        return self.root


class Births(Tracker):
    """Names things, and knows which birth each is from."""

    def __init__(self, world: object, code: GameCode, kinds: Kinds) -> None:
        self.of: dict[int, Birth] = {}
        self._known: dict[Birth, None] = {}
        # Those of the roots in the match, kept up so that a save need not look at each: all, those
        # with seeds, scenery or needs, their attached sprites and what they put off, by `id`.
        self.living: dict[Birth, None] = {}
        self.living_with_more: dict[Birth, None] = {}
        self.living_sprites: dict[int, Value] = {}
        self.living_put_off: dict[int, Value] = {}
        # Their parts that are not in the match.
        self.lost_parts: dict[ServerEntity, None] = {}
        self.next_number = 0
        # The hashes of the images that a load will have.
        self.images: set[str] = set()
        self._world = world
        self._code = code
        self._kinds = kinds
        # The game's globals and class attributes, which are there before any `setup`.
        self.constants = Birth(0)
        self._walk(self.constants, code.globals(), 0, _MOST_GLOBALS)
        self._close(self.constants)
        for thing in self.constants.things:
            if isinstance(kind := kinds[type(thing)], ThingKind):
                self.constants.memos[id(thing)] = [*kind.plain(thing), *kind.held(thing)]

    def note(self, root: ServerEntity, owner: Peer | None, starts: Starts, begun_at: int) -> Birth:
        """A build has ended that began at this number. It may rename what its own spawns named."""
        assert root.contents is not None
        birth = root.records[Birth] = Birth(self.next_number, root, owner=owner)
        birth.seeds += [owner] if owner else []
        self._walk(birth, [("self", root.sprite), *starts], begun_at)
        sprites = [each.sprite for each in root.memberships()]
        self._walk(birth, _by_place(sprites, birth), begun_at)
        for entity in root.family():
            name = birth.names[birth.numbers[id(entity.sprite)] - birth.first]
            links = (f"{name}.body", entity.body), (f"{name}.engine", entity.engine)
            self._walk(birth, [each for each in links if each[1] is not None], begun_at)
            if (textures := entity.records.get(Appearance)) is not None:
                birth.textures += textures.known
            if entity.traits.is_zone and entity.own_physics is not None:
                self._walk(birth, [("space", entity.own_physics.source)], begun_at)
                birth.seeds.append(entity.own_physics.source)
        lists = ((f"list {place}", each) for place, each in enumerate(root.contents.by_list))
        self._walk(birth, [*lists, *self._parts_by_body(root, birth)], begun_at)
        for part in (*root.contents.parts, *(each.body for each in root.family())):
            kind = self._kinds[type(part)]
            if isinstance(kind, PartKind) and id(part) in birth.numbers and not kind.plain(part):
                birth.put_off[id(part)] = part
        birth.scenery = PlainScenery() if root.contents.scenery else _NO_SCENERY
        for membership in root.contents.scenery:
            sprite, kind = membership.sprite, self._kinds[type(membership.sprite)]
            assert isinstance(kind, SpriteKind)
            if birth.scenery.add(sprite, kind):
                birth.put_off[id(sprite)] = sprite
            else:
                birth.seeds.append(sprite)
        self._close(birth)
        self.add(root)
        return birth

    def add(self, entity: ServerEntity) -> None:
        self.lost_parts.pop(entity, None)
        if (birth := entity.records.get(Birth)) is None or not entity.present:
            return
        self.living[birth] = None
        if birth.seeds or birth.scenery or entity.needs:
            self.living_with_more[birth] = None
        self.living_sprites.update((id(each.sprite), each.sprite) for each in entity.family())
        self.living_put_off.update(birth.put_off)
        self.lost_parts.update((part, None) for part in entity.parts if not part.present)

    def remove(self, entity: ServerEntity) -> None:
        if entity.root is not None and entity.root.records.get(Birth) in self.living:
            self.lost_parts[entity] = None
        if (birth := entity.records.get(Birth)) not in self.living:
            return
        del self.living[birth]
        self.living_with_more.pop(birth, None)
        for each in entity.family():
            del self.living_sprites[id(each.sprite)]
            self.lost_parts.pop(each, None)
        for address in birth.put_off:
            self.living_put_off.pop(address, None)

    def new_number(self) -> int:
        self.next_number += 1
        return self.next_number - 1

    def keep_only(self, needed: dict[Birth, None]) -> None:
        """The others are of dead sprites that nothing holds any more."""
        for birth in self._known.keys() - needed.keys() - {self.constants}:
            del self._known[birth]
            for address in birth.numbers:
                if self.of.get(address) is birth:
                    del self.of[address]
        for birth in needed.keys() - self._known.keys():
            self._remember(birth)

    def _remember(self, birth: Birth) -> None:
        self._known[birth] = None
        self.of.update(dict.fromkeys(birth.numbers, birth))

    def _close(self, birth: Birth) -> None:
        self.next_number += len(birth.things) + 1  # So no thing that is born later has 0.
        self.images.update(each.image_data.hash for each in birth.textures)
        self._remember(birth)

    def _walk(self, birth: Birth, starts: Starts, begun_at: int, most: int | None = None) -> None:
        waiting = collections.deque(starts)
        for _ in itertools.count() if most is None else range(most):
            if not waiting:
                return
            path, thing = waiting.popleft()
            kind = self._kinds[type(thing)]
            members: Iterable[tuple[str, Value]] = ()
            if kind is Sort.TEXTURE:
                birth.textures.append(thing)
            elif kind is Sort.BUNDLE and isinstance(thing, tuple):
                members = ((f"[{place}]", item) for place, item in enumerate(thing))
            elif self._is_for(birth, thing, kind, begun_at):
                members = self._add(birth, path, thing, kind)
            waiting += ((path + step, each) for step, each in members if type(each) not in SCALARS)

    def _is_for(self, birth: Birth, thing: Value, kind: ThingKind | Sort, begun_at: int) -> bool:
        earlier = self.of.get(id(thing))
        is_value = isinstance(kind, Sort) and kind not in (Sort.OPAQUE, Sort.METHOD)
        if is_value or id(thing) in birth.numbers:
            return False
        if isinstance(kind, WorldKind):
            return thing is self._world and birth.root is not None and birth.root.holder is thing
        if birth.root is None:
            return not isinstance(kind, SpriteKind | SpriteListKind | PartKind | PeerKind)
        membership = membership_of(thing) if isinstance(kind, SpriteKind | MarkerKind) else None
        if membership is not None:
            return membership.maker is birth.root
        is_older = earlier is not None and (earlier.root is None or earlier.first < begun_at)
        return not (is_older or isinstance(kind, PeerKind))

    def _add(self, birth: Birth, path: str, thing: Value, kind: ThingKind | Sort) -> Starts:
        """Returns what it holds."""
        is_sorted = isinstance(kind, SpriteKind | MarkerKind | PartKind) and path != "self"
        birth.numbers[id(thing)] = birth.first + len(birth.things)
        birth.things.append(thing)
        birth.names.append(f"{type(thing).__name__}|{path}" if is_sorted else path)
        self._code.used[type(thing)] = None
        if not isinstance(kind, ThingKind):
            birth.memos[id(thing)] = contents_of(thing)
            return self._members_of_opaque(thing)
        birth.memos[id(thing)] = kind.at_birth(thing)
        if isinstance(kind, SpriteKind):
            birth.textures += thing.texture, *getattr(thing, "textures", ())
        elif isinstance(kind, SpriteListKind | WorldKind):
            birth.seeds.append(thing)
        return kind.members(thing)

    def _members_of_opaque(self, thing: Value) -> Starts:
        """Those of a class, a Tiled map or an animation, which the game may take out and keep."""
        found: dict[Any, Value] = {}
        if inspect.isclass(thing) and self._code.owns(thing):
            found = {name: each for name, each in vars(thing).items() if name[:2] != "__"}
        elif type(thing).__name__ == "TileMap":
            found = {**thing.sprite_lists, "objects": thing.object_lists}
        elif type(thing).__name__ == "TextureAnimation":
            found = {place: frame.texture for place, frame in enumerate(thing.keyframes)}
        return [(f".{name}", each) for name, each in found.items()]

    def _parts_by_body(self, root: ServerEntity, birth: Birth) -> Iterator[tuple[str, Value]]:
        """Bodies, shapes and joints that no attribute holds."""
        assert root.contents is not None
        counts, names = collections.Counter[str](), dict[int, str]()
        for part in (*root.contents.parts, *(s for each in root.parts for s in each.shapes)):
            body = getattr(part, "body", None)
            if isinstance(part, pymunk.Body):
                where = "{:g},{:g}".format(*part.position)
            elif id(body) in birth.numbers:
                where = birth.names[birth.numbers[id(body)] - birth.first]
            else:
                where = names.get(id(body), "")
            stem = f"{type(part).__name__} of {where}"
            counts[stem] += 1
            names[id(part)] = f"{stem} {counts[stem]}"
            yield names[id(part)], part


def contents_of(thing: Value) -> Memo:
    """Enough of an opaque thing to tell that it has changed. For most there is no telling."""
    if inspect.isgenerator(thing):
        return inspect.getgeneratorstate(thing) == inspect.GEN_CREATED or object()
    if isinstance(thing, collections.abc.Iterator) and not isinstance(thing, io.IOBase):
        return object()
    if isinstance(thing, queue.Queue):
        return list(map(id, thing.queue))
    if isinstance(thing, collections.abc.MutableMapping):
        return len(thing), repr([each for each in thing.values() if type(each) in SCALARS])
    if isinstance(thing, collections.abc.MutableSequence | collections.abc.MutableSet):
        return len(thing), repr([each for each in thing if type(each) in SCALARS])
    return None


def _by_place(sprites: list[Value], birth: Birth) -> Iterator[tuple[str, Value]]:
    counts = collections.Counter[str]()
    for sprite in sprites:
        if id(sprite) not in birth.numbers:
            place = "@{:g},{:g}".format(*sprite.position)
            counts[place] += 1
            yield place if counts[place] == 1 else f"{place}#{counts[place]}", sprite
