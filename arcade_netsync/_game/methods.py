"""Prefabs and effects: the World's methods that are called on one peer and run on others."""

import functools
import inspect
import logging
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from .._errors import Malformed, UsageError
from .._types import Raw, Value
from .inspection import discards_result_of
from .values import SENDABLE, Unsendable, Values

log = logging.getLogger("arcade_netsync")

S = TypeVar("S")
S_co = TypeVar("S_co", covariant=True)
W = TypeVar("W")
P = ParamSpec("P")


class Recipe(Generic[S_co]):
    """A prefab with its arguments. Calling a `@prefab` method gives one; pass it to `spawn`."""

    __slots__ = "_args", "_build", "_kwargs", "_made_at"

    def __init__(
        self,
        build: Callable[..., S_co],
        args: tuple[Value, ...],
        kwargs: Any,
        caller: FrameType | None,
    ) -> None:
        self._build = build
        self._args = args
        self._kwargs = kwargs
        self._made_at = (id(caller.f_code), caller.f_lasti) if caller else (0, 0)

    # The default argument outlives this module's globals when Python shuts down.
    def __del__(self, current_frame: Callable[[], FrameType] = sys._getframe) -> None:
        """Only a bare `self.coin()` is surely a mistake: a game may choose among recipes."""
        frame = current_frame().f_back
        if frame is not None and discards_result_of(frame, *self._made_at):
            _warn_of_no_spawn(self._build.__name__, frame.f_code.co_filename, frame.f_lineno)

    def __repr__(self) -> str:
        return f"<Recipe {self._build.__name__}>"

    def __getattr__(self, name: str) -> Any:
        raise _NotASprite(self._build.__name__, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self.__slots__:
            raise _NotASprite(self._build.__name__, name)
        object.__setattr__(self, name, value)


@functools.cache
def _warn_of_no_spawn(prefab_name: str, file: str, line: int) -> None:
    log.warning(
        "%s, line %s: calling the prefab %s() builds nothing. Write self.spawn(self.%s(...)).",
        file,
        line,
        prefab_name,
        prefab_name,
    )


class _NotASprite(UsageError, AttributeError):
    """A recipe was taken for the sprite that it would build."""

    def __init__(self, prefab_name: str, attribute: str) -> None:
        super().__init__(
            f"{prefab_name}() gives a recipe, which has no {attribute!r}. To get the sprite, "
            f"write self.spawn(self.{prefab_name}()). To extend the prefab, override it under the "
            f"same name and call super().{prefab_name}(), or move what both need to a plain method."
        )


def prefab(build: Callable[Concatenate[W, P], S]) -> Callable[Concatenate[W, P], Recipe[S]]:
    """Marks a World method that builds and returns a sprite. It runs on every peer.

    Calling the method builds nothing yet: it gives a recipe for `World.spawn`. Its arguments cross
    the wire, so pass names and numbers, not textures. In a subclass's prefab of the same name,
    `super()` gives the sprite itself, to add to.
    """

    @functools.wraps(build)
    def recipe(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        # A World's own `__init__` may make recipes, before it has a `net`.
        if hasattr(self, "net") and self.net._simulation.extends_prefab(build):
            return build(self, *args, **kwargs)
        return Recipe(build, args, kwargs, sys._getframe().f_back)

    recipe._prefab = build  # type: ignore[attr-defined]
    return recipe


def effect(show: Callable[Concatenate[W, P], object]) -> Callable[Concatenate[W, P], None]:
    """Marks a World method that plays a sound or shows particles. It runs once on each client.

    Call it on the server or in a step function. It is an event, as with `emit`, about its first
    argument that is a sprite, or else about the sprite being stepped. It never runs on the server.

    Example:
        ```python
        @net.effect
        def boom(self, loudness):
            self.boom_sound.play(loudness)
        ```
    """

    @functools.wraps(show)
    def announce(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> None:
        if not self.net._simulation.messenger.emit_effect(show, args, kwargs):
            show(self, *args, **kwargs)

    announce._effect = show  # type: ignore[attr-defined]
    return announce


def inherit_marks(world_class: type) -> None:
    """A method that overrides a prefab or an effect is one too, whether or not it is marked."""
    for name, method in list(vars(world_class).items()):
        if not inspect.isfunction(method) or vars(method).keys() & {"_prefab", "_effect"}:
            continue
        overridden = [vars(base).get(name) for base in world_class.__mro__[1:]]
        for mark, decorator in (("_prefab", prefab), ("_effect", effect)):
            if any(hasattr(each, mark) for each in overridden):
                marked: Any = decorator(method)
                marked._unmarked = True
                setattr(world_class, name, marked)


class Method:
    """One of a World's prefabs or effects, whose arguments cross the wire."""

    def __init__(self, name: str, run: Callable[..., Any]) -> None:
        self.name = name
        self.run = run
        if sys.version_info >= (3, 14):  # It would evaluate names imported only for type checking.
            from annotationlib import Format

            self.signature = inspect.signature(run, annotation_format=Format.STRING)
        else:
            self.signature = inspect.signature(run)

    def describe(self) -> str:
        return f"{self.name}({', '.join(list(self.signature.parameters)[1:])})"

    def to_wire(
        self, args: tuple[Value, ...], kwargs: dict[str, Value], values: Values, what: str
    ) -> list[Raw]:
        """Nothing for no arguments. Else whether the last is a dict of keywords, then each."""
        try:
            bound = self.signature.bind(None, *args, **kwargs)
        except TypeError as error:
            raise UsageError(
                f"Wrong arguments for the {what} {self.describe()}: {error}."
            ) from None
        given = [*bound.args[1:], *([bound.kwargs] if bound.kwargs else ())]
        try:
            raw = [bool(bound.kwargs), *map(values.to_wire, given)] if given else []
        except Unsendable as error:
            raise UsageError(
                f"An argument of the {what} {self.name!r} is {error}, which cannot be sent. "
                f"Pass {SENDABLE}."
            ) from None
        return raw

    def bound(self, world: object, raw: Raw, values: Values) -> Callable[[], Any]:
        """The call that `raw` describes. Every peer calls with the same values that way."""
        if type(raw) is not list:
            raise Malformed("bad arguments")
        args = [values.from_wire(each) for each in raw[1:]]
        kwargs = args.pop() if args and raw[0] is True else {}
        try:
            self.signature.bind(world, *args, **kwargs)
        except TypeError as error:
            raise Malformed("bad arguments") from error
        return functools.partial(self.run, world, *args, **kwargs)
