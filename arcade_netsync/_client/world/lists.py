"""Keeping a client's SpriteLists as the server has them, and taking back a tick's changes."""

import contextlib
import logging
import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from ..._errors import Malformed, printable
from ..._simulation import graph
from ..._simulation.arcade_hooks import layers_of
from ..._simulation.list_ids import ListIds
from ..._simulation.membership import RANK_STEP, Membership, rank_of, rekeyed
from ..._simulation.scope import current_scope
from ..._simulation.simulation import Simulation
from ..._types import Scene, Sprite, SpriteList, Value
from .entity import ClientEntity

log = logging.getLogger("arcade_netsync")

# What a step function spawns or lists here ranks above all else, until the server has ranked it.
_PREDICTED_RANK = 2.0**31
# Places from a list's end that are tried one by one, before a binary search.
_NEAR_THE_END = 48
_MAX_LAYERS = 1024
# Seconds for which a list that the server names may be on its way.
_PATIENCE = 3.0
# Seconds between the searches for it.
_RETRY = 0.25
_WARNINGS = 20
_NO_SUCH_LIST = (
    "The server has put %s in the list %s, which this client does not have. If clients need that "
    "list, make it in setup() or in a prefab."
)
_OTHER_COUNT = (
    "%s put another number of sprites in the list %s here than on the server, so this client "
    "cannot tell which of them the server has moved. Attach those that move."
)

# A Scene's layer: its name, alone or with the id of a list that it shares.
Layer = str | tuple[str, str]


class _Change(NamedTuple):
    """A predicted change to a list: the sprite's rank there, or None if it left."""

    tick: int
    sprites: SpriteList
    rank: float | None


