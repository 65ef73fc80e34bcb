"""All that a World may ask of the library. The server's and a client's simulation provide it."""

import random
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol

from .past import Past
from .peer import Peer


class Services(Protocol):
    """Sprites come in as the game's own objects, unchecked. `World` and `WorldNet` say the rest."""

    is_server: bool
    replaying: bool
    me: Peer | None
    peers: dict[int, Peer]

    @property
    def game_tick(self) -> int: ...

    @property
    def paused(self) -> bool: ...

    def set_paused(self, paused: bool) -> None: ...

    def dice(self) -> random.Random: ...

    def extends_prefab(self, build: Callable[..., object]) -> bool:
        """Whether a prefab that overrides it is running, which then may attach to its sprite."""

    def spawn(self, recipe: Any, owner: Peer | None, position: Any) -> Any: ...

    def rewind(self, peer: Peer | None) -> AbstractContextManager[Past]: ...

    def owned_by(self, peer: Peer) -> list[Any]: ...

    def player_of(self, peer: Peer) -> Any: ...

    def set_player(self, peer: Peer, sprite: Any) -> None: ...

    def set_owner(self, sprite: Any, peer: Peer | None) -> None: ...

    def set_parent(self, sprite: Any, parent: Any, offset: Any) -> None: ...

    def send(self, message: object, to: Any) -> None: ...

    def emit(self, message: object, sprite: Any) -> None: ...

    def once(self, site: object, effect: Callable[[], object]) -> None: ...

    def emit_effect(self, show: Callable[..., object], args: tuple[Any, ...], kwargs: Any) -> bool:
        """False if the caller should just run it, as when one effect calls another."""

    def add_bot(self, name: str) -> Peer: ...

    def kick(self, peer: Peer, reason: str) -> None: ...
