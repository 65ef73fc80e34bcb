"""A World's timers. They count the game's ticks, so a pause stops them, and only the server's fire.

Each waits under the tick in which it is due, so a tick with none due costs one look-up.
"""

import inspect
import itertools
import logging
import math
from collections.abc import Callable, Iterator
from functools import partial
from numbers import Real
from typing import Any

from .._errors import UsageError, server_only
from .._game.methods import Method
from .._game.peer import Peer
from .._game.services import Services
from .._game.timer import Timer
from .._game.values import SENDABLE, Values, copy_of
from .._game.world import World
from .._types import Value
from .entity import entity_or_none
from .references import References
from .scope import current_scope

log = logging.getLogger("arcade_netsync")

# Seconds: over 30 years. The ticks of a longer timer could not be counted exactly.
_LONGEST = 1e9
# Ticks. It keeps a tenth of a second, which is 6.000000000000001 ticks, from taking 7.
_ROUNDING = 1e-6


class Timers:
    """Starts, keeps and calls them."""

    def __init__(
        self, simulation: Services, world: World, values: Values, references: References[Any]
    ) -> None:
        # Each one that has not ended, with the sprites and peers among its arguments.
        self.running: dict[Timer, tuple[object, ...]] = {}
        self._simulation = simulation
        self._world = world
        self._values = values
        self._references = references
        self._by_tick: dict[int, set[Timer]] = {}
        # The game's tick up to which all have been called.
        self._done_until = 0
        self._serials = itertools.count()
        self._methods: dict[object, Method] = {}
        self._warned = False

    def start(
        self, seconds: object, method: object, args: tuple[Value, ...], repeats: bool
    ) -> Timer:
        simulation, scope = self._simulation, current_scope.get()
        call = "self.net.every" if repeats else "self.net.after"
        ticks = _checked_seconds(seconds, call, repeats) / simulation.dt
        target = self._method_for(method, call)
        if not (simulation.is_server or simulation.ticking or scope):
            raise server_only(f"Outside setup, prefabs and step functions, {call}()")
        serial, now = next(self._serials), simulation.game_tick
        timer = Timer(self, serial, now, max(ticks, 1), repeats, target.name, args)
        if not simulation.is_server:
            return timer
        if scope is None:
            self._add(timer, self._mentions(target, args))
        else:
            # A prefab's sprite becomes a value when the prefab ends. One that fails starts nothing.
            scope.timers[timer] = partial(self._mentions, target, args)
        timer._args = copy_of(args)
        return timer

    def start_built(self, timers: dict[Timer, Callable[[], tuple[object, ...]]]) -> None:
        """`setup` or a prefab has ended, in which these were started."""
        for timer, mentions in timers.items():
            self._add(timer, mentions())

    def cancel(self, timer: Timer) -> None:
        if (scope := current_scope.get()) is not None:
            scope.timers.pop(timer, None)
        if self.running.pop(timer, None) is not None:
            tick = _due_tick(timer)
            self._by_tick[tick].remove(timer)
            if not self._by_tick[tick]:
                del self._by_tick[tick]

    def remaining(self, timer: Timer) -> float:
        simulation, scope = self._simulation, current_scope.get()
        if not simulation.is_server:
            self._warn_of_reading(timer)
        if not (self._is_wanted(timer) or (scope and timer in scope.timers)):
            return 0.0
        return max(_due_tick(timer) - simulation.game_tick, 0) * simulation.dt

    def due(self) -> Iterator[Callable[[], object]]:
        """This tick's calls, oldest timer first. Each may cancel those after it."""
        if not self._by_tick:  # A match need not have begun at tick 0.
            self._done_until = self._simulation.game_tick
            return
        while self._done_until < self._simulation.game_tick:
            tick = self._done_until + 1
            if tick in self._by_tick:
                yield from self._calls_at(tick)
            self._done_until = tick

    def catch_up(self) -> None:
        """Those that came due while a player was absent are due again in the next tick."""
        for timer, mentions in list(self.running.items()):
            late = self._done_until + 1 - _due_tick(timer)
            if late > 0 and not any(map(self._is_absent, mentions)):
                self.cancel(timer)
                timer._start += late
                self._add(timer, mentions)

    def can_call(self, timer: Timer) -> bool:
        """Whether the World has the method of one from a save, and that takes its arguments."""
        found = inspect.getattr_static(type(self._world), timer._method, None)
        if not inspect.isfunction(found):
            return False
        try:
            self._mentions(self._method_for(found.__get__(self._world), ""), timer._args)
        except UsageError:
            return False
        return True

    def replace_all(self, timers: list[Timer]) -> None:
        """For a load. These are the ones that run, from this tick on."""
        self.running.clear()
        self._by_tick.clear()
        self._done_until = self._simulation.game_tick
        self._serials = itertools.count(max((each._serial for each in timers), default=0) + 1)
        for timer in timers:
            target = self._method_for(getattr(self._world, timer._method), "")
            self._add(timer, self._mentions(target, timer._args))

    def _calls_at(self, tick: int) -> Iterator[Callable[[], object]]:
        for timer in sorted(self._by_tick[tick], key=lambda timer: timer._serial):
            is_wanted, mentions = self._is_wanted(timer), self.running.get(timer, ())
            if is_wanted and any(map(self._is_absent, mentions)):
                continue
            self.cancel(timer)
            if not is_wanted:
                continue
            if timer._repeats:
                timer._calls += 1
                self._add(timer, mentions)
            yield partial(getattr(self._world, timer._method), *timer._args)

    def _add(self, timer: Timer, mentions: tuple[object, ...]) -> None:
        self.running[timer] = mentions
        self._by_tick.setdefault(_due_tick(timer), set()).add(timer)

    def _is_wanted(self, timer: Timer) -> bool:
        return timer in self.running and not any(map(self._has_left, self.running[timer]))

    def _has_left(self, argument: object) -> bool:
        """Whether it is a peer that has left, or a sprite that went with its owner or its zone."""
        if isinstance(argument, Peer):
            return not self._references.is_seated(argument)
        entity = entity_or_none(argument)
        if entity is None or entity.present:
            return False
        return self._has_left(entity.owner) or (entity.zone is not None and not entity.zone.present)

    def _is_absent(self, argument: object) -> bool:
        """Whether it is an absent peer, or one's sprite."""
        peer = argument if isinstance(argument, Peer) else entity_or_none(argument).owner
        return peer is not None and peer.id in self._simulation.absent

    def _mentions(self, target: Method, args: tuple[Value, ...]) -> tuple[object, ...]:
        """The sprites and peers among the arguments, which are checked on the way."""
        with self._references.noting() as mentioned:
            target.to_wire(args, {}, self._values, "timer's method")
        return tuple(mentioned.values())

    def _method_for(self, method: object, call: str) -> Method:
        is_own = inspect.ismethod(method) and method.__self__ is self._world
        function = getattr(method, "__func__", None) if is_own else None
        if function not in self._methods:
            name = _attribute_name(type(self._world), function) if is_own else None
            if function is None or name is None:
                raise UsageError(
                    f"{call}() takes a method of this World and then its arguments, not "
                    f"{_described(method)}. Write a method that does the work, and pass it with no "
                    f"parentheses: {call}(3, self.respawn, peer). An argument may be {SENDABLE}."
                )
            if hasattr(function, "_prefab"):
                raise UsageError(
                    f"{call}() was given the prefab {name}, and calling that builds nothing. "
                    f"Pass a method that runs self.spawn(self.{name}(...))."
                )
            self._methods[function] = Method(name, function)
        return self._methods[function]

    def _warn_of_reading(self, timer: Timer) -> None:
        if not self._warned:
            self._warned = True
            log.warning(
                "A client read `remaining` of the timer for %s, which is always 0 there: timers "
                "run on the server. To show it, copy it to a field in on_tick. For a cooldown in a "
                "step function, count down an attribute that is in Predicted's state.",
                timer._method,
            )


def _due_tick(timer: Timer) -> int:
    """Counted from the start, so that an interval that is no whole number of ticks never drifts."""
    return timer._start + math.ceil((timer._calls + 1) * timer._ticks - _ROUNDING)


def _checked_seconds(seconds: object, call: str, repeats: bool) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, Real):
        raise UsageError(
            f"{call}() takes the seconds first and then the method, as in "
            f"{call}(3, self.bring_wave). It was given {_described(seconds)} first."
        )
    if seconds < 0 or not seconds <= _LONGEST or (repeats and seconds == 0):
        least = "above 0" if repeats else "from 0"
        raise UsageError(f"{call}() takes seconds {least} up to {_LONGEST:,.0f}, not {seconds}.")
    return float(seconds)


def _attribute_name(world_class: type, function: object) -> str | None:
    """An alias, a private method or a decorated one may differ from its `__name__`."""
    names = [getattr(function, "__name__", ""), *dir(world_class)]
    found = (name for name in names if inspect.getattr_static(world_class, name, None) is function)
    return next(found, None)


def _described(thing: object) -> str:
    name = getattr(thing, "__qualname__", None)
    return "a lambda" if name and name.endswith("<lambda>") else name or repr(thing)
