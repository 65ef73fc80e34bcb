"""What a World class declares, gathered once, and how two peers find that theirs differ."""

import functools
import importlib.metadata
import inspect
import re
import sys
import zlib
from collections.abc import Callable
from typing import Any

from .._errors import UsageError
from .components import Field
from .controls import ControlCodec, Input
from .messages import MessageType
from .world import World


class Prefab:
    def __init__(self, name: str, build: Callable[..., Any]) -> None:
        self.name, self.build = name, build
        self.signature = inspect.signature(build)

    def describe(self) -> str:
        return f"{self.name}({', '.join(list(self.signature.parameters)[1:])})"


class Rules:
    def __init__(self, world_class: type[World]) -> None:
        if not (isinstance(world_class, type) and issubclass(world_class, World)):
            raise UsageError(f"Pass your subclass of net.World itself, not {world_class!r}.")
        controls = world_class.controls
        if not (isinstance(controls, type) and issubclass(controls, Input)):
            raise UsageError(
                f"{world_class.__name__}.controls must be a subclass of net.Input, "
                f"with no parentheses after it, not {controls!r}."
            )
        self.world_class = world_class
        self.controls = ControlCodec(controls)
        members = {name: inspect.getattr_static(world_class, name) for name in dir(world_class)}
        self.fields = {name: each for name, each in members.items() if isinstance(each, Field)}
        methods = {name: each for name, each in members.items() if inspect.isfunction(each)}
        self.prefabs = [
            Prefab(name, vars(each)["_prefab"])
            for name, each in methods.items()
            if "_prefab" in vars(each)
        ]
        self.messages = _message_types(methods)
        self.topics = {
            "engine version": engine_versions(),
            "controls": [f"{name} ({each.kind})" for name, each in controls._declared.items()],
            "prefabs": [each.describe() for each in self.prefabs],
            "world fields": [describe_field(name, each) for name, each in self.fields.items()],
            "messages": [each.description for each in self.messages],
        }
        self.digests = [zlib.crc32(self.detail(topic).encode()) for topic in self.topics]

    def detail(self, topic: str) -> str:
        return "; ".join(self.topics.get(topic, ()))

    def known_classes(self) -> list[object]:
        """Where the enums and named tuples that a peer may name are found."""
        found: list[object] = [cls for message in self.messages for cls in message.classes]
        for base in self.world_class.__mro__[:-2]:
            module = sys.modules.get(base.__module__)
            found += [*vars(base).values(), *(vars(module).values() if module else ())]
        return found


def describe_field(name: str, field: Field) -> str:
    options = ["owner_only"] * field.owner_only + [f"precision={field.precision}"] * bool(
        field.precision
    )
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


def _message_types(methods: dict[str, Any]) -> list[MessageType]:
    handlers = [
        (vars(method)[f"_{side}_message"], side, name)
        for name, method in methods.items()
        for side in ("server", "client")
        if f"_{side}_message" in vars(method)
    ]
    classes = sorted(dict.fromkeys(cls for cls, _, _ in handlers), key=lambda cls: cls.__name__)
    types = {cls: MessageType(cls, number) for number, cls in enumerate(classes)}
    for cls, side, name in handlers:
        if other := getattr(types[cls], f"{side}_handler"):
            raise UsageError(
                f"Both {other} and {name} are marked @on_{side}({cls.__name__}). Keep one of them."
            )
        setattr(types[cls], f"{side}_handler", name)
    return list(types.values())
