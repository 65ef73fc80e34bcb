"""What a World class declares, gathered once, and how two peers find that theirs differ."""

import functools
import importlib.metadata
import inspect
import re
import zlib
from typing import Any

from .._errors import UsageError
from .classes import Classes
from .components import Field
from .controls import ControlCodec, Input
from .messages import MessageType
from .methods import Method
from .on_change import change_handlers
from .world import World


class Rules:
    """A World class's controls, fields, prefabs, messages and effects.

    Prefabs and effects go by the names of their attributes. `recorded_as` is the format of a
    recording, for the numbers and names that its release gave.
    """

    def __init__(self, world_class: type[World], recorded_as: int | None = None) -> None:
        if not (isinstance(world_class, type) and issubclass(world_class, World)):
            raise UsageError(f"Pass your subclass of net.World itself, not {world_class!r}.")
        controls = world_class.controls
        if not (isinstance(controls, type) and issubclass(controls, Input)):
            raise UsageError(
                f"{world_class.__name__}.controls must be a subclass of net.Input, "
                f"with no parentheses after it, not {controls!r}."
            )
        self.world_class = world_class
        # In format 1, an override that is not marked hides its base class's prefab or handler.
        inherit = recorded_as != 1
        self._qualifies_classes = recorded_as not in (1, 3)
        self.controls = ControlCodec(controls)
        members = {name: inspect.getattr_static(world_class, name) for name in dir(world_class)}
        self.fields = {name: each for name, each in members.items() if isinstance(each, Field)}
        marks = {name: vars(each) for name, each in members.items() if inspect.isfunction(each)}
        self.prefabs = [
            Method(name, found["_prefab"])
            for name, found in marks.items()
            if "_prefab" in found and (inherit or "_unmarked" not in found)
        ]
        self.effects = {
            name: Method(name, found["_effect"])
            for name, found in marks.items()
            if "_effect" in found
        }
        # By the function that was marked: each prefab's number, and each effect.
        sources = _by_function(world_class, self.prefabs, "_prefab")
        self.sources = {build: self.prefabs.index(each) + 1 for build, each in sources.items()}
        self.effect_of = _by_function(world_class, list(self.effects.values()), "_effect")
        self.messages = _message_types(world_class, marks, inherit)
        # The methods that hear of each field's changes. Peers need not agree on them.
        self.change_handlers = change_handlers(world_class, list(marks))
        self.topics = {
            "engine version": engine_versions(),
            "controls": [f"{name} ({each.kind})" for name, each in controls._declared.items()],
            "prefabs": [each.describe() for each in self.prefabs],
            "world fields": [describe_field(name, each) for name, each in self.fields.items()],
            "messages": [each.description for each in self.messages],
            "effects": [each.describe() for each in self.effects.values()],
        }
        self.digests = [zlib.crc32(self.detail(topic).encode()) for topic in self.topics]

    def detail(self, topic: str) -> str:
        return "; ".join(self.topics.get(topic, ()))

    def classes(self) -> Classes:
        in_messages = [cls for message in self.messages for cls in message.classes]
        return Classes(self.world_class, in_messages, self._qualifies_classes)


def _by_function(world_class: type, methods: list[Method], mark: str) -> dict[object, Method]:
    """A function that is overridden stands for the method that overrides it."""
    return {
        getattr(vars(base).get(each.name), mark, each.run): each
        for base in reversed(world_class.__mro__)
        for each in methods
    } | {each.run: each for each in methods}


def describe_field(name: str, field: Field) -> str:
    options = [
        *["owner_only"] * field.owner_only,
        *["visible"] * bool(field.visible),
        *[f"precision={field.precision}"] * bool(field.precision),
    ]
    return f"{name} ({', '.join(options)})" if options else name


def difference(ours: str, theirs: str, them: str = "the server") -> str:
    """Say how two lists, each joined by semicolons, differ."""
    here, there = (text.split("; ") if text else [] for text in (ours, theirs))
    sides = (
        (f"only {them} has", [each for each in there if each not in here]),
        ("only this game has", [each for each in here if each not in there]),
    )
    found = "; ".join(f"{who} {', '.join(items)}" for who, items in sides if items)
    return found or "their order differs"


@functools.cache
def engine_versions() -> list[str]:
    """Physics results change between minor versions of either, and then every tick is corrected."""
    found = []
    for package in ("arcade", "pymunk"):
        try:
            version = importlib.metadata.version(package)
        except importlib.metadata.PackageNotFoundError:  # A frozen program may carry no metadata.
            module = importlib.import_module(package)
            version = str(getattr(module, "__version__", None) or module.version)
        found.append(f"{package} {'.'.join(re.findall('[0-9]+', version)[:2])}")
    return found


def _message_types(world_class: type, marks: dict[str, Any], inherit: bool) -> list[MessageType]:
    handlers: dict[tuple[type, str], str] = {}
    for side in ("server", "client"):
        mark = f"_{side}_message"
        for name, found in marks.items():
            if mark in found and (other := handlers.setdefault((found[mark], side), name)) != name:
                raise UsageError(
                    f"Both {other} and {name} are marked @on_{side}({found[mark].__name__}). "
                    "Keep one of them."
                )
        for name, found in marks.items() if inherit else ():
            if mark not in found and (cls := _inherited_mark(world_class, name, mark)):
                handlers.setdefault((cls, side), name)
    classes = sorted(dict.fromkeys(cls for cls, _ in handlers), key=lambda cls: cls.__name__)
    types = {cls: MessageType(cls, number) for number, cls in enumerate(classes)}
    for (cls, side), name in handlers.items():
        setattr(types[cls], f"{side}_handler", name)
    return list(types.values())


def _inherited_mark(world_class: type, name: str, mark: str) -> Any:
    methods = (vars(base).get(name) for base in world_class.__mro__)
    return next((getattr(method, mark) for method in methods if hasattr(method, mark)), None)
