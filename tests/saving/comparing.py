"""Spelling out all that a World holds, with no help from the library's saves."""

import collections
import enum
import itertools
import random
import shutil
import types

import arcade
import numpy as np
import pymunk

import arcade_netsync as net
from arcade_netsync.testing import Match

SPRITE = "position", "angle", "velocity", "change_angle", "scale", "size", "color", "visible"
BODY = "position", "angle", "velocity", "angular_velocity", "mass", "body_type", "is_sleeping"
JOINT = "a", "b", "max_force", "rest_length", "rate", "distance", "anchor_a", "anchor_b"
ENGINE = "player_sprite", "walls", "ladders", "jumps_since_ground", "gravity_constant"
NOT_THE_GAMES = "net", "pymunk", "remove_from_sprite_lists", "update_spatial_hash"


def named(thing, names):
    return [(name, getattr(thing, name)) for name in names if hasattr(thing, name)]


def attributes(thing):
    slots = [n for cls in type(thing).__mro__ for n in vars(cls).get("__slots__", ())]
    own = sorted(getattr(thing, "__dict__", ())) or slots
    return named(thing, [name for name in own if name not in NOT_THE_GAMES])


def parts_of(thing):
    if isinstance(thing, arcade.BasicSprite):
        # A save need not keep a list that the game has thrown away, if the game marks it so.
        lists = [each for each in thing.sprite_lists if not hasattr(each, "is_thrown_away")]
        own = [("owner", net.owner(thing)), ("lists", len(lists))]
        own += ("texture", thing.texture.atlas_name), ("hit box", thing.hit_box.points)
        looks = named(thing, (*SPRITE, "depth", "properties"))
        return [*own, *looks, *(attributes(thing) if hasattr(thing, "__dict__") else ())]
    if isinstance(thing, arcade.SpriteList):
        return [*named(thing, ("visible", "color")), *enumerate(thing)]
    if isinstance(thing, arcade.Scene):
        return [*sorted(thing._name_mapping.items()), ("order", tuple(thing._sprite_lists))]
    if isinstance(thing, arcade.PhysicsEngineSimple | arcade.PhysicsEnginePlatformer):
        return named(thing, ENGINE)
    if isinstance(thing, arcade.PymunkPhysicsEngine):
        return [("space", thing.space), ("sprites", len(thing.sprites))]
    if isinstance(thing, pymunk.Space):
        places = sorted((*body.position, *body.velocity) for body in thing.bodies)
        counts = len(thing.shapes), len(thing.constraints)
        return [("gravity", thing.gravity), ("bodies", repr(places)), ("counts", counts)]
    if isinstance(thing, pymunk.Body):
        return [("in", thing.space is not None), *(named(thing, BODY) if thing.space else ())]
    if isinstance(thing, pymunk.Shape):
        return named(thing, ("body", "friction", "sensor", "filter", "radius"))
    if isinstance(thing, pymunk.Constraint):
        return named(thing, JOINT)
    if isinstance(thing, net.Peer):
        own = [pair for pair in attributes(thing) if pair[0] not in net.Peer.__annotations__]
        return [*named(thing, ("id", "name")), *own]
    if isinstance(thing, dict):
        pairs = enumerate(thing.items())
        return [each for n, (k, v) in pairs for each in ((f"key {n}", k), (f"item {n}", v))]
    if isinstance(thing, set | frozenset):
        return [("items", repr(sorted(each for each in map(repr, thing) if "0x" not in each)))]
    if isinstance(thing, list | tuple | collections.deque):
        return [*enumerate(thing), *named(thing, ["maxlen"]), *attributes(thing)]
    if isinstance(thing, random.Random):
        return [("state", hash(thing.getstate()[1]))]
    if isinstance(thing, np.ndarray | bytearray | itertools.count | range | enum.Enum):
        return [("repr", repr(thing))]
    if isinstance(thing, types.MethodType):
        return [("name", thing.__name__), ("of", thing.__self__)]
    if hasattr(thing, "remaining"):
        return [("remaining", thing.remaining)]
    is_games = type(thing).__module__.startswith(("tests", "arcade_netsync_demo", "types", "docs"))
    return attributes(thing) if is_games or isinstance(thing, net.World) else []


def spelled_out(world):
    """Each path, with the value there. A thing that is met again gives its first path."""
    peers = world.net.peers
    waiting = collections.deque([("self", world), ("tick", world.tick), ("peers", tuple(peers))])
    waiting += [(f"player {peer.id}", world.net.player_of(peer)) for peer in peers]
    found, paths = {"paused": world.net.paused}, {}
    while waiting:
        path, thing = waiting.popleft()
        if thing is None or type(thing) in (bool, int, float, str, bytes):
            found[path] = thing
        elif id(thing) in paths and not isinstance(thing, tuple | frozenset | types.MethodType):
            found[path] = f"is {paths[id(thing)][0]}"
        elif isinstance(thing, arcade.Texture):
            found[path] = thing.atlas_name
        else:
            paths[id(thing)] = path, thing
            is_look = path.rpartition(".")[2] in (*SPRITE, "hit box") or ".hit box." in path
            found[path] = "" if is_look else type(thing).__name__
            waiting += ((f"{path}.{name}", part) for name, part in parts_of(thing))
    return found


def mismatches(one, other, most=5):
    ours, theirs = spelled_out(one), spelled_out(other)
    paths = [path for path in ours | theirs if ours.get(path, ...) != theirs.get(path, ...)]
    return [f"{p}: {ours.get(p, ...)!r} and {theirs.get(p, ...)!r}" for p in paths[:most]]


class Saves:
    """Starts matches that save, each to a file of its own."""

    def __init__(self, folder):
        self.folder, self.files, self.count = folder, {}, 0

    def start(self, world, source=None, clients=0, **settings):
        self.count += 1
        file = self.folder / f"{self.count}.save"
        if source is not None:
            shutil.copy(source, file)
        match = Match(world, clients, save=file, **settings)
        self.files[match] = file
        return match

    def take(self, match):
        """The file, with the match as it is after one more tick."""
        match.server.world.net.save()
        match.step()
        return self.files[match]

    def fork(self, match, world=None, **settings):
        return self.start(world or type(match.server.world), self.take(match), **settings)

    def close(self):
        for match in self.files:
            match.close()


def assert_go_on_alike(unbroken, loaded, ticks):
    for tick in range(ticks + 1):
        assert mismatches(unbroken.server.world, loaded.server.world) == [], f"after {tick} ticks"
        unbroken.step()
        loaded.step()
