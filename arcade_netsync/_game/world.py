"""The base class of a game's rules."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from .controls import Input
from .methods import Recipe, inherit_marks
from .past import Past
from .peer import Peer
from .world_net import WorldNet
from .zone import Default

S = TypeVar("S")

# What a View has and a World has not, with what to write instead.
_ONLY_IN_A_VIEW = {
    "width": "Use a constant, such as WIDTH = 800, on which every peer agrees.",
    "height": "Use a constant, such as HEIGHT = 600, on which every peer agrees.",
    "window": "Use the window in the View, and constants for its size in the rules.",
}


class World:
    """The game's rules. Subclass it. Each manager makes one instance, which needs no window.

    Class attributes made with `field`, such as `score = net.field(0)`, are match-wide state: the
    server writes them and every client reads them.

    Attributes:
        controls: The game's `Input` subclass.
        space: Optional. A `pymunk.Space` or `arcade.PymunkPhysicsEngine`, set in `setup`. The
            library steps it each tick, after the step functions and `on_tick`.
        walls: Optional. A SpriteList, or several, that block shots in a game with no `space`.
            In a prefab, a step function or a collision handler, both are those of the sprite's
            zone, if it has its own.
        net: Messages, peers, effects and the rest: see `WorldNet`.
    """

    controls: ClassVar[type[Input]] = Input
    space: Any = None
    walls: Any = None
    net: WorldNet

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        inherit_marks(cls)

    @property
    def is_server(self) -> bool:
        """True in the server's World, False in a client's."""
        return self.net._simulation.is_server

    @property
    def tick(self) -> int:
        """The tick being simulated, in a replay too. It stands still during a pause."""
        return self.net._simulation.game_tick

    def setup(self) -> None:
        """Build what every match shares. Runs everywhere, before any connection exists."""

    def on_join(self, peer: Peer) -> None:
        """A player has joined: the place to spawn their sprite. Runs on the server."""

    def on_leave(self, peer: Peer) -> None:
        """A player has left for good. What they own afterwards is removed. Runs on the server."""

    def on_tick(self, dt: float) -> None:
        """One tick of `dt` seconds, after the step functions. Runs on the server."""

    def spawn(
        self,
        recipe: Recipe[S],
        *,
        owner: Peer | None = None,
        position: tuple[float, float] | None = None,
        zone: Any = Default.HERE,
    ) -> S:
        """Create a sprite everywhere, for late joiners too. `sprite.kill()` removes it again.

        Call it on the server, or in a step function to show a `Predicted` sprite at once.

        Args:
            recipe: What a `@prefab` method returned.
            owner: The peer whose input drives the sprite. It is removed when they leave.
            position: Where it starts, if not where the prefab put it.
            zone: A sprite with a `Zone`, or None for none. The default is the zone of the sprite
                that is being built or stepped, and otherwise none.
        """
        sprite: S = self.net._simulation.spawn(recipe, owner, position, zone)
        return sprite

    def rewind(
        self, peer: Peer | None, *, zone: Any = Default.HERE
    ) -> AbstractContextManager[Past]:
        """The world as `peer` saw it when they gave this tick's input, for hit checks.

        The live world does not move. With None, or a bot, it is the present.

        Only what is in `zone`, or in no zone, can be hit. The default is the zone of the sprite
        that is being stepped, or else the peer's, or else that of a query's `ignore`.

        Example:
            ```python
            with self.rewind(net.owner(sprite)) as past:
                hit = past.raycast(sprite.position, controls.aim, ignore=sprite)
            ```
        """
        return self.net._simulation.rewind(peer, zone)

    if not TYPE_CHECKING:  # A type checker would take it to allow every misspelling.

        def __getattr__(self, name: str) -> Any:
            if hasattr(super(), "__getattr__"):
                return super().__getattr__(name)
            if name not in _ONLY_IN_A_VIEW or hasattr(type(self), name):
                # Python has dropped the first error, which may have come from inside a property.
                return super().__getattribute__(name)
            raise AttributeError(
                f"{type(self).__name__!r} object has no attribute {name!r}. A World also runs on "
                f"a server, which has no window. {_ONLY_IN_A_VIEW[name]}"
            )
