"""A game's own components.

What one saves is a field of its sprite, named as `Trail()`. So snapshots, rollback, late joiners
and recordings need to know nothing of components: they read and write a `ComponentHost` where
they would the sprite.
"""

from typing import Any, Literal, get_args

from .._errors import UsageError, suggestion
from .._held_errors import HeldErrors
from .._types import GameSprite, Value
from .changes import is_unchanged, memo_of
from .components import BuiltIn
from .values import copy_of

Sync = Literal["shown", "predicted", "server"]


class Component:
    """The base of a game's own components. Override what you need, and pass one to `attach`.

    A component holds options, and the sprite holds the data. So one may serve many sprites.

    Attributes:
        sync: Where the value of `save` goes. With "shown", the server changes it and clients
            get it, as a field. With "predicted", it also rolls back, as `state` does. With
            "server", it is never sent.
    """

    sync: str = "shown"

    def on_attach(self, sprite: GameSprite) -> None:
        """Give the sprite its data. Runs on every peer, when the prefab ends."""

    def on_step(self, sprite: GameSprite, controls: Any, dt: float) -> None:
        """One tick, after the step function. Runs wherever the sprite is simulated.

        `controls` is None if the sprite has no owner.
        """

    def on_remove(self, sprite: GameSprite) -> None:
        """The sprite is gone from this peer. A death that is only predicted does not count."""

    def save(self, sprite: GameSprite) -> Value:
        """The data, as any value that a field can hold. It is called often: change nothing."""

    def load(self, sprite: GameSprite, value: Value) -> None:
        """Put back what `save` returned, here or on the server."""
        raise NotImplementedError("a component with a save() needs a load(self, sprite, value)")


class CustomComponents(BuiltIn):
    """All of a game's own components on one sprite, in the order of `attach`."""

    def __init__(self, components: list[Component]) -> None:
        self._components = components
        self.by_name: dict[str, Component] = {}
        for each in components:
            name = type(each).__name__
            if each.sync not in get_args(Sync):
                raise UsageError(
                    f'{name}.sync must be "shown", "predicted" or "server", not {each.sync!r}.'
                    + suggestion(str(each.sync).lower(), get_args(Sync))
                )
            while f"{name}()" in self.by_name:
                name += "'"
            self.by_name[f"{name}()"] = each

    @property
    def saving(self) -> list[str]:
        """The names of those that have a `save`."""
        return [name for name, each in self.by_name.items() if _has(each, "save")]

    def _traits(self) -> dict[str, Value]:
        saving = ((name, self.by_name[name]) for name in self.saving)
        return {"saved": tuple((name, each.sync) for name, each in saving if each.sync != "server")}

    def _extending(self, earlier: Any) -> BuiltIn:
        by_class = {type(each): each for each in (*earlier._components, *self._components)}
        return CustomComponents(list(by_class.values()))


class ComponentHost:
    """Runs one sprite's components. Its attributes are the sprite's, and what each one saves."""

    __slots__ = "__attached", "__components", "__sprite", "__stepped"

    def __init__(self, sprite: GameSprite, components: CustomComponents) -> None:
        self.__sprite = sprite
        self.__components = components.by_name
        self.__stepped = [each for each in components.by_name.values() if _has(each, "on_step")]
        self.__attached = False

    def __getattr__(self, name: str) -> Any:
        if name in self.__components:
            return self.__call(self.__components[name], "save")
        return getattr(self.__sprite, name)

    def __setattr__(self, name: str, value: Value) -> None:
        if name.startswith("_ComponentHost__"):
            object.__setattr__(self, name, value)
        elif name not in self.__components:
            setattr(self.__sprite, name, value)
        elif self.__attached:
            self.__call(self.__components[name], "load", value)

    @property
    def has_component_steps(self) -> bool:
        return bool(self.__stepped)

    @property
    def components_attached(self) -> bool:
        return self.__attached

    def attach_components(self) -> None:
        if not self.__attached:
            self.__attached = True
            self.__call_all("on_attach")

    def remove_components(self) -> None:
        if self.__attached:
            self.__attached = False
            self.__call_all("on_remove")

    def step_components(self, controls: Any, dt: float, is_server: bool) -> None:
        for each in self.__stepped:
            if is_server or each.sync == "predicted":
                self.__call(each, "on_step", controls, dt)
                continue
            # Only the server changes this value, so what a client's step does to it is undone.
            before = copy_of(self.__call(each, "save"))
            self.__call(each, "on_step", controls, dt)
            if not is_unchanged(memo_of(before), self.__call(each, "save")):
                self.__call(each, "load", before)

    def __call_all(self, method: str) -> None:
        """One that raises costs no other its call."""
        with (errors := HeldErrors()).holding():
            for each in self.__components.values():
                with errors:
                    self.__call(each, method)

    def __call(self, component: Component, method: str, *args: Any) -> Any:
        try:
            return getattr(component, method)(self.__sprite, *args)
        except Exception as error:
            raise UsageError(
                f"{type(component).__qualname__}.{method} raised {type(error).__name__}: {error}"
            ) from error


def _has(component: Component, method: str) -> bool:
    return getattr(type(component), method) is not getattr(Component, method)
