"""The library's own fields. They travel like a game's, under numbers below 0.

Recordings hold these numbers, and docs/reference/recording-format.md gives each one's value.
"""

import enum

from .._game.values import DICT, TUPLE


@enum.unique
class ChannelId(enum.IntEnum):
    """What a sprite, a prefab's root, a peer or the World carries besides its fields."""

    LISTS = -1
    SCENERY = -2
    SCENES = -3
    JOINTS = -4
    SPACE = -5
    ASLEEP = -6
    MOUNT = -7
    PLAYER = -8
    PAUSE = -9
    TEXTURE = -10
    COLOR = -11
    SCALE = -12
    VISIBLE = -13
    CHANGE_X = -14
    CHANGE_Y = -15
    SHOT = -16
    SHAPES = -17
    ENGINE = -18
    DEPTH = -19
    HIT_BOX = -20
    LIST_LOOKS = -21
    LEVEL = -22
    MAKER = -23
    ZONE = -24
    MASS = -25
    EFFECTS = -26
    DEPARTED = -27


# The attributes that `Appearance` sends. A predicted sprite has its speeds in its exact state.
LOOKS = {
    ChannelId.TEXTURE: "texture",
    ChannelId.COLOR: "color",
    ChannelId.SCALE: "scale",
    ChannelId.VISIBLE: "visible",
    ChannelId.CHANGE_X: "change_x",
    ChannelId.CHANGE_Y: "change_y",
    ChannelId.DEPTH: "depth",
    ChannelId.HIT_BOX: "hit_box",
}
# Few games change these, so they are sent only once they differ from what the prefab left.
RARE_LOOKS = ChannelId.DEPTH, ChannelId.HIT_BOX

# The raw values that stand for a channel that has not been sent, where one may come later.
UNSET: dict[int, object] = {
    ChannelId.LISTS: None,
    ChannelId.EFFECTS: [TUPLE],
    ChannelId.SCENERY: [DICT],
    ChannelId.SHAPES: [DICT],
    ChannelId.LIST_LOOKS: [DICT],
    ChannelId.DEPTH: None,
    ChannelId.HIT_BOX: None,
    ChannelId.ASLEEP: None,
    ChannelId.MOUNT: None,
    ChannelId.ZONE: None,
    ChannelId.PLAYER: 0,
    ChannelId.PAUSE: [TUPLE, False, 0, 0],
}
