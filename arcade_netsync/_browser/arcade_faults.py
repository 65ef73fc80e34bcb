"""Mending what Arcade 4.0.0.dev8 and its pyglet get wrong in a browser. Others are left alone.

Its other fault, that `arcade.run()` never draws, needs nothing here: the page runs the frames.
"""

import array
from typing import Any

import arcade

FAULTY_VERSION = "4.0.0.dev8"


def mend_arcade() -> None:
    if arcade.__version__ == FAULTY_VERSION:
        from .sound import replace_voices

        _sign_sprite_indices()
        replace_voices()


def _sign_sprite_indices() -> None:
    """It sends unsigned indices to a signed texture, so WebGL draws only a list's first sprite."""
    data_class: Any = vars(arcade.sprite_list.sprite_list)["SpriteListTextureData"]
    write = data_class.write_sprite_buffers_to_gpu

    def write_signed(self: object, *buffers: Any, **options: Any) -> None:
        poses, sizes, colors, textures, indices, *changes = buffers
        signed = array.array("i", indices.tobytes())
        write(self, poses, sizes, colors, textures, signed, *changes, **options)

    data_class.write_sprite_buffers_to_gpu = write_signed
