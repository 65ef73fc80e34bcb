"""The `Appearance` component, and the numbers by which its textures travel."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from .._errors import Malformed, UsageError
from .._types import GameSprite, Texture, Value
from .components import BuiltIn

# A texture can be flipped and turned in this many ways, counting the way that it is.
_ORIENTATIONS = 8
_MAX_DEPTH = 6


class Appearance(BuiltIn):
    """The sprite's texture, colour, alpha, scale, visibility, depth and hit box travel.

    So do `change_x` and `change_y`, for a View that animates by them.

    No image crosses the wire, so every peer must know the textures. Those that the sprite holds
    when it is attached are found: in its attributes, in lists, pairs and dicts too. Flipped and
    turned copies of them need no listing.

    Args:
        textures: Any more that it will show: one, or lists, pairs and dicts of them.
    """

    def __init__(self, textures: Any = ()) -> None:
        self._listed = list(_textures_in(textures, 0, strict=True))

    def _traits(self) -> dict[str, Value]:
        return {"has_appearance": True}

    def _extending(self, earlier: Any) -> BuiltIn:
        return Appearance([earlier._listed, self._listed])

    def _record_for(self, sprite: GameSprite) -> BuiltLook:
        held: list[Any] = [getattr(sprite, "textures", ())]
        for holder in (sprite, *type(sprite).__mro__):
            attributes = getattr(holder, "__dict__", {})
            names = sorted({*attributes, *attributes.get("__slots__", ())} - {"sprite_lists"})
            held += (getattr(sprite, n, None) for n in names if not _is_computed(attributes.get(n)))
        held.append(sprite.texture)
        return BuiltLook(sprite, [*self._listed, *_textures_in(held, 0, strict=False)])


class Textures:
    """One sprite's textures. A number is a texture's place times 8, plus its orientation."""

    def __init__(self, found: list[Texture]) -> None:
        self.known = list({_identity(texture): texture for texture in found}.values())
        self._by_number = {_ORIENTATIONS * n: texture for n, texture in enumerate(self.known)}
        self._numbers = {_identity(texture): n for n, texture in self._by_number.items()}

    def number_of(self, texture: Texture, label: str) -> int:
        identity = _identity(texture)
        if identity not in self._numbers:
            for place, known in enumerate(self.known):
                if known.image_data.hash == texture.image_data.hash:
                    for number in range(_ORIENTATIONS * place, _ORIENTATIONS * (place + 1)):
                        self._numbers.setdefault(_identity(self.numbered(number)), number)
        if identity not in self._numbers:
            name = getattr(texture.file_path, "name", None) or "one that was made in code"
            raise UsageError(
                f"{label} shows a texture that its Appearance does not know: {name}. Load it in "
                "the prefab or in setup(), and list it: net.Appearance(textures=[...])."
            )
        return self._numbers[identity]

    def numbered(self, number: Value) -> Texture:
        if type(number) is not int or not 0 <= number < _ORIENTATIONS * len(self.known):
            raise Malformed("a texture that this game does not have")
        if number not in self._by_number:
            place, orientation = divmod(number, _ORIENTATIONS)
            texture = self.known[place].rotate_90(orientation >> 1)
            self._by_number[number] = texture.flip_left_right() if orientation & 1 else texture
        return self._by_number[number]


class BuiltLook(Textures):
    """What a prefab left a sprite with: the textures that it knows, its depth and its hit box."""

    def __init__(self, sprite: GameSprite, found: list[Texture]) -> None:
        super().__init__(found)
        self.depth = sprite.depth
        self.hit_box = hit_box_of(sprite)


def hit_box_of(sprite: GameSprite) -> tuple[Value, ...]:
    """Its points. If it is not scaled as its sprite is, then its scale and the sprite's too."""
    box = sprite.hit_box
    points, scale = tuple(map(tuple, box.points)), tuple(box.scale)
    return (points,) if scale == tuple(sprite.scale) else (points, scale, tuple(sprite.scale))


def set_hit_box(sprite: GameSprite, value: tuple[Value, ...]) -> None:
    """Scaling a sprite scales its hit box alike, so a scale of its own lasts only until then."""
    if value == hit_box_of(sprite) or not hasattr(sprite, "sync_hit_box_to_texture"):
        return  # A BasicSprite keeps the one that it was made with.
    points, *scales = value
    scale = scales[0] if scales and scales[1] == tuple(sprite.scale) else sprite.scale
    sprite.hit_box = sys.modules["arcade"].hitbox.HitBox(points, sprite.position, scale)
    sprite.update_spatial_hash()


def _identity(texture: Texture) -> tuple[str, Any]:
    """Alike for two loads or two flips of one image."""
    return texture.atlas_name, texture.size


def _is_computed(attribute: object) -> bool:
    return isinstance(attribute, property) or callable(attribute)


def _textures_in(value: Any, depth: int, strict: bool) -> Iterator[Texture]:
    arcade = sys.modules["arcade"]
    if isinstance(value, arcade.Texture):
        yield value
        return
    inner: Any = ()
    if isinstance(value, arcade.TextureAnimation):
        inner = [keyframe.texture for keyframe in value.keyframes]
    elif isinstance(value, dict):
        inner = value.values()
    elif isinstance(value, list | tuple):
        inner = value
    elif strict and hasattr(value, "__iter__") and not isinstance(value, str | set | frozenset):
        inner = list(value)
    elif strict and value is not None:
        raise UsageError(
            f"Appearance takes textures, in lists, pairs or dicts, not {value!r}. For a file, "
            "pass arcade.load_texture(path)."
        )
    for item in inner if depth < _MAX_DEPTH else ():
        yield from _textures_in(item, depth + 1, strict)
