"""Running `setup` and prefabs, and taking apart what they made."""

import gc
import random
from collections.abc import Callable
from functools import partial
from typing import Generic

from .._errors import UsageError
from .._game.components import ServerAuthoritative
from .._game.methods import Recipe
from .._game.peer import Peer
from .._game.values import copy_of
from .._limits import MAX_VALUE_BYTES
from .._types import GameSprite, Raw
from .._wire.packing import pack, within
from .attach import add_entity
from .building import build
from .entity import PEER_SOURCE, WORLD_ID, Marker
from .index import E
from .membership import ListWatcher
from .references import Mentions
from .scope import Scope, current_scope
from .simulation import Simulation

# In attached sprites.
LARGE_LEVEL = 2000


class Prefabs(Generic[E]):
    """The one builder: for the server, a client's own spawns, and all that a late joiner gets."""

    def __init__(
        self, simulation: Simulation[E], entity_class: type[E], watcher: ListWatcher
    ) -> None:
        self._simulation = simulation
        self._rules = simulation.rules
        self._world = simulation.world
        self._entity_class = entity_class
        self._watcher = watcher
        self._sources_run: set[int] = set()

    def new_scope(self, owner: Peer | None, seed: int, zone: E | None = None) -> Scope:
        return Scope(partial(self._entity_class, self._simulation), owner, seed, zone)

    def run_setup(self) -> E:
        fields, scope = self._rules.fields, self.new_scope(None, WORLD_ID)
        scope.name = "the World"

        def setup() -> GameSprite:
            for name, field in fields.items():
                setattr(self._world, name, copy_of(field.initial))
            self._world.setup()
            entity = add_entity(scope, Marker(), ())
            entity.holder = self._world
            entity.set_components({ServerAuthoritative: ServerAuthoritative._of(fields)})
            return entity.sprite

        root = self._build_noting_dice(scope, setup, lambda root: WORLD_ID)
        if len(scope.attached) >= LARGE_LEVEL:
            # So many new objects make a full collection due, which would stall the game later.
            gc.collect()
        return root

    def encode_recipe(self, recipe: object) -> tuple[int, list[Raw], Mentions]:
        """Its prefab's number, its raw arguments, and the sprites and peers among them."""
        if not isinstance(recipe, Recipe) or recipe._build not in self._rules.sources:
            raise UsageError(
                f"spawn() takes what a @prefab method returns, not {recipe!r}. Mark the method "
                "with @net.prefab and call it: self.spawn(self.player())."
            )
        source = self._rules.sources[recipe._build]
        prefab = self._rules.prefabs[source - 1]
        with self._simulation.references.noting() as mentioned:
            arguments = prefab.to_wire(
                recipe._args, recipe._kwargs, self._simulation.values, "prefab"
            )
        if arguments and len(pack(arguments)) > MAX_VALUE_BYTES:
            raise UsageError(
                f"The arguments of the prefab {prefab.name!r} take more than {MAX_VALUE_BYTES:,} "
                "bytes. Pass a file name or a seed instead of the data."
            )
        return source, arguments, mentioned

    def run(
        self,
        source: int,
        arguments: Raw,
        mentioned: Mentions,
        scope: Scope,
        choose_key: Callable[[E], int],
    ) -> E:
        run: Callable[[], GameSprite] = Marker
        scope.name = "a peer"
        if source != PEER_SOURCE:
            prefab = self._rules.prefabs[within(source, 1, len(self._rules.prefabs)) - 1]
            scope.name = prefab.name
            with self._simulation.references.resolving(mentioned):
                run = prefab.bound(self._world, arguments, self._simulation.values)
        builder = self._build if source in self._sources_run else self._build_noting_dice
        self._sources_run.add(source)
        root = builder(scope, lambda: self._unwrapped(run()), choose_key)
        root.source, root.arguments = source, arguments
        return root

    def _build(self, scope: Scope, run: Callable[[], GameSprite], key: Callable[[E], int]) -> E:
        root: E = build(self._simulation, self._watcher, scope, run, key)
        return root

    def _build_noting_dice(
        self, scope: Scope, run: Callable[[], GameSprite], key: Callable[[E], int]
    ) -> E:
        """Reading the state of the random module costs too much to do for every sprite."""
        before = random.getstate()
        root = self._build(scope, run, key)
        assert root.contents is not None
        root.contents.used_dice = scope.dice is not None
        root.contents.used_random_module = random.getstate() != before
        return root

    def run_effects(self, scope: Scope, root: E) -> None:
        """Comes once the prefab's sprites are in the match, and in their places."""
        if scope.effects:
            token = current_scope.set(None)  # It may have been spawned by another prefab.
            try:
                with self._simulation.zones.entered(root.zone):
                    for effect in scope.effects:
                        effect()
            finally:
                current_scope.reset(token)

    def _unwrapped(self, result: GameSprite) -> GameSprite:
        """A prefab may end with `return self.other_prefab()`."""
        while isinstance(result, Recipe):
            result = result._build(self._world, *result._args, **result._kwargs)
        return result

    def dismantle(self, entity: E) -> None:
        """Take a sprite, and what its prefab added if it is a root, out of the World for good."""
        physics, contents = entity.physics, entity.contents
        self._simulation.spaces.unlink(entity)
        type(entity.sprite).remove_from_sprite_lists(entity.sprite)
        if contents is None:
            return
        for sprite, sprites in contents.borrowed:
            if sprite in sprites:
                sprites.remove(sprite)
        for membership in contents.scenery:
            sprite = membership.sprite
            if sprite.sprite_lists is membership:
                sprite.sprite_lists = list(membership)
                if physics is not None:
                    physics.release(sprite)
                with self._simulation.errors:
                    sprite.kill()
