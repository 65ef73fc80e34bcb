"""Mending what Arcade 4.0.0.dev8 and its pyglet get wrong in a browser. Others are left alone.

Its other fault, that `arcade.run()` never draws, needs nothing here: the page runs the frames.
"""

import array
import importlib
from typing import Any

import arcade

FAULTY_VERSION = "4.0.0.dev8"


def mend_arcade() -> None:
    if arcade.__version__ == FAULTY_VERSION:
        from .sound import replace_voices

        _sign_sprite_indices()
        replace_voices()
        _ignore_pads()


def _sign_sprite_indices() -> None:
    """It sends unsigned indices to a signed texture, so WebGL draws only a list's first sprite."""
    data_class: Any = vars(arcade.sprite_list.sprite_list)["SpriteListTextureData"]
    write = data_class.write_sprite_buffers_to_gpu

    def write_signed(self: object, *buffers: Any, **options: Any) -> None:
        poses, sizes, colors, textures, indices, *changes = buffers
        signed = array.array("i", indices.tobytes())
        write(self, poses, sizes, colors, textures, signed, *changes, **options)

    data_class.write_sprite_buffers_to_gpu = write_signed


def _ignore_pads() -> None:
    """pyglet takes each empty place in the browser's list for a pad, and raises in every frame."""
    pads = importlib.import_module("pyglet.input.emscripten.gamepad_js")
    pads.JavascriptGamepadManager.__init__ = lambda self: setattr(self, "_controllers", {})