class ClientLists:
    """Lists that neither a prefab nor the server has put a sprite in stay the View's own."""

    def __init__(self, simulation: Simulation[ClientEntity]) -> None:
        self._simulation = simulation
        self._predicted: dict[Membership, list[_Change]] = {}
        # Hidden sprites, each with the View's own lists that it was in.
        self._hidden: dict[Membership, list[SpriteList]] = {}
        # Lists in which a sprite's rank has changed since it was put there.
        self._moved: dict[Membership, list[SpriteList]] = {}
        self.ids = ListIds(simulation.world, simulation.index)
        # Placements that name a list which is not here yet, each with the tick when it came.
        self._unplaced: dict[Membership, tuple[Value, int]] = {}
        # What Arcade's pymunk engine kept for killed scenery, in case time goes back.
        self._released: dict[Membership, Value] = {}
        self._tried = 0
        self._layers: dict[str, tuple[Layer, ...]] = {}
        self._warned: set[str] = set()
        self._rank = _PREDICTED_RANK
        self._muted = False

    # What the game does.

    def on_change(self, membership: Membership, sprites: SpriteList, added: bool) -> None:
        simulation = self._simulation
        is_predicted = simulation.ticking and not self._muted and current_scope.get() is None
        if is_predicted and (added or sprites in membership.origins):
            change = _Change(simulation.tick, sprites, self._next_rank() if added else None)
            self._predicted.setdefault(membership, []).append(change)
            membership.origins.setdefault(sprites, 0)
            if (entity := membership.entity) is not None and entity.present:
                is_listed = any(each in membership.origins for each in membership)
                entity.note_listed(is_listed, simulation.stepping is entity)

    def on_reorder(self, sprites: SpriteList) -> None:
        """A View may sort as it likes."""

    @contextlib.contextmanager
    def following(self) -> Iterator[None]:
        """A handler or an effect may swap or replace lists. Each place keeps its sprites."""
        held = self.ids.nearest()
        yield
        lost = {each.value: each.id for each in held if each.ways and not each.holds()}
        if lost:
            self.ids.check()
            moves = {old: self.ids.find(str(list_id)) for old, list_id in lost.items()}
            found = {old: new for old, new in moves.items() if new is not None}
            self.move_between(found, list(self._simulation.index.by_key.values()))

    def roll_back(self, tick: int) -> None:
        self._keep_changes(lambda change: change.tick <= tick)

    def settle(self, tick: int) -> None:
        """The server's word on all changes up to `tick` has arrived."""
        self._keep_changes(lambda change: change.tick > tick)

    # A sprite's life.

    def rank(self, root: ClientEntity) -> None:
        """Give what a prefab has listed its place: once it has run, and once the root has an id."""
        assert root.contents is not None
        self.ids.bind(root)
        first = root.id or self._next_rank()
        for sprites, own in root.contents.by_list.items():
            for place, membership in enumerate(own):
                rank = membership.given[sprites] = first + place * RANK_STEP
                membership.origins[sprites] = membership.ranks[sprites] = rank
            if root.id:
                self._sort_in([each for each in own if each.sprite in sprites], sprites)

    def set_present(self, entity: ClientEntity, present: bool) -> None:
        contents, members = entity.contents, _members_of(entity)
        with self._mute():
            for sprite, sprites in contents.borrowed if contents else ():
                if present != (sprite in sprites):
                    sprites.append(sprite) if present else sprites.remove(sprite)
            for membership in members if present else reversed(members):
                if present:
                    self._show(membership)
                else:
                    self._hide(membership)

    def forget(self, entity: ClientEntity) -> None:
        for membership in _members_of(entity):
            membership.watcher = None
            self._released.pop(membership, None)
            self._predicted.pop(membership, None)
            self._hidden.pop(membership, None)
            self._moved.pop(membership, None)
            self._unplaced.pop(membership, None)

    # What the server says.

    def begin_batch(self) -> None:
        """Prefabs have run, so lists may have come, gone or moved."""
        self.ids.check()

    def place(self, membership: Membership, placement: Value) -> None:
        """Take the server's word on a sprite's lists. `conform` then makes it so."""
        left, joined = _checked(placement)
        ranks = {} if isinstance(placement, bool) else dict(membership.given)
        for sprites in map(self.ids.find, left):
            if sprites is not None and ranks.pop(sprites, None) is None:
                self._take_out(membership, [sprites])  # Another prefab had put it there.
        self._unplaced.pop(membership, None)
        for list_id, rank in joined:
            if (sprites := self.ids.find(list_id)) is not None:
                ranks[sprites] = membership.origins[sprites] = rank
            else:
                self._unplaced[membership] = placement, self._simulation.tick
        # It may still be drawn in a list that it had left, and is now in again.
        moved = [each for each, rank in ranks.items() if membership.ranks.get(each) != rank]
        membership.ranks = ranks
        if moved:
            self._moved.setdefault(membership, []).extend(moved)

    def place_again(self) -> None:
        """Try the placements that name a list which was not here, and in the end warn of it."""
        simulation = self._simulation
        if not self._unplaced or abs(simulation.tick - self._tried) * simulation.dt < _RETRY:
            return
        self._tried, unplaced = simulation.tick, dict(self._unplaced)
        self.ids.check()
        for membership, (placement, since) in unplaced.items():
            self.place(membership, placement)
            if self._unplaced.pop(membership, None) is None:
                continue
            missing = next(each for each, _ in placement[1] if self.ids.find(each) is None)
            holder = graph.key_in(missing)
            is_hidden = holder is not None and holder not in simulation.index.by_key
            if is_hidden or (simulation.tick - since) * simulation.dt < _PATIENCE:
                self._unplaced[membership] = placement, simulation.tick if is_hidden else since
            else:
                self._warn(_NO_SUCH_LIST, (membership.entity or membership.maker), missing)
        self.conform(unplaced)

    def place_scenery(self, root: ClientEntity, old: Value, new: Value) -> None:
        assert root.contents is not None
        changed = []
        try:
            for name, count in {*old, *new}:
                own = root.contents.by_list.get(self.ids.find(name), [])
                before, after = old.get((name, count), {}), new.get((name, count), {})
                if own and len(own) != count:
                    self._warn(_OTHER_COUNT, root, name)
                    continue
                for place in (before.keys() | after.keys()) if own else ():
                    if before.get(place) != after.get(place) and own[place].entity is None:
                        self._place_one(own[place], after.get(place))
                        changed.append(own[place])
        except (TypeError, ValueError, LookupError, AttributeError) as error:
            raise Malformed("bad scenery") from error
        self.conform(changed)

    def conform(self, members: Iterable[Membership]) -> None:
        wanted = {
            m: self._wanted(m) for m in members if m not in self._hidden and m.watcher is self
        }
        with self._mute():
            for membership, ranks in wanted.items():
                unwanted = [s for s in membership if s in membership.origins and s not in ranks]
                self._take_out(membership, unwanted + self._moved.pop(membership, []))
            # A list that is out of order misleads every insert, so no change of rank may wait.
            while self._moved:
                membership, moved = self._moved.popitem()
                ranks = self._wanted(membership)
                held = [s for s in moved if s in ranks and membership.sprite in s]
                wanted[membership] = {sprites: ranks[sprites] for sprites in held}
                self._take_out(membership, held)
            for membership, ranks in wanted.items():
                for sprites, rank in ranks.items():
                    if membership.sprite not in sprites:
                        _insert(sprites, membership.sprite, rank)

    def arrange_scenes(self, scenes: Value) -> None:
        """Give each Scene the server's layers, in its order. A View's own layers stay."""
        if type(scenes) is not dict or not all(map(_is_scene, scenes, scenes.values())):
            raise Malformed("bad scenes")
        for name, layers in scenes.items():
            if (scene := self.ids.find(name, graph.Kind.SCENE)) is not None:
                self._arrange(scene, layers, self._layers.get(name, ()))
        self._layers = scenes
        self.begin_batch()

    def _arrange(self, scene: Scene, layers: tuple[Layer, ...], former: tuple[Layer, ...]) -> None:
        names = [each if isinstance(each, str) else each[0] for each in layers]
        shared = {each[0]: self.ids.find(each[1]) for each in layers if not isinstance(each, str)}
        for layer in former:
            name = layer if isinstance(layer, str) else layer[0]
            if layer not in layers and name in layers_of(scene):
                scene.remove_sprite_list_by_name(name)
        for name in names:
            if name in scene and shared.get(name) not in (None, scene[name]):
                scene.remove_sprite_list_by_name(name)
            if name not in scene:
                scene.add_sprite_list(name, sprite_list=shared.get(name))
        _put_in_order(scene, names)

    def move_between(
        self, moves: dict[SpriteList, SpriteList], entities: list[ClientEntity]
    ) -> None:
        moved, members = partial(rekeyed, moves=moves), []
        for entity in entities:
            members += _members_of(entity)
            if entity.contents is not None:
                entity.contents.by_list = moved(entity.contents.by_list)
        for each in members:
            self._take_out(each, [s for s in each if s in moves and s in each.origins])
            each.given, each.ranks, each.origins = map(
                moved, (each.given, each.ranks, each.origins)
            )
        self.conform(members)

    def _place_one(self, membership: Membership, placement: Value) -> None:
        self.place(membership, placement)
        if isinstance(placement, bool):
            self._take_out(membership, [s for s in membership if s not in membership.origins])
            if not placement and (physics := membership.maker.physics) is not None:
                if (entry := physics.release(membership.sprite)) is not None:
                    self._released[membership] = entry
                return
        if (entry := self._released.pop(membership, None)) is not None:
            physics = membership.maker.physics
            physics.reinstate(membership.sprite, entry)
            physics.restore([entry.body, entry.shape] if membership.maker.present else [])

    def _show(self, membership: Membership) -> None:
        for sprites in self._hidden.pop(membership, ()):
            if membership.sprite not in sprites:
                sprites.append(membership.sprite)
        self.conform([membership])

    def _hide(self, membership: Membership) -> None:
        self._hidden[membership] = [each for each in membership if each not in membership.origins]
        self._take_out(membership, list(membership))

    def _take_out(self, membership: Membership, lists: list[SpriteList]) -> None:
        with self._mute():
            for sprites in lists:
                if membership.sprite in sprites:
                    sprites.pop(_place_of(sprites, membership.sprite))

    def _sort_in(self, own: list[Membership], sprites: SpriteList) -> None:
        """Move a prefab's sprites back, past those that the server spawned later."""
        if not own:
            return
        rank, start = own[0].ranks[sprites], _place_of(sprites, own[0].sprite, len(own))
        end = start + len(own)
        before = _rank_up_to(sprites, start - 1)
        after = _first_rank(sprites, range(end, len(sprites)), math.inf)
        if not before <= rank <= after:
            for membership in reversed(own):
                self._take_out(membership, [sprites])
            self.conform(own)

    def _wanted(self, membership: Membership) -> dict[SpriteList, float]:
        ranks = dict(membership.ranks)
        for change in self._predicted.get(membership, ()):
            ranks.pop(change.sprites, None)
            if change.rank is not None:
                ranks[change.sprites] = change.rank
        return ranks

    def _keep_changes(self, keeps: Callable[[_Change], bool]) -> None:
        affected = [m for m, changes in self._predicted.items() if not all(map(keeps, changes))]
        for membership in affected:
            changes = self._predicted.pop(membership)
            if kept := list(filter(keeps, changes)):
                self._predicted[membership] = kept
            rejoined = [each.sprites for each in changes if each.rank is not None]
            self._moved.setdefault(membership, []).extend(rejoined)
        self.conform(affected)

    def _next_rank(self) -> float:
        self._rank += 1
        return self._rank

    def _warn(self, text: str, entity: ClientEntity, list_id: str) -> None:
        if (name := printable(list_id, 100)) not in self._warned and len(self._warned) < _WARNINGS:
            self._warned.add(name)
            log.warning(text, entity.label, name)

    @contextlib.contextmanager
    def _mute(self) -> Iterator[None]:
        was_muted, self._muted = self._muted, True
        try:
            yield
        finally:
            self._muted = was_muted


