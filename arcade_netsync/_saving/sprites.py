"""Saving Arcade's sprites, lists, scenes and engines."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from operator import attrgetter, ne
from typing import Any

from .._game.values import SCALARS
from .._physics.approximate import require_sane
from .._simulation.arcade_hooks import is_sprite, is_sprite_list, layers_of
from .._simulation.entity import entity_or_none
from .._types import Memo, Raw, Value
from .kind import Column, Gap, Reader, ThingKind, Writer, all_found, pairs
from .objects import ObjectKind

# Arcade's own attributes by their names in a save, in the order in which they must be set. The
# private ones are read, since 2,000 sprites must be copied within a tick.
_BASIC = {
    "texture": "_texture",
    "scale": "_scale",
    "width": "_width",
    "height": "_height",
    "color": "_color",
    "visible": "_visible",
    "depth": "_depth",
    "position": "_position",
}
_FULL = {
    **_BASIC,
    "angle": "_angle",
    "velocity": "_velocity",
    **{name: name for name in ("change_angle", "cur_texture_index", "guid")},
    **{f"boundary_{side}": f"boundary_{side}" for side in ("left", "right", "top", "bottom")},
}
_HIT_BOX = {"hit_box": "_hit_box._points"}
# These hardly ever change, so they are read only as the sprite is written.
_LIMITS = "damping", "gravity", "max_velocity", "max_horizontal_velocity", "max_vertical_velocity"
_limits_of = attrgetter(*_LIMITS)
_properties_of = attrgetter("_properties")
# The server's word on these reaches clients, so they are stored even where they have not changed.
_MOTION = frozenset(["position", "angle", "velocity", "change_angle"])
_APPEARANCE = _MOTION | {"texture", "scale", "color", "visible"}


class SpriteKind(ObjectKind):
    """A sprite's attributes, after those of Arcade's own that have changed since its prefab ran.

    So the rest follow the prefab when the game changes, as they do on clients.
    """

    is_makeable = False
    skipped = frozenset(["pymunk", "remove_from_sprite_lists", "update_spatial_hash"])

    def __init__(self, cls: type) -> None:
        super().__init__(cls)
        self._looks = (_FULL if hasattr(cls, "change_angle") else _BASIC) | _HIT_BOX
        self.looks_of = attrgetter(*self._looks.values())
        self._names = [*self._looks, *(f"pymunk.{name}" for name in _LIMITS)]
        # Most sprites have a dict, and no slot of the game's.
        self.is_usual = self._has_dict and self._slots == ["_properties"]

    def plain(self, thing: Any) -> Iterable[Value]:
        return *self.looks_of(thing), *self.attributes(thing)

    def read_all(self, things: list[Any]) -> tuple[Column, Column]:
        if not self.is_usual:
            return super().read_all(things)
        looks_of, plain, held = self.looks_of, Column([], []), Column([], [])
        names, values = plain.cells, held.cells
        for sprite in things:
            attributes = sprite.__dict__
            names += looks_of(sprite)
            names += attributes
            values += attributes.values()
            names.append("_properties")
            values.append(sprite._properties)
            plain.ends.append(len(names))
            held.ends.append(len(values))
        return plain, held

    def at_birth(self, thing: Any) -> Memo:
        return self._all_looks(thing, self.looks_of(thing)), tuple(self.attributes(thing))

    def is_as_born(self, thing: Any, born: Memo) -> bool:
        return bool(self._all_looks(thing, self.looks_of(thing)) == born[0])

    def _all_looks(self, thing: Any, frozen: Sequence[Value]) -> tuple[Value, ...]:
        limits = getattr(thing, "pymunk", None)
        return (*frozen, *_limits_of(limits)) if limits is not None else tuple(frozen)

    def write(
        self, out: Writer, thing: Any, plain: list[Value], held: list[Value], born: Memo
    ) -> Sequence[Raw] | None:
        if born is None:
            out.give_up_on(thing)
            return None
        entity, looks = entity_or_none(thing), list[Raw]()
        all_looks = self._all_looks(thing, plain[: len(self._looks)])
        always = _APPEARANCE if entity and entity.traits.has_appearance else _MOTION
        for name, now, then in zip(self._names, all_looks, born[0], strict=False):
            if name in always or (now is not then and now != then):
                looks += name, out.value(_as_tuples(now), f".{name}")
        return [looks, *self.write_attributes(out, plain[len(self._looks) :], held, born[1])]

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        return Gap.MISSING

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        looks = {name: source.value(raw) for name, raw in pairs(record[0])}
        super().fill(source, thing, record[1:])  # The game's own setters may read these.
        for name in self._names:
            if name in looks and looks[name] is not Gap.MISSING:
                _set_look(thing, name, looks[name])
        super().fill(source, thing, record[1:])  # And they may write them.


class PlainScenery:
    """One prefab's unattached sprites whose attributes are all scalars, with copies of those."""

    def __init__(self) -> None:
        self._sprites: list[Any] = []
        self._attributes: list[dict[str, Value]] = []
        self._properties: list[dict[str, Value] | None] = []

    def __bool__(self) -> bool:
        return bool(self._sprites)

    def add(self, sprite: Any, kind: SpriteKind) -> bool:
        """False if it holds anything that could change unseen."""
        if not kind.is_usual:
            return False
        values = [value for name, value in vars(sprite).items() if name not in kind.skipped]
        properties = sprite._properties
        if not SCALARS.issuperset(map(type, (*values, *(properties or {}).values()))):
            return False
        self._sprites.append(sprite)
        self._attributes.append(dict(vars(sprite)))
        self._properties.append(None if properties is None else dict(properties))
        return True

    def with_other_attributes(self) -> list[Any]:
        """Those whose attributes are not what the prefab left."""
        sprites = self._sprites
        try:
            changed = list(compress(sprites, map(ne, map(vars, sprites), self._attributes)))
            changed += compress(sprites, map(ne, map(_properties_of, sprites), self._properties))
        except ValueError:  # One has become an array.
            return sprites
        return list({id(sprite): sprite for sprite in changed}.values())


