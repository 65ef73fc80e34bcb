"""Names for what the library passes about. Arcade's are imported for type checkers only."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import arcade
    from arcade import Scene as Scene
    from arcade import Sprite as Sprite
    from arcade import Texture as Texture
    from arcade import Window as Window
    from pyglet.input import Controller as Controller
    from pyglet.math import Vec2 as Vec2

    SpriteList: TypeAlias = arcade.SpriteList[Sprite]
    Engine: TypeAlias = arcade.PhysicsEngineSimple | arcade.PhysicsEnginePlatformer
else:
    # Importing Arcade takes long, and a relay has no use for it.
    Controller = Engine = Scene = Sprite = SpriteList = Texture = Vec2 = Window = object

# A sprite as its game sees it, with whatever attributes the game has given it.
GameSprite: TypeAlias = Any
# Anything that a field can hold.
Value: TypeAlias = Any
# Scalars and lists of them, as msgpack carries. If it came from a peer, its shape is unchecked.
Raw: TypeAlias = Any
# A private copy of a value, by which a change made in place is found. See `_game/changes.py`.
Memo: TypeAlias = Any
# A sprite's scale, across and up.
Scale: TypeAlias = tuple[float, float]
# One of cffi's pointers into pymunk's memory.
Pointer: TypeAlias = Any
# Gets a sprite, its owner's controls or None, and the tick's length in seconds.
StepFunction: TypeAlias = Callable[[GameSprite, Any, float], object]
