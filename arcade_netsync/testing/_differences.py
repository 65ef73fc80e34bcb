"""Every way in which a client's World differs from the server's, in sentences."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import pymunk

from .._client.world.simulation import ClientSimulation
from .._game.appearance import Appearance
from .._game.components import Drawing
from .._game.peer import Peer
from .._game.values import is_record
from .._physics.joints import SPACE_MEASURES, measure, measure_names
from .._physics.shapes import settings_of
from .._physics.space import Physics
from .._replication.feed import Feed
from .._replication.server_entity import ServerEntity
from .._server.simulation import ServerSimulation
from .._simulation.ancestry import parents_first
from .._simulation.arcade_hooks import is_sprite_list, layers_of
from .._simulation.entity import WORLD_ID, Entity, entity_or_none
from .._simulation.list_looks import LIST_LOOKS, look_of
from .._simulation.membership import membership_of
from .._simulation.poses import gap
from .._simulation.simulation import Simulation
from .._types import Sprite, SpriteList, Value
from ._pairs import Pair, is_scene, paired

# Pixels and degrees by which a body may rest apart from the server's: see `Reconciler`.
_RESTING = 0.5, 1.0
# The steps, in pixels, by which Arcade's engines push a sprite out of what it has sunk into.
_OFF_A_FLOOR, _OFF_A_CEILING = 0.25, 1.0
# An extrapolated sprite takes such a bob for speed, and goes this many times as far.
_OVERSHOOT = 12
# A shape's group and collision type are numbers that each peer may have made up for itself.
_SHAPE_SETTINGS = "sensor", "categories", "mask", "friction", "elasticity", "surface_velocity"


class Comparison:
    """One client against the server. It reads the game's own objects, not what was sent."""

    def __init__(self, server: ServerSimulation, client: ClientSimulation, feed: Feed) -> None:
        self._server = server
        self._client = client
        self._feed = feed
        bound = server.lifecycle.list_ids.bound_lists()
        self._first_looks = {each.value: each.first_look for each in bound}
        self._leeways: dict[ServerEntity, tuple[float, float]] = {}
        self._zones = {None, *map(server.zones.zone_of_peer, feed.peers)}
        self._visible = {key: e for key, e in server.index.by_key.items() if self._sees(e)}

    def differences(self) -> Iterator[str]:
        yield from self._peers()
        yield from self._sprites()
        self._client.zones.hide_walls()
        lists = list(self._lists())
        self._client.zones.show_walls()
        yield from lists
        for key, theirs in self._visible.items():
            ours = self._client.index.by_key.get(key)
            if ours is None or not (theirs.id == WORLD_ID or theirs.traits.is_zone):
                continue
            if theirs.id == WORLD_ID and (ours.physics or theirs.physics):
                yield from self._physics(ours.physics, theirs.physics, "the space")
            elif ours.own_physics or theirs.own_physics:
                name = f"the space of {_name(theirs)}"
                yield from self._physics(ours.own_physics, theirs.own_physics, name)
        if self._server.paused != self._client.paused:
            yield _sentence("net.paused", self._client.paused, self._server.paused)

    def _sees(self, entity: ServerEntity) -> bool:
        if entity.zone not in self._zones:
            return False
        can_hide = self._server.visibility.can_hide(entity)
        return not can_hide or self._feed.sees(entity.slot, entity.id)

    def _peers(self) -> Iterator[str]:
        ours, theirs = (
            sorted(map(repr, side.peers.values())) for side in (self._client, self._server)
        )
        if ours != theirs:
            yield _sentence("the list of peers", ours, theirs)

    def _sprites(self) -> Iterator[str]:
        present = {key: e for key, e in self._client.index.by_key.items() if e.present}
        for key, theirs in self._visible.items():
            if key not in present:
                yield f"{_name(theirs)} is missing."
            else:
                yield from self._sprite(present[key], theirs)
        for key in present.keys() - self._visible.keys():
            where = (
                "may not be seen here"
                if key in self._server.index.by_key
                else "is not on the server"
            )
            yield f"{_name(present[key])} {where}."

    def _sprite(self, ours: Any, theirs: ServerEntity) -> Iterator[str]:
        name, (pixels, degrees) = _name(theirs), self._leeway(theirs)
        x, y, turn = gap(ours.pose, theirs.pose)
        if not (abs(x) <= pixels and abs(y) <= pixels and abs(turn) <= degrees):
            yield _sentence(f"the position and angle of {name}", ours.pose, theirs.pose)
        if getattr(ours.owner, "id", 0) != getattr(theirs.owner, "id", 0):
            yield _sentence(f"the owner of {name}", ours.owner, theirs.owner)
        zones = [each.zone and _name(each.zone) for each in (ours, theirs)]
        if zones[0] != zones[1]:
            yield _sentence(f"the zone of {name}", *zones)
        if ours.mount != theirs.mount:
            yield _sentence(f"the parent of {name}", ours.mount, theirs.mount)
        if ours.simulated and ours.follower and theirs.body.body_type == pymunk.Body.DYNAMIC:
            our, their = ((each.body.mass, each.body.moment) for each in (ours, theirs))
            if not all(map(math.isclose, our, their)):
                yield _sentence(f"the mass and moment of {name}", our, their)
        yield from self._fields(ours, theirs)
        if theirs.has_sprite:
            yield from _hit_boxes(name, ours.sprite, theirs.sprite)
        if theirs.traits.has_appearance and _look(ours) != _look(theirs):
            yield _sentence(f"the look of {name}", _look(ours), _look(theirs))
        if theirs.traits.has_appearance:  # A depth that the rules have left alone is a View's.
            our, their = ours.sprite.depth, theirs.sprite.depth
            if their not in (our, theirs.records[Appearance].depth):
                yield _sentence(f"the depth of {name}", our, their)

    def _leeway(self, entity: ServerEntity) -> tuple[float, float]:
        """The pixels and degrees by which a client may have it elsewhere."""
        parent_of, scale = self._server.carrying.parent_of, self._server.table.ring.scale
        for link in parents_first(entity, parent_of, self._leeways):
            pixels, degrees = float(scale[0]), float(scale[2])
            if link.mount is not None and (parent := parent_of(link)) is not None:
                pixels, degrees = self._leeways[parent]
                reach = math.hypot(link.mount.x, link.mount.y)  # A rounded angle swings it.
                pixels += reach * math.radians(3 * degrees) + _RESTING[0]
                degrees += 2 * scale[2] + _RESTING[1]
            elif link.body is not None:
                pixels, degrees = max(pixels, _RESTING[0]), max(degrees, _RESTING[1])
            self._leeways[link] = pixels + _bob_of(link), degrees
        return self._leeways[entity]

    def _fields(self, ours: Entity, theirs: ServerEntity) -> Iterator[str]:
        layout, peers = theirs.layout, self._feed.peers
        hidden = layout.ruled if theirs.owner in peers else layout.secret
        hidden -= theirs.allowed_fields(peers)
        values = zip(layout.read(ours.holder), layout.read(theirs.holder), strict=True)
        for number, (our, their) in enumerate(values):
            if number in hidden:
                blank = self._client.values.from_wire(ours.blanks[number])
                our, blank = (self._plain(each, self._client) for each in (our, blank))
                # Another player's step function may run here too, and write its own guess.
                is_guess = ours.simulated and number not in layout.server_only
                secret = "owner-only" if number in layout.private else "hidden by its rule"
                if repr(our) != repr(blank) and not is_guess:
                    yield (
                        f"{layout.names[number]!r} of {_name(theirs)} is {secret}, but is "
                        f"{our!r:.200} here, and not its initial {blank!r:.200}."
                    )
                continue
            precision = layout.fields[number].precision
            if precision and isinstance(our, int | float):
                same = abs(our - their) <= precision / 2 + 1e-9
            else:
                our, their = self._plain(our, self._client), self._plain(their, self._server)
                same = repr(our) == repr(their)
            if not same:
                yield _sentence(f"{layout.names[number]!r} of {_name(theirs)}", our, their)

    def _key(self, key: Value, side: Simulation[Any]) -> str | None:
        """A dict's key or a set's member, or None if the client should have no such entry."""
        if isinstance(key, Peer):
            return f"peer {key.id}"
        if isinstance(key, tuple | frozenset):
            parts = [self._key(each, side) for each in key]
            order = list if isinstance(key, tuple) else sorted
            return repr((type(key).__name__, order(filter(None, parts)))) if all(parts) else None
        plain = self._plain(key, side)
        return None if plain is None and key is not None else repr(plain)

    def _plain(self, value: Value, side: Simulation[Any]) -> Value:
        """The value with its types spelled out, and each reference as the client should read it."""
        if isinstance(value, Peer):
            is_here = side.peers.get(value.id) is value
            return f"peer {value.id}" if is_here else None if side.is_server else "a stale peer"
        entity: Any = entity_or_none(value)
        if entity is not None:
            known: Any = self._visible if side.is_server else side.index.by_key
            missing = None if side.is_server else "a stale sprite"
            name = _name(entity)
            return name if known.get(entity.key) is entity else missing
        kind = type(value).__name__
        if isinstance(value, dict):
            entries = ((self._key(key, side), item) for key, item in value.items())
            return kind, {key: self._plain(item, side) for key, item in entries if key}
        if isinstance(value, set | frozenset):
            return kind, sorted(filter(None, (self._key(item, side) for item in value)))
        if isinstance(value, list | tuple):
            return kind, [self._plain(item, side) for item in value]
        if is_record(value):
            return kind, [
                self._plain(getattr(value, f.name), side) for f in dataclasses.fields(value)
            ]
        return round(value, 5) + 0.0 if type(value) is float else value

    def _lists(self) -> Iterator[str]:
        starts: list[Pair] = [("", self._client.world, self._server.world)]
        starts += (
            (f"peer {n}", self._client.peers.get(n), p) for n, p in self._server.peers.items()
        )
        for key, theirs in self._visible.items():
            ours = self._client.index.by_key.get(key)
            if ours and theirs.has_sprite:
                starts.append((_name(theirs), ours.sprite, theirs.sprite))
            if ours and ours.contents and theirs.contents:
                scenery = zip(ours.contents.scenery, theirs.contents.scenery, strict=False)
                name = f"an unattached sprite of {_name(theirs)}"
                starts += ((name, our.sprite, their.sprite) for our, their in scenery)
        pairs = list(paired(starts))
        shared = {id(side) for pair in pairs if _are_alike(*pair[1:]) for side in pair[1:]}
        for name, our, their in pairs:
            if not _are_alike(our, their):
                if not self._is_another_zones(their):
                    yield from _one_sided(name, our, their, shared)
            elif is_sprite_list(their):
                yield from self._list(name, our, their)
                yield from self._list_look(name, our, their)
            elif (layers := [n for n in layers_of(our) if n in their]) != [*layers_of(their)]:
                yield _sentence(f"the order of the layers of {name}", layers, [*layers_of(their)])

    def _list(self, name: str, ours: Iterable[Sprite], theirs: Iterable[Sprite]) -> Iterator[str]:
        # Effects and Views may add sprites, such as particles. Where the server lists some
        # that no prefab made, the rules have made them, and each client needs the same.
        compares_loose = any(map(_is_loose, theirs))
        ours = [each for each in ours if compares_loose or not _is_loose(each)]
        theirs = list(filter(self._should_have, theirs))
        here, there = list(map(_sprite_name, ours)), list(map(_sprite_name, theirs))
        if Counter(here) != Counter(there):
            yield from _lacks_and_extras(f"the list {name}", here, there)
        elif here != there:
            yield f"the list {name} is in another order than the server's."
        else:
            for sprite_name, our, their in zip(here, ours, theirs, strict=True):
                if entity_or_none(their) is None:
                    yield from _hit_boxes(sprite_name, our, their)

    def _list_look(self, name: str, ours: SpriteList, theirs: SpriteList) -> Iterator[str]:
        """What the rules have left alone is a View's to change."""
        first = self._first_looks.get(theirs, look_of(theirs))
        for aspect, *values in zip(LIST_LOOKS, look_of(ours), look_of(theirs), first, strict=True):
            our, their, initial = values
            if their not in (our, initial):
                words = "the colour and alpha" if isinstance(our, tuple) else aspect
                yield _sentence(f"{words} of the list {name}", our, their)

    def _is_another_zones(self, theirs: Any) -> bool:
        """A level's prefab may leave its lists in the World, and only its own clients run it."""
        if not (self._server.zones.in_use and is_sprite_list(theirs)):
            return False
        return not any(map(self._should_have, theirs))

    def _should_have(self, sprite: Sprite) -> bool:
        maker = entity_or_none(sprite) or getattr(sprite.sprite_lists, "maker", None)
        return maker is None or not maker.present or maker.key in self._visible

    def _physics(self, ours: Physics | None, theirs: Physics | None, what: str) -> Iterator[str]:
        if ours is None or theirs is None:
            yield (
                "only one side has a World.space."
                if what == "the space"
                else f"only one side has {what}."
            )
            return
        for name in SPACE_MEASURES:
            our, their = (measure(side.space, (name,))[0] for side in (ours, theirs))
            if our != their:
                yield _sentence(f"{what}'s {name}", our, their)
        for body in (ours.space.static_body, *ours.space.bodies):
            if not all(map(math.isfinite, (*body.position, *body.velocity))):
                yield f"{_body_name(body, self._client)} has a position or velocity that is NaN."
        hidden: set[Any] = set()
        for entity in self._server.index.by_key.values():
            if entity.key not in self._visible:
                hidden.update(entity.physics_parts())
        space = theirs.space
        there = [
            part
            for part in (*space.bodies, *space.shapes, *space.constraints)
            if hidden.isdisjoint(_with_bodies(part))
        ]
        here = [
            *ours.space.bodies,
            *ours.space.shapes,
            *ours.space.constraints,
            *ours.unsolvable_joints(),
        ]
        unlisted = ours.space.static_body, space.static_body
        names = (
            [_part_name(part, side) for part in parts if part not in unlisted]
            for parts, side in ((here, self._client), (there, self._server))
        )
        yield from _lacks_and_extras(what, *names)


