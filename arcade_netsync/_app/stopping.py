"""The ways in which a program is told to end, so that it can say goodbye first."""

import contextlib
import functools
import signal
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

from .._input.window_input import current_window


class _Closable(Protocol):
    """What is closed when the program quits."""

    def close(self) -> None: ...


_open: weakref.WeakSet[_Closable] = weakref.WeakSet()


@contextlib.contextmanager
def stop_signals() -> Iterator[list[int]]:
    """A list that stays empty until a signal to stop. A tick is never cut off halfway."""
    received: list[int] = []
    numbers = _signals("SIGINT", "SIGTERM", "SIGBREAK") + _untouched(_signals("SIGHUP"))
    with _handling(numbers, lambda number, frame: received.append(number)):
        yield received


@contextlib.contextmanager
def window_signals() -> Iterator[list[int]]:
    """The same for a game with a window. A second signal interrupts one that hangs.

    The first raises nothing, since an exception is lost in a callback from C, as in physics.
    """
    received: list[int] = []

    def take(number: int, frame: object) -> None:
        received.append(number)
        if len(received) > 1:
            raise KeyboardInterrupt

    with _handling(_untouched(_signals("SIGINT", "SIGTERM", "SIGBREAK", "SIGHUP")), take):
        yield received


def close_on_quit(thing: _Closable) -> None:
    """On a Mac, close this when the player presses Cmd-Q.

    Cocoa then ends the process from C, so no `finally` or `atexit` runs, and pyglet dispatches no
    event. The only warning is a notification of Cocoa's own.
    """
    if sys.platform == "darwin" and current_window() is not None:
        _open.add(thing)
        _quit_observer()


def _signals(*names: str) -> list[int]:
    """Those that this system has. Only the main thread may handle any."""
    if threading.current_thread() is not threading.main_thread():
        return []
    return [getattr(signal, name) for name in names if hasattr(signal, name)]


def _untouched(numbers: Iterable[int]) -> list[int]:
    """Leaves out a signal that the game handles itself, or that `nohup` has turned off."""
    return [number for number in numbers if _is_usual(signal.getsignal(number))]


def _is_usual(handler: object) -> bool:
    # On a Mac, pyglet sets handlers with the first window. They end the process in mid-tick.
    from_pyglet = getattr(handler, "__module__", None) == "pyglet.app.cocoa"
    return from_pyglet or handler in (signal.SIG_DFL, signal.default_int_handler)


@contextlib.contextmanager
def _handling(numbers: list[int], handler: Callable[[int, Any], object]) -> Iterator[None]:
    previous = [signal.signal(number, handler) for number in numbers]
    try:
        yield
    finally:
        for number, old in zip(numbers, previous, strict=True):
            signal.signal(number, old)


@functools.cache
def _quit_observer() -> object:
    """Made once, and kept alive by the cache: Cocoa does not hold on to an observer."""
    cocoa: Any = sys.modules.get("pyglet.libs.darwin.cocoapy")
    if cocoa is None:  # A headless window has no Cocoa, and no Cmd-Q.
        return None

    class Methods:
        """The observer's methods, as pyglet's Cocoa bridge wants them."""

        subclass = cocoa.ObjCSubclass("NSObject", "NetsyncQuitObserver")

        @subclass.method("v@")  # type: ignore[untyped-decorator]
        def willTerminate_(self, notification: object) -> None:
            for thing in list(_open):
                thing.close()

    observer = cocoa.ObjCClass("NetsyncQuitObserver").alloc().init()
    cocoa.ObjCClass("NSNotificationCenter").defaultCenter().addObserver_selector_name_object_(
        observer,
        cocoa.get_selector("willTerminate:"),
        cocoa.get_NSString("NSApplicationWillTerminateNotification"),
        None,
    )
    # The class holds the callbacks that Cocoa will call.
    return observer, Methods
