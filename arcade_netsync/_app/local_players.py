"""More players on one client: couch play."""

from collections.abc import Callable
from typing import Any

from .._client.client import Client
from .._client.prediction.players import AddedPlayer
from .._errors import NetworkError, UsageError, suggestion
from .._game.controls import Control, Input
from .._game.peer import Peer
from .._input.window_input import WindowInput
from .._types import Window
from .advice import warn_of_pad_names


class LocalPlayer:
    """A player that `NetworkManager.add_player` has added. To the server it is a `Peer` like any.

    Attributes:
        controls: This player's `Input` as it is now. Bots and tests assign to its attributes.
    """

    def __init__(self, client: Client, name: str, keys: type[Input] | None, pad: int | None):
        self._bindings = _bindings(type(client.controls), keys, pad)
        if keys is not None:
            warn_of_pad_names(keys)
        self._client, self._pad = client, pad
        self._added: AddedPlayer = client.players.add(name)
        self.controls: Any = self._added.controls

    @property
    def peer(self) -> Peer | None:
        """None until the server has let the player in, and after leaving."""
        return None if self._added.closed else self._added.peer

    @property
    def error(self) -> NetworkError | None:
        """Why this player was refused, kicked or cut off, or None."""
        return self._added.error

    def send(self, message: object) -> None:
        """Send a message to the server as this player. `world.net.send` is the first player's."""
        if self._added.closed:
            raise UsageError("This player has left the match, and cannot send.")
        self._client.simulation.messenger.send(message, None, self._added.number)

    def leave(self) -> None:
        """Leave the match, while the client's other players stay. Safe to call twice."""
        self._client.players.remove(self._added)

    def _has_pad(self, pad: int) -> bool:
        return pad == self._pad


class Readers:
    """Reads the window for the first player and for each added one."""

    def __init__(self, client: Client, camera: Callable[[], Any]) -> None:
        self.players: list[LocalPlayer] = []
        self._client, self._camera = client, camera
        self._window: Window | None = None
        self._inputs: dict[LocalPlayer | None, WindowInput] = {}

    def is_pad_free(self, pad: int) -> bool:
        """Whether no added player has this pad. The first player reads all that are free."""
        return all(each._pad != pad or each._added.closed for each in self.players)

    def listen_to(self, window: Window | None) -> None:
        """Take this window's events from now on, for the players that there are now."""
        if window is not self._window:
            self.close()
            self._window = window
        for player in [each for each in self.players if each._added.closed]:
            self.players.remove(player)
            if player in self._inputs:
                self._inputs.pop(player).close()
        for each in (None, *self.players) if window is not None else ():
            if each not in self._inputs:
                self._inputs[each] = self._reader_for(each)

    def poll(self) -> None:
        for reader in self._inputs.values():
            reader.poll()

    def after_tick(self) -> None:
        for reader in self._inputs.values():
            reader.after_tick()

    def close(self) -> None:
        while self._inputs:
            self._inputs.popitem()[1].close()

    def _reader_for(self, player: LocalPlayer | None) -> WindowInput:
        assert self._window is not None
        shared = self._camera, self._client.latch
        if player is None:
            return WindowInput(self._window, self._client.controls, *shared, self.is_pad_free)
        return WindowInput(
            self._window, player.controls, *shared, player._has_pad, player._bindings
        )


def _bindings(game: type[Input], keys: type[Input] | None, pad: int | None) -> dict[str, Control]:
    """What `keys` declares anew, and for the other controls the game's own pad bindings."""
    if pad is not None and (type(pad) is not int or pad < 0):
        raise UsageError(f"pad takes a pad's number, counted from 0, not {pad!r}.")
    if keys is not None and not (isinstance(keys, type) and issubclass(keys, Input)):
        raise UsageError(f"keys takes a subclass of {game.__name__} with other keys, not {keys!r}.")
    declared = game._declared
    found = {
        name: _pad_only(control)
        for name, control in declared.items()
        if control.kind not in ("pointer", "wheel")
    }
    for name, control in keys._declared.items() if keys else ():
        if name not in declared:
            raise UsageError(
                f"{game.__name__} has no control {name!r}.{suggestion(name, declared)}"
            )
        if control.kind != declared[name].kind:
            raise UsageError(f"Declare {name!r} with {declared[name].kind}(), as the game does.")
        if control.kind == "choice" and len(control.positive) > declared[name].last_choice + 1:
            raise UsageError(f"{name!r} has more keys than the game has choices.")
        if control is not declared[name]:
            found[name] = control
    return found


def _pad_only(control: Control) -> Control:
    """Keys are blanked and not dropped, since a choice is its key's index."""
    positive, negative = (
        tuple(each if isinstance(each, str) else "" for each in side)
        for side in (control.positive, control.negative)
    )
    if not any(positive + negative):
        positive = negative = ()
    return Control(control.kind, positive, negative, control.stick)