def _bob_of(entity: Entity) -> float:
    """Pixels by which one of Arcade's engines may move a sprite to and fro for ever."""
    if entity.engine is None:
        return 0.0
    bob = _OFF_A_FLOOR if getattr(entity.engine, "gravity_constant", 0) > 0 else _OFF_A_CEILING
    return bob * (_OVERSHOOT if entity.traits.drawing == Drawing.EXTRAPOLATED else 1)


def _are_alike(ours: Value, theirs: Value) -> bool:
    return any(is_kind(ours) and is_kind(theirs) for is_kind in (is_sprite_list, is_scene))


def _one_sided(name: str, ours: Any, theirs: Any, shared: set[int]) -> Iterator[str]:
    """One side may have a name of its own for a list, and a client a list for its particles."""
    if is_sprite_list(theirs) and id(theirs) not in shared:
        yield f"the list {name} is missing: only the server has it."
    if is_sprite_list(ours) and id(ours) not in shared and not all(map(_is_loose, ours)):
        yield f"the list {name} is not on the server."


def _hit_boxes(name: str, ours: Sprite, theirs: Sprite) -> Iterator[str]:
    """As they are scaled. Their places and angles are compared with the poses."""
    here, there = (
        [(round(x * each.scale_x, 3), round(y * each.scale_y, 3)) for x, y in each.hit_box.points]
        for each in (ours, theirs)
    )
    if here != there:
        yield _sentence(f"the hit box of {name}", here, there)


