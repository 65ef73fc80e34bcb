"""`World.net`: everything that the library offers a World besides its hooks."""

from __future__ import annotations

import functools
import random
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, ParamSpec

from .._types import GameSprite
from .peer import Peer
from .services import Services
from .timer import Timer

if TYPE_CHECKING:
    import arcade

P = ParamSpec("P")


class WorldNet:
    """What a World finds in `self.net`."""

    def __init__(self, simulation: Services) -> None:
        self._simulation = simulation

    @property
    def me(self) -> Peer | None:
        """This client's own peer. None on the server, and until the server has answered."""
        return self._simulation.me

    @property
    def player(self) -> GameSprite:
        """This client's own sprite, for a camera to follow, or None.

        It is the one that the server chose with `set_player`, or else the oldest that it owns.
        What a step function spawned, such as a bullet, does not count.
        """
        return self.player_of(self.me) if self.me else None

    @property
    def peers(self) -> list[Peer]:
        """Everyone in the match, bots too, in the order in which they joined."""
        return sorted(self._simulation.peers.values(), key=lambda peer: peer.id)

    @property
    def absent(self) -> list[Peer]:
        """Those who have left and keep their seats, the longest gone first. Server only."""
        return list(self._simulation.absent.values())

    @property
    def replaying(self) -> bool:
        """True while a client simulates ticks again after a correction."""
        return self._simulation.replaying

    @property
    def paused(self) -> bool:
        """True while step functions, timers, `on_tick` and physics stand still everywhere.

        Assign to it on the server. Messages, fields and joins carry on.
        """
        return self._simulation.paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._simulation.set_paused(bool(paused))

    @property
    def random(self) -> random.Random:
        """The game's dice. Fetch them anew each time.

        They come out the same on the server, on clients and in a replay: in prefabs, in step
        functions, and in collision handlers while any body is predicted. In `setup` they are also
        the same in every match. Anywhere else on the server, as in `on_tick`, a timer or a
        message's handler, no client can work them out.
        """
        return self._simulation.dice()

    def owned_by(self, peer: Peer) -> list[GameSprite]:
        """The sprites that a peer owns, oldest first."""
        return self._simulation.roster.owned_by(peer)

    def player_of(self, peer: Peer) -> GameSprite:
        """What `player` is on that peer's client: its own sprite, or None."""
        return self._simulation.roster.player_of(peer)

    def set_player(self, peer: Peer, sprite: arcade.BasicSprite | None) -> None:
        """Choose which sprite `player` is for a peer, until that sprite dies. Server only.

        None goes back to the oldest sprite that the peer owns.
        """
        self._simulation.roster.set_player(peer, sprite)

    def send(self, message: object, *, to: Peer | Iterable[Peer] | None = None) -> None:
        """Send a dataclass reliably and in order: from a client to the server, or the other way.

        Args:
            message: The other side needs a method marked `@on_server` or `@on_client` for it.
            to: On the server, who gets it. Everyone by default.
        """
        self._simulation.messenger.send(message, to)

    def emit(self, message: object, sprite: arcade.BasicSprite | None = None) -> None:
        """Show every client an event, such as a muzzle flash, once and in time with a sprite.

        The `@on_client` method runs at once on a client that predicts the event, and on the others
        when the sprite is drawn at this tick. Call it on the server or in a step function.

        Args:
            message: A dataclass.
            sprite: Only clients that see this sprite get the event. The default is the sprite
                being stepped, or else everyone.
        """
        self._simulation.messenger.emit(message, sprite)

    def once(self, effect: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs) -> None:
        """Call `effect` on this client once, however often the tick is replayed.

        For sounds and particles in step functions and collision handlers. It runs at the end of
        the frame's update, and never on the server.
        """
        caller = sys._getframe(1)
        site = caller.f_code, caller.f_lineno
        self._simulation.messenger.once(site, functools.partial(effect, *args, **kwargs))

    def after(self, seconds: float, method: Callable[..., object], /, *args: object) -> Timer:
        """Have the server call a method of this World once, after so much of the game's time.

        Call it on the server. In `setup`, a prefab or a step function it needs no `is_server`:
        only the server's timer starts.

        Args:
            seconds: Rounded up to whole ticks. A pause does not count.
            method: Such as `self.respawn`. A lambda will not do.
            *args: Values that a field can hold, which are copied. If a peer among them leaves,
                the timer is dropped.
        """
        return self._simulation.timers.start(seconds, method, args, repeats=False)

    def every(self, seconds: float, method: Callable[..., object], /, *args: object) -> Timer:
        """As `after`, but again and again until it is cancelled, and at most once a tick."""
        return self._simulation.timers.start(seconds, method, args, repeats=True)

    def save(self) -> None:
        """Write the match to the file of the `save` setting, as it is at the end of this tick.

        The server also does so every 30 seconds, and on closing. Call it on the server, or in a
        step function.
        """
        self._simulation.save()

    def set_owner(self, sprite: arcade.BasicSprite, peer: Peer | None) -> None:
        """Hand a sprite over. None in `on_leave` keeps it in the match. Server only."""
        self._simulation.roster.set_owner(sprite, peer)

    def set_parent(
        self,
        sprite: arcade.BasicSprite,
        parent: arcade.BasicSprite | None,
        offset: tuple[float, float] = (0, 0),
    ) -> None:
        """Make a sprite move and turn with another, on every screen.

        Call it on the server, or in a step function to show it at once.

        Args:
            sprite: What is carried. It takes the parent's angle, and its body leaves the space.
            parent: What carries it. None lets go, as does the parent's death.
            offset: Where it sits, in pixels from the parent's centre while that is not turned.
        """
        self._simulation.set_parent(sprite, parent, offset)

    def set_zone(
        self,
        sprite: arcade.BasicSprite,
        zone: arcade.BasicSprite | None,
        position: tuple[float, float] | None = None,
    ) -> None:
        """Move a sprite to another zone, with its body, its engine and what it carries.

        Call it on the server. In a step function or a collision handler it needs no `is_server`:
        only the server's call counts.

        Args:
            sprite: What moves. If it is a peer's `player`, that peer now sees the new zone.
            zone: A sprite with a `Zone`, or None for none.
            position: Where it arrives. By default it keeps its coordinates.
        """
        self._simulation.set_zone(sprite, zone, position)

    def add_bot(self, name: str = "") -> Peer:
        """Add a peer that the server plays by assigning to `peer.controls`. Server only.

        `on_join` runs for it as for anyone, and `kick` removes it.
        """
        return self._simulation.roster.add_bot(name)

    def kick(self, peer: Peer, reason: str = "") -> None:
        """Remove a peer, who finds the reason in `manager.error`, and end its seat. Server only."""
        self._simulation.roster.kick(peer, reason)