def _members_of(entity: ClientEntity) -> list[Membership]:
    return [entity.membership, *(entity.contents.scenery if entity.contents else ())]


def _checked(placement: Value) -> tuple[tuple[str, ...], tuple[tuple[str, float], ...]]:
    if placement is None or isinstance(placement, bool):
        return (), ()
    match placement:
        case (left, tuple() as joined) if _is_names(left) and all(map(_is_ranked, joined)):
            return left, joined
    raise Malformed("a bad placement")


def _is_names(names: Value) -> bool:
    return type(names) is tuple and len(names) <= _MAX_LAYERS and all(type(n) is str for n in names)


def _is_scene(name: Value, layers: Value) -> bool:
    if type(name) is not str or type(layers) is not tuple or len(layers) > _MAX_LAYERS:
        return False
    return all(type(each) is str or (_is_names(each) and len(each) == 2) for each in layers)


def _is_ranked(pair: Value) -> bool:
    return type(pair) is tuple and [type(each) for each in pair] == [str, float]


def _place_of(sprites: SpriteList, sprite: Sprite, likely: int = 1) -> int:
    """Arcade searches from the start, and what has just come is near the end."""
    for place in range(len(sprites) - likely, max(len(sprites) - likely - _NEAR_THE_END, -1), -1):
        if sprites[place] is sprite:
            return place
    return int(sprites.index(sprite))