def _is_loose(sprite: Sprite) -> bool:
    """Whether neither `setup` nor a prefab made it."""
    return membership_of(sprite) is None


def _name(entity: Entity) -> str:
    return entity.label if entity.id == WORLD_ID else f"{entity.label} (id {entity.id})"


def _sprite_name(sprite: Sprite) -> str:
    entity = entity_or_none(sprite)
    place = ", ".join(f"{each + 0.0:.2f}" for each in sprite.position)
    return (
        _name(entity)
        if entity is not None
        else f"an unattached {type(sprite).__name__} at ({place})"
    )


def _look(entity: Entity) -> tuple[Value, ...]:
    sprite = entity.sprite
    texture = entity.records[Appearance].number_of(sprite.texture, entity.label)
    return f"texture {texture}", tuple(sprite.color), tuple(sprite.scale), sprite.visible


def _with_bodies(part: Any) -> tuple[Any, ...]:
    if isinstance(part, pymunk.Body):
        return (part,)
    return (part, part.body) if isinstance(part, pymunk.Shape) else (part, part.a, part.b)


def _body_name(body: pymunk.Body, side: Simulation[Any]) -> str:
    if body in side.spaces.bodies:
        return f"the body of {_name(side.spaces.bodies[body])}"
    return "a static body" if body.body_type == pymunk.Body.STATIC else "a body that no prefab made"