def _as_tuples(look: Value) -> Value:
    if type(look) in SCALARS or not isinstance(look, list | tuple):
        return look
    return tuple(look if SCALARS.issuperset(map(type, look)) else map(_as_tuples, look))


def _set_look(sprite: Any, name: str, value: Value) -> None:
    if name == "hit_box":
        import arcade.hitbox

        for x, y in value:
            require_sane((x, y))
        sprite.hit_box = arcade.hitbox.HitBox(value, sprite.position, sprite.scale)
        sprite.update_spatial_hash()
    elif name in ("width", "height"):
        # Their setters would change the scale in its last bit.
        setattr(sprite, f"_{name}", float(value))
    elif name.startswith("pymunk."):
        setattr(sprite.pymunk, name.removeprefix("pymunk."), value)
    else:
        if name in _MOTION:
            numbers = value if name in ("position", "velocity") else (value, 0)
            require_sane((numbers[0], numbers[1]))
        setattr(sprite, name, value)


class MarkerKind(ThingKind):
    """What stands for the sprite of the World, a peer or a bare body."""

    is_makeable = False

    def held(self, thing: Any) -> Iterable[Value]:
        return thing.position, thing.angle

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        (x, y), angle = map(source.value, record)
        require_sane((x, y, angle))
        thing.position, thing.angle = (x, y), angle


