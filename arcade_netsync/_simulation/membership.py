"""Which SpriteLists a sprite is in.

Arcade keeps `sprite.sprite_lists` up to date. Putting a `Membership` there tells us of each change,
and leads from any sprite to its entity.

A sprite has a *rank* in each list, and lists are in the order of their ranks on every peer. A
prefab ranks its sprites from its root's id upwards, so the usual order needs no bytes.
"""

from typing import Any, Protocol

from .._types import Sprite, SpriteList

# Between the ranks of two sprites that one prefab put in a list.
RANK_STEP = 2.0**-20


class ListWatcher(Protocol):
    """Hears of what a game does to the lists of one World's sprites."""

    def on_change(self, membership: "Membership", sprites: SpriteList, added: bool) -> None: ...

    def on_reorder(self, sprites: SpriteList) -> None: ...

    def move_between(self, moves: dict[SpriteList, SpriteList], entities: list[Any]) -> None:
        """For these entities, make it as if their prefabs had been given the other lists."""


class Membership(list[SpriteList]):
    """The lists of an attached sprite, or of *scenery*: an unattached one that a prefab listed."""

    __slots__ = "entity", "given", "killed", "maker", "origins", "ranks", "sprite", "watcher"

    def __init__(self, sprite: Sprite) -> None:
        super().__init__(sprite.sprite_lists)
        self.sprite = sprite
        self.entity: Any = None
        # The root entity of the prefab that made it, and who listens. None until that has ended.
        self.maker: Any = None
        self.watcher: ListWatcher | None = None
        # Each list with the sprite's rank: as the prefab left them, and as the server has them.
        self.given: dict[SpriteList, float] = {}
        self.ranks: dict[SpriteList, float] = {}
        # On the server, the bindings that the lists in `given` had then. On a client, every
        # list that the server or a prediction has had a say in.
        self.origins: dict[Any, float] = {}
        # Whether the game has called `kill`, and not merely `remove_from_sprite_lists`.
        self.killed = False

    # They are dict keys by identity. Two live ones never have the same hash, so `==` is not asked.
    __hash__ = object.__hash__  # type: ignore[assignment]

    def append(self, sprites: SpriteList) -> None:
        super().append(sprites)
        if self.watcher is not None:
            self.watcher.on_change(self, sprites, True)

    def remove(self, sprites: SpriteList) -> None:
        super().remove(sprites)
        if self.watcher is not None:
            self.watcher.on_change(self, sprites, False)


def membership_of(sprite: object) -> Membership | None:
    lists = getattr(sprite, "sprite_lists", None)
    return lists if type(lists) is Membership else None


def rank_of(sprite: object, sprites: SpriteList) -> float | None:
    """None for a sprite that no prefab made, such as a View's own."""
    membership = membership_of(sprite)
    return None if membership is None else membership.ranks.get(sprites)


def rekeyed(table: dict[Any, Any], moves: dict[Any, Any]) -> dict[Any, Any]:
    return {moves.get(key, key): value for key, value in table.items()}
