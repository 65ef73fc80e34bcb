"""Using a pad without taking it from the game's own code.

On Windows and macOS, all of pyglet's `Controller` objects for one pad sit on the same device, and
all of its `ControllerManager`s on the same source of events. Each new one replaces the handlers
of the last, and a device refuses to be opened twice. The game may make its own before ours or
after, so ours must neither replace nor be replaceable.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from .._types import Controller

Handler = Callable[..., Any]


class HandlerLayer:
    """Keeps the handlers that pyglet sets for us in a frame of their own, beneath the game's."""

    def __init__(self) -> None:
        self._frames: dict[Any, dict[str, Handler]] = {}

    @contextlib.contextmanager
    def collecting(self) -> Iterator[None]:
        """Take every handler that is set meanwhile, on whichever object."""
        from pyglet.event import EventDispatcher

        def set_handler(dispatcher: Any, name: str, handler: Handler) -> None:
            # A manager makes the Controller of a pad that is plugged in later inside this one.
            wrapped = self.collecting()(handler) if name == "on_connect" else handler
            self._frame_of(dispatcher)[name] = wrapped

        original = EventDispatcher.set_handler
        setattr(EventDispatcher, "set_handler", set_handler)  # noqa: B010 (mypy forbids `=`)
        try:
            yield
        finally:
            setattr(EventDispatcher, "set_handler", original)  # noqa: B010

    def remove(self) -> None:
        for dispatcher, ours in self._frames.items():
            dispatcher._event_stack = [f for f in dispatcher._event_stack if f is not ours]
        self._frames.clear()

    def _frame_of(self, dispatcher: Any) -> dict[str, Handler]:
        if dispatcher not in self._frames:
            self._frames[dispatcher] = {}
            # pyglet sets handlers in the first frame, so that one must not be ours.
            theirs = dispatcher._event_stack or [{}]
            dispatcher._event_stack = [*theirs, self._frames[dispatcher]]
        return self._frames[dispatcher]


def open_shared(controller: Controller) -> None:
    """Open a pad so that the game can still open it too."""
    device = controller.device
    controller.open()
    if "open" not in vars(device):
        really_open = device.open

        def open_unless_open(*args: Any, **kwargs: Any) -> None:
            if not device.is_open:
                really_open(*args, **kwargs)

        device.open = open_unless_open  # type: ignore[method-assign]


def has_listeners(device: Any) -> bool:
    """Whether any `Controller` still reads this device."""
    return any(frame for control in device.get_controls() for frame in control._event_stack)