class SpriteListKind(ThingKind):
    """A SpriteList's looks and sprites. Those that are new to the game stay in it."""

    def __init__(self, cls: type) -> None:
        import arcade

        self._own = ObjectKind(cls)
        self._own.skipped = frozenset(vars(arcade.SpriteList(lazy=True)))

    def plain(self, thing: Any) -> Iterable[Value]:
        looks = (
            thing.visible,
            thing.blend,
            getattr(thing.spatial_hash, "cell_size", 0),
            *thing.color_normalized,
        )
        return looks, list(self._attributes(thing))

    def held(self, thing: Any) -> Iterable[Value]:
        return *self._attributes(thing).values(), *thing.sprite_list

    def members(self, thing: Any) -> Iterator[tuple[str, Value]]:
        return ((f".{name}", value) for name, value in self._attributes(thing).items())

    def write(
        self, out: Writer, thing: Any, plain: list[Value], held: list[Value], born: Memo
    ) -> Sequence[Raw] | None:
        looks, names = plain
        attributes = self._own.write_attributes(out, names, held[: len(names)], None)
        return [list(out.values(looks)), attributes, *out.values(held[len(names) :])]

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        import arcade

        sprites = object.__new__(cls)
        arcade.SpriteList.__init__(sprites, lazy=True)
        return sprites

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        visible, blend, cell_size, *color = map(source.value, record[0])
        thing.visible, thing.blend = bool(visible), bool(blend)
        thing.color_normalized = tuple(map(float, color))
        if cell_size and thing.spatial_hash is None:
            thing.enable_spatial_hashing(max(cell_size, 8))
        self._own.fill(source, thing, record[1])
        saved = filter(is_sprite, all_found(source, record[2:]))
        wanted = [*saved, *filter(source.is_new, thing)]
        places = {id(sprite): place for place, sprite in enumerate(wanted)}
        # As few changes as will do, since each is sent to every client.
        for sprite in [each for each in thing if id(each) not in places]:
            thing.remove(sprite)
        for sprite in wanted:
            if sprite not in thing:
                thing.append(sprite)
        if thing.sprite_list != wanted:
            thing.sort(key=lambda sprite: places[id(sprite)])

    def _attributes(self, thing: Any) -> dict[str, Value]:
        skipped = self._own.skipped
        return {n: v for n, v in vars(thing).items() if n not in skipped and n[0] != "_"}


class SceneKind(ThingKind):
    """A Scene's layers by name, in the order of drawing."""

    def plain(self, thing: Any) -> Iterable[Value]:
        return layers_of(thing)

    def held(self, thing: Any) -> Iterable[Value]:
        return layers_of(thing).values()

    def members(self, thing: Any) -> Iterator[tuple[str, Value]]:
        return ((f"[{name!r}]", sprites) for name, sprites in layers_of(thing).items())

    def lists_in(self, thing: Any, record: list[Raw]) -> Iterator[tuple[Raw, Value]]:
        layers = layers_of(thing)
        return ((raw, layers[name]) for name, raw in pairs(record) if name in layers)

    def write(
        self, out: Writer, thing: Any, plain: list[Value], held: list[Value], born: Memo
    ) -> Sequence[Raw] | None:
        return [each for pair in zip(plain, out.values(held), strict=True) for each in pair]

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        import arcade

        scene = object.__new__(cls)
        arcade.Scene.__init__(scene)
        return scene

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        saved = ((name, source.value(raw)) for name, raw in pairs(record))
        layers = [(name, sprites) for name, sprites in saved if is_sprite_list(sprites)]
        for place, (name, sprites) in enumerate(layers_of(thing).items()):
            if source.is_new(sprites) and name not in dict(layers):
                layers.insert(place, (name, sprites))
        thing._name_mapping = dict(layers)
        thing._sprite_lists[:] = thing._name_mapping.values()


class EngineKind(ObjectKind):
    """A Simple or Platformer engine: its sprite, its lists and its jumps."""

    skipped = frozenset(["_all_obstacles", "netsync_moves", "netsync_fitted"])
    _LISTS = "_walls", "_platforms", "_ladders"

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        saved = dict(pairs(record))
        if not is_sprite(sprite := source.value(saved["player_sprite"])):
            return Gap.MISSING
        engine = object.__new__(cls)
        base = next(each for each in cls.__mro__ if each.__module__.startswith("arcade."))
        base.__init__(engine, sprite)
        for name in saved.keys() & self._LISTS:  # It looks at these through a chain of its own.
            source.bind(saved[name], getattr(engine, name))
        return engine


class PymunkEngineKind(ThingKind):
    """Which sprites Arcade's pymunk engine has. Their bodies are in its space."""

    is_makeable = False

    def held(self, thing: Any) -> Iterable[Value]:
        return thing.space, *thing.sprites

    def members(self, thing: Any) -> Iterator[tuple[str, Value]]:
        return iter([(".space", thing.space)])

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        saved = set(map(id, all_found(source, record[1:])))
        for sprite in list(thing.sprites):
            if id(sprite) not in saved and not source.is_new(sprite):
                source.release(thing, sprite)
