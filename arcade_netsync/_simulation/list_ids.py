"""The ids by which peers tell each other of SpriteLists and Scenes.

A list's id is the paths that lead to it when it is first found, joined by bars, as in
`coins|scene['Coins']`. It keeps that id while any of those paths leads to it. Then it is found
anew, so lists that are swapped or replaced take over the ids of their places.

An id from the wire is only compared with the paths that are found here; it is never followed.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

from .._types import Scene, SpriteList
from . import graph
from .entity import Entity
from .graph import Found, Kind
from .index import EntityIndex
from .list_looks import PLAIN_LOOK, ListLook, look_of

# Lists that one check looks at, for still being where they were found.
_CHECKED = 64
# The most paths in one id.
_PATHS = 4


@dataclass(eq=False)
class Binding:
    """One list's or Scene's id. A list that loses its id gets a new Binding."""

    id: str | None = None
    ways: list[Found] = field(default_factory=list)
    # The sprite that the ways start from, or None for the World.
    holder: Entity | None = None
    # How it was drawn when it got its id, which as a rule is as its prefab left it.
    first_look: ListLook = PLAIN_LOOK
    # Whether every sprite has been searched for it.
    searched: bool = False
    # On the server: how many of its sprites clients know of, and whether the rest were warned of.
    ranked: int = 0
    warned: bool = False

    @property
    def value(self) -> Any:
        return self.ways[0].value

    def holds(self) -> bool:
        return any(map(Found.still_leads_there, self.ways))


class ListIds:
    """Binds ids to the lists and Scenes that one World and its attached sprites hold."""

    def __init__(
        self,
        world: object,
        index: EntityIndex[Any],
        on_lost: Callable[[SpriteList], None] | None = None,
    ) -> None:
        self.scenes: list[Binding] = []
        # Goes up whenever an id is bound or released.
        self.version = 0
        self._world = world
        self._index = index
        self._on_lost = on_lost
        self._bindings: WeakKeyDictionary[SpriteList | Scene, Binding] = WeakKeyDictionary()
        self._by_id: dict[str, Binding] = {}
        self._turns: deque[Binding] = deque()
        # Each path from the World, as of the last search.
        self._paths: dict[str, list[Found]] = {}
        self._is_set_up = self._must_search = False
        # Whether the World has been searched since the last check. Once is all that prefabs get.
        self._searched = False

    def of(self, value: SpriteList | Scene) -> Binding:
        """A list that is new here has no id until the next check."""
        binding = self._bindings.get(value)
        if binding is None:
            binding = self._bindings[value] = Binding()
            self._must_search = True
        return binding

    def id_of(self, value: SpriteList) -> str | None:
        """Unlike `of`, it takes any of an engine's walls, and starts no search."""
        return self._bindings[value].id if value in self._bindings else None

    def bind(self, root: Entity) -> None:
        """`setup` or a prefab has just ended."""
        assert root.contents is not None
        lists, is_setup = root.contents.by_list, root.holder is self._world
        if is_setup:
            self._is_set_up = True
            self._search_world()
            self._search_sprites(e for e in self._index.by_key.values() if e.traits.is_zone)
        # What `setup` spawns must not name the World's lists, which may get more names yet.
        if is_setup or (self._is_set_up and any(each not in self._bindings for each in lists)):
            self._search_sprites(root.family())
            for sprites in lists:
                self.of(sprites)
            if self._must_search and not self._searched:
                self._search_world()

    def check(self) -> list[Binding]:
        """Notice lists that are new or have moved. Returns those whose turn it was, and hold."""
        turn = [self._turns.popleft() for _ in range(min(_CHECKED, len(self._turns)))]
        held = []
        for binding in turn:
            if not binding.ways:
                continue
            if binding.holder is not None and self._is_gone(binding.holder):
                self._release(binding)  # It keeps its id, but must not keep the sprite alive.
            elif binding.holds():
                held.append(binding)
            else:
                self._lose(binding)
        self._turns += held
        if self._must_search or not all(map(Binding.holds, self.scenes)):
            self._search_world()
        self._searched = False
        return held

    def look_among_sprites(self, bindings: Iterable[Binding]) -> None:
        """A list that the World does not hold may be a sprite's, such as its inventory."""
        nameless = [each for each in bindings if each.id is None and not each.searched]
        if nameless:
            self._search_sprites(self._index.by_key.values())
            for binding in nameless:
                binding.searched = True

    def find(self, list_id: str, kind: Kind = Kind.LIST) -> Any:
        """The list or Scene that another peer means, or None."""
        binding = self._by_id.get(list_id)
        if binding is not None and binding.holds() and not self._is_gone(binding.holder):
            return binding.value if binding.ways[0].kind is kind else None
        # Recordings of format 3 spell a way through a dict's key as `[None]`.
        whole = list_id, list_id.replace("[None]", "[key 0]")
        names = dict.fromkeys([*whole, *list_id.split("|", _PATHS)])
        if (key := graph.key_in(list_id)) is not None:
            holder = self._index.by_key.get(key)
            paths = _by_path(self._ways_from(graph.from_sprite(holder)) if holder else [])
        else:
            known = [way for name in names for way in self._paths.get(name, ())]
            if not self._searched and not (known and all(map(Found.still_leads_there, known))):
                self._search_world()
            paths = self._paths
        # A path that has come to be another list's second name leads there with more ways.
        found = (paths[name] for name in names if name in paths)
        ways = min(found, key=lambda ways: sum(w.name not in names for w in ways), default=[])
        return ways[0].value if ways and ways[0].kind is kind else None

    def bound_lists(self) -> Iterator[Binding]:
        """In the order in which they got their ids."""
        return (each for each in self._by_id.values() if each.ways[0].kind is Kind.LIST)

    def nearest(self) -> list[Binding]:
        """The first that were bound, as far as they still hold."""
        return [each for each in islice(self._by_id.values(), _CHECKED) if each.holds()]

    def _is_gone(self, holder: Entity | None) -> bool:
        return not (
            holder is None or holder.present or self._index.by_key.get(holder.key) is holder
        )

    def _release(self, binding: Binding) -> None:
        assert binding.id is not None
        del self._by_id[binding.id]
        self.version += 1
        binding.ways, binding.holder = [], None

    def _lose(self, binding: Binding) -> None:
        """As after `self.coins = SpriteList()`."""
        value = binding.value
        self._release(binding)
        self._bindings[value], self._must_search = Binding(ranked=binding.ranked), True
        if self._on_lost is not None and binding not in self.scenes:
            self._on_lost(value)

    def _search_world(self) -> None:
        for binding in [b for b in self._by_id.values() if b.holder is None and not b.holds()]:
            self._lose(binding)
        found = list(self._ways_from(graph.from_world(self._world)))
        self._bind_all(found, None)
        self._paths = _by_path(found)
        scenes = (self.of(ways[0].value) for ways in found if ways[0].kind is Kind.SCENE)
        self.scenes = [each for each in scenes if each.ways]
        self._must_search, self._searched = False, True

    def _search_sprites(self, holders: Iterable[Entity]) -> None:
        entered = {id(self._world)}
        for holder in holders:
            self._bind_all(self._ways_from(graph.from_sprite(holder), entered), holder)

    def _bind_all(self, found: Iterable[list[Found]], holder: Entity | None) -> None:
        alike = Counter[str]()
        for ways in found:
            binding = self._bindings.setdefault(ways[0].value, Binding())
            if binding.id is not None:
                continue
            list_id = paths = "|".join(each.name for each in ways)
            if (former := self._by_id.get(list_id)) and not former.holds():
                self._lose(former)
            elif former and self._is_gone(former.holder):
                self._release(former)
            while list_id in self._by_id:  # Keys that print alike.
                alike[paths] += 1
                list_id = f"{paths}~{alike[paths]}"
            binding.id, binding.ways, binding.holder = list_id, ways, holder
            self._by_id[list_id] = binding
            self._turns.append(binding)
            self.version += 1
            if ways[0].kind is Kind.LIST:
                binding.first_look = look_of(binding.value)

    def _ways_from(self, start: Found, entered: set[int] | None = None) -> Iterator[list[Found]]:
        """The ways to each list and Scene, nearest first."""
        arrivals: dict[int, list[Found]] = {}
        for found in graph.walk([start], entered or {id(self._world)}):
            arrivals.setdefault(id(found.value), []).append(found)
        for first, *_ in arrivals.values():
            if first.kind in (Kind.LIST, Kind.SCENE):
                ways = _ways_to(first, arrivals)
                yield [each for each in ways if each.is_ordered] or ways[:1]


def _ways_to(found: Found, arrivals: dict[int, list[Found]]) -> list[Found]:
    """Its own, and those through another name for something that holds it."""
    chain = [found]
    while (holder := chain[-1].holder) is not None and holder.holder is not None:
        chain.append(holder)
    ways: list[Found] = []
    for step in reversed(chain):
        others = [step._replace(holder=each) for each in ways[1:]]
        ways = [*arrivals[id(step.value)][:_PATHS], *others][:_PATHS]
    return ways


def _by_path(found: Iterable[list[Found]]) -> dict[str, list[Found]]:
    return {each.name: ways for ways in reversed(list(found)) for each in ways}