def _first_rank(sprites: SpriteList, places: range, default: float) -> float:
    """It passes over a client's own sprites, such as particles, which have no rank."""
    for place in places:
        if (rank := rank_of(sprites[place], sprites)) is not None:
            return rank
    return default


def _rank_up_to(sprites: SpriteList, place: int) -> float:
    return _first_rank(sprites, range(place, -1, -1), -math.inf)


def _insert(sprites: SpriteList, sprite: Sprite, rank: float) -> None:
    place = len(sprites)
    for earlier in range(len(sprites) - 1, max(len(sprites) - _NEAR_THE_END, -1), -1):
        if (other := rank_of(sprites[earlier], sprites)) is not None:
            if other <= rank:
                break
            place = earlier
    else:
        place = bisect_right(range(place), rank, key=lambda each: _rank_up_to(sprites, each))
    if place == len(sprites):
        sprites.append(sprite)
    else:
        sprites.insert(place, sprite)
        sprites.swap(place, place)  # Arcade 3.3 does not tell the GPU of an insert.


def _put_in_order(scene: Scene, layers: list[str]) -> None:
    for _ in layers:
        order = [name for name in layers_of(scene) if name in layers]
        wrong = next(
            (pair for pair in zip(layers, order, strict=False) if pair[0] != pair[1]), None
        )
        if wrong is None:
            return
        scene.move_sprite_list_before(*wrong)
