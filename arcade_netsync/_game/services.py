"""All that a World may ask of the library. The parts of each side's simulation provide it.

Sprites come in as the game's own objects, unchecked. `World` and `WorldNet` say the rest.
"""

import random
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Protocol

from .._types import GameSprite, Value
from .past import Past
from .peer import Peer
from .timer import Timer


class RosterService(Protocol):
    """Who is in the match, and what is theirs."""

    def owned_by(self, peer: Peer) -> list[GameSprite]: ...

    def player_of(self, peer: Peer) -> GameSprite: ...

    def set_player(self, peer: Peer, sprite: object) -> None: ...

    def set_owner(self, sprite: object, peer: Peer | None) -> None: ...

    def add_bot(self, name: str) -> Peer: ...

    def kick(self, peer: Peer, reason: str) -> None: ...


class MessageService(Protocol):
    """Messages, events and effects."""

    def send(self, message: object, to: Peer | Iterable[Peer] | None) -> None: ...

    def emit(self, message: object, sprite: object) -> None: ...

    def once(self, site: object, effect: Callable[[], object]) -> None: ...

    def emit_effect(
        self, show: Callable[..., object], args: tuple[Value, ...], kwargs: dict[str, Value]
    ) -> bool:
        """False if the caller should just run it, as when one effect calls another."""


class TimerService(Protocol):
    """Calls that are to come."""

    def start(
        self, seconds: object, method: object, args: tuple[object, ...], repeats: bool
    ) -> Timer: ...


class Services(Protocol):
    """A simulation, as its World sees it."""

    is_server: bool
    ticking: bool
    replaying: bool
    dt: float
    me: Peer | None
    peers: dict[int, Peer]
    absent: dict[int, Peer]
    roster: RosterService
    messenger: MessageService
    timers: TimerService

    @property
    def game_tick(self) -> int: ...

    @property
    def paused(self) -> bool: ...

    def set_paused(self, paused: bool) -> None: ...

    def save(self) -> None: ...

    def dice(self) -> random.Random: ...

    def extends_prefab(self, build: Callable[..., object]) -> bool:
        """Whether a prefab that overrides it is running, which then may attach to its sprite."""

    def spawn(
        self, recipe: object, owner: Peer | None, position: object, zone: object
    ) -> GameSprite: ...

    def set_zone(self, sprite: object, zone: object, position: object) -> None: ...

    def set_parent(self, sprite: object, parent: object, offset: object) -> None: ...

    def rewind(self, peer: Peer | None, zone: object) -> AbstractContextManager[Past]: ...
