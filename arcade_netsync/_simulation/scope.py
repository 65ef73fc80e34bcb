"""One run of `setup` or of a prefab, and all that it has made so far."""

import random
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from .._game.peer import Peer
from .._game.timer import Timer
from .._types import Engine, Sprite, SpriteList
from .entity import Entity
from .membership import Membership


@dataclass
class Scope:
    """`attach` and the hooks in Arcade report here."""

    new_entity: Callable[[Sprite, Peer | None], Entity]
    owner: Peer | None
    # Seeds `net.random`, so that a prefab rolls the same numbers on every peer.
    seed: int
    # The zone that it builds in, and the World's `space` and `walls` as it found them.
    zone: Entity | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    # On the server: what it has spawned with no `zone=`.
    spawned: list[Any] = field(default_factory=list)
    name: str = ""
    dice: random.Random | None = None
    # Whether the prefab has called its base class's, whose sprites it may then attach to again.
    extended: bool = False
    attached: list[Entity] = field(default_factory=list)
    # The sprites that are new here, attached or not.
    made: dict[int, Membership] = field(default_factory=dict)
    # Older sprites, each with a list that it was added to.
    borrowed: list[tuple[Sprite, SpriteList]] = field(default_factory=list)
    engines: list[Engine] = field(default_factory=list)
    # The arguments of each call to `set_parent`.
    mounts: list[tuple[object, object, object]] = field(default_factory=list)
    # The timers that start when it ends, each with the check of its arguments.
    timers: dict[Timer, Callable[[], tuple[object, ...]]] = field(default_factory=dict)
    # Its events and effects, which wait until its sprites can be named.
    effects: list[Callable[[], object]] = field(default_factory=list)

    def adopt(self, sprite: Sprite) -> Membership:
        if id(sprite) not in self.made:
            self.made[id(sprite)] = sprite.sprite_lists = Membership(sprite)
        return self.made[id(sprite)]

    def note_listing(self, sprite: Sprite, sprites: SpriteList) -> None:
        """The sprite is about to be added to the list."""
        if type(sprite.sprite_lists) is list and not sprite.sprite_lists:
            self.adopt(sprite)
        elif id(sprite) not in self.made:
            self.borrowed.append((sprite, sprites))


current_scope: ContextVar[Scope | None] = ContextVar("current_scope", default=None)