def _part_name(part: Any, side: Simulation[Any]) -> str:
    kind = type(part).__name__
    if isinstance(part, pymunk.Body):
        return _body_name(part, side)
    if isinstance(part, pymunk.Shape):
        centre = ", ".join(f"{each + 0.0:.2f}" for each in part.center_of_gravity)
        where = f"at ({centre}) on {_body_name(part.body, side)}"
        found = settings_of(part)
        settings = ", ".join(f"{name}={found[name]}" for name in _SHAPE_SETTINGS)
        return f"a {kind} of area {part.area:.2f} {where} with {settings}"
    ends = " and ".join(_body_name(body, side) for body in (part.a, part.b))
    names = measure_names(part)
    settings = ", ".join(f"{n}={v}" for n, v in zip(names, measure(part, names), strict=True))
    return f"a {kind} between {ends} with {settings}"


def _lacks_and_extras(what: str, here: list[str], there: list[str]) -> Iterator[str]:
    for name in Counter(there) - Counter(here):
        yield f"{what} lacks {name}."
    for name in Counter(here) - Counter(there):
        yield f"{what} has {name}, which the server's has not."


def _sentence(what: str, ours: Value, theirs: Value) -> str:
    here, there = (
        text if len(text := repr(v)) < 200 else text[:200] + "..." for v in (ours, theirs)
    )
    return f"{what} is {here} here and {there} on the server."
