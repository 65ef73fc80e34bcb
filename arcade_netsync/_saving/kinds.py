"""Which way each type is saved."""

import abc
import collections
import enum
import fractions
import itertools
import random
import sys
import types
import typing
from typing import Any

import numpy as np
import pymunk

from .._game.controls import Input
from .._game.custom import Component
from .._game.peer import Peer
from .._game.timer import Timer
from .._game.values import SCALARS
from .._game.world import World
from .._simulation.entity import Marker
from . import containers, objects, physics, sprites
from .game_code import GameCode
from .kind import Gap, ThingKind


class Sort(enum.Enum):
    """The types that have no `ThingKind`."""

    # Written in place, and leads to nothing else.
    SIMPLE = enum.auto()
    TEXTURE = enum.auto()
    # A tuple or a frozenset.
    BUNDLE = enum.auto()
    METHOD = enum.auto()
    # The library's own records, which a load makes anew.
    IGNORED = enum.auto()
    # A sound, a function and the like. It is saved only as the place where the game made it.
    OPAQUE = enum.auto()


# Values that are rebuilt from these attributes.
NUMBERS: dict[type, tuple[str, ...]] = {
    complex: ("real", "imag"),
    range: ("start", "stop", "step"),
    fractions.Fraction: ("numerator", "denominator"),
}
_CONTAINERS: dict[type, type[containers.ContainerKind]] = {
    collections.OrderedDict: containers.DictKind,
    collections.defaultdict: containers.DictKind,
    dict: containers.DictKind,
    list: containers.ListKind,
    collections.deque: containers.DequeKind,
    set: containers.SetKind,
    random.Random: containers.DiceKind,
}
# What a class of the game's may have as a base, with all of its state still in its attributes.
_PLAIN_BASES = (
    *(object, abc.ABC, typing.Generic, typing.Protocol, types.SimpleNamespace),
    *(Component, Input),
)
_EXACTLY: dict[type, type[ThingKind]] = {
    np.ndarray: containers.ArrayKind,
    np.random.Generator: containers.NumpyDiceKind,
    bytearray: containers.BytesKind,
    itertools.count: containers.CountKind,
    Timer: objects.TimerKind,
    Marker: sprites.MarkerKind,
}


class Kinds(dict[type, ThingKind | Sort]):
    """Looked up by class."""

    def __init__(self, code: GameCode) -> None:
        self._code = code

    def __missing__(self, cls: type) -> ThingKind | Sort:
        found = self[cls] = _sort_of(cls) or _of_library(cls) or self._of_python(cls)
        return found

    def _of_python(self, cls: type) -> ThingKind | Sort:
        foreign = [each for each in cls.__mro__ if not self._code.owns(each)]
        foreign = [each for each in foreign if each not in _PLAIN_BASES]
        if not foreign and cls is not object:
            return objects.ObjectKind(cls)
        if foreign and foreign[0] in (*_CONTAINERS, collections.Counter):
            base = next(each for each in _CONTAINERS if issubclass(cls, each))
            kind = _CONTAINERS[base](base)
            return kind if cls is foreign[0] else containers.WithAttributes(cls, kind)
        is_ours = cls.__module__.partition(".")[0] == "arcade_netsync"
        return Sort.IGNORED if is_ours else Sort.OPAQUE


def _sort_of(cls: type) -> Sort | None:
    if cls in SCALARS or cls in NUMBERS or issubclass(cls, enum.Enum | np.generic | Gap):
        return Sort.SIMPLE
    if issubclass(cls, tuple | frozenset):
        return Sort.BUNDLE
    return Sort.METHOD if cls is types.MethodType else None


def _of_library(cls: type) -> ThingKind | Sort | None:
    if cls in _EXACTLY:
        return _EXACTLY[cls]()
    makers: list[tuple[Any, Any]] = [
        (World, objects.WorldKind),
        (Peer, objects.PeerKind),
        (pymunk.Body, physics.BodyKind),
        (pymunk.Shape, physics.ShapeKind),
        (pymunk.Constraint, physics.JointKind),
        (pymunk.Space, physics.SpaceKind),
    ]
    if (arcade := sys.modules.get("arcade")) is not None:
        makers += [
            (arcade.BasicSprite, sprites.SpriteKind),
            (arcade.SpriteList, sprites.SpriteListKind),
            (arcade.Scene, lambda cls: sprites.SceneKind()),
            (arcade.PhysicsEngineSimple | arcade.PhysicsEnginePlatformer, sprites.EngineKind),
            (arcade.PymunkPhysicsEngine, lambda cls: sprites.PymunkEngineKind()),
            (arcade.Texture, lambda cls: Sort.TEXTURE),
            (arcade.sprite.mixins.PyMunk, lambda cls: Sort.IGNORED),
        ]
    return next((make(cls) for base, make in makers if issubclass(cls, base)), None)
