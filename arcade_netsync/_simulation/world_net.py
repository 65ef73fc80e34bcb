"""`World.net`: everything that the library offers a World besides its hooks."""

from __future__ import annotations

import functools
import random
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ParamSpec

from .._game.peer import Peer
from .attach import entity_of
from .entity import Marker

if TYPE_CHECKING:
    import arcade

    from .simulation import Simulation

P = ParamSpec("P")


class WorldNet:
    """What a World finds in `self.net`."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._owned: tuple[int, dict[Peer | None, list[Any]]] = -1, {}

    @property
    def me(self) -> Peer | None:
        """This client's own peer. None on the server, and until the server has answered."""
        return self._simulation.me

    @property
    def player(self) -> Any:
        """The oldest sprite that this client owns, or None: the one for a camera to follow."""
        owned = self.owned_by(self.me) if self.me else []
        return owned[0] if owned else None

    @property
    def peers(self) -> list[Peer]:
        """Everyone in the match, bots too, in the order in which they joined."""
        return sorted(self._simulation.peers.values(), key=lambda peer: peer.id)

    @property
    def replaying(self) -> bool:
        """True while a client simulates ticks again after a correction."""
        return self._simulation.replaying

    @property
    def random(self) -> random.Random:
        """Random numbers that come out the same on the server, on the owner and in a replay.

        Use it in step functions and prefabs, and fetch it anew each time.
        """
        return self._simulation.dice()

    def owned_by(self, peer: Peer) -> list[Any]:
        """The sprites that a peer owns, oldest first."""
        simulation = self._simulation
        if self._owned[0] != simulation.version:
            self._owned = simulation.version, {}
            for entity in simulation.entities.values():
                if entity.owner and not entity.stowed and not isinstance(entity.sprite, Marker):
                    self._owned[1].setdefault(entity.owner, []).append(entity.sprite)
        return list(self._owned[1].get(peer, ()))

    def send(self, message: object, *, to: Peer | Iterable[Peer] | None = None) -> None:
        """Send a dataclass reliably and in order: from a client to the server, or the other way.

        Args:
            message: The other side needs a method marked `@on_server` or `@on_client` for it.
            to: On the server, who gets it. Everyone by default.
        """
        self._simulation.send(message, to)

    def emit(self, message: object, sprite: arcade.BasicSprite | None = None) -> None:
        """Show every client an event, such as a muzzle flash, once and in time with a sprite.

        The `@on_client` method runs at once on a client that predicts the event, and on the others
        when the sprite is drawn at this tick. Call it on the server or in a step function.

        Args:
            message: A dataclass.
            sprite: Only clients that see this sprite get the event. The default is the sprite
                being stepped, or else everyone.
        """
        entity = self._simulation.stepping if sprite is None else entity_of(sprite, "emit")
        self._simulation.emit(message, entity)

    def once(self, effect: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs) -> None:
        """Call `effect` on this client once, however often the tick is replayed.

        For sounds and particles in step functions and collision handlers. It runs at the end of
        the frame's update, and never on the server.
        """
        caller = sys._getframe(1)
        site = caller.f_code, caller.f_lineno
        self._simulation.once(site, functools.partial(effect, *args, **kwargs))

    def set_owner(self, sprite: arcade.BasicSprite, peer: Peer | None) -> None:
        """Hand a sprite over. None in `on_leave` keeps it in the match. Server only."""
        authority = self._simulation.authority("set_owner()")
        authority.set_owner(entity_of(sprite, "set_owner"), peer)

    def add_bot(self, name: str = "") -> Peer:
        """Add a peer that the server plays by assigning to `peer.controls`. Server only.

        `on_join` runs for it as for anyone, and `kick` removes it.
        """
        peer: Peer = self._simulation.authority("add_bot()").add_bot(name)
        return peer

    def kick(self, peer: Peer, reason: str = "") -> None:
        """Remove a peer, who finds the reason in `manager.error`. Server only."""
        self._simulation.authority("kick()").kick(peer, reason)
