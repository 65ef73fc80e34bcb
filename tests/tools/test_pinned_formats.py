"""Files that were stored once must open whole for ever."""

from pathlib import Path

import arcade
import pytest
from arcade_netsync_demo.platformer import Platformer

import arcade_netsync as net
from tests.core.test_own_components import Depth
from tests.tools.pinned_family import Sequel
from tests.tools.pinned_looks import Dressed
from tests.tools.pinned_names import Castle, Door, Guard
from tests.tools.test_recordings import play_to_the_end


def played(game, name):
    manager = net.NetworkManager.play(game, Path(__file__).with_name(name))
    play_to_the_end(manager)
    assert manager.playback.complete
    return manager.world


def test_format_1_of_a_subclass_keeps_its_numbering():
    world = played(Sequel, "format-1-family.netsync")
    assert [(each.width, each.shade) for each in world.walkers] == [(9, "dark")]
    assert [(each.width, each.position) for each in world.coins] == [(3, (7, 8))]
    assert world.heard == [3, "news"]


def test_format_3_holds_looks_parents_lists_large_values_and_effects():
    world = played(Dressed, "format-3.netsync")
    coin, flag = world.coins
    flipped = arcade.load_texture(":resources:images/items/flagRed1.png").flip_left_right()
    assert (flag.texture.atlas_name, flag.alpha) == (flipped.atlas_name, 99)
    assert (coin.position, flag.position) == ((10, 20), (5, 35))
    assert (world.grid[3][4], sum(map(sum, world.grid))) == (7, 7)
    assert (world.tint.r, world.heard, world.net.paused) == (255, [3], True)


class DeepCastle(Castle):
    """What `format-4.netsync` was recorded with."""

    def more_components(self):
        return [type("Depth", (Depth,), {"on_step": net.Component.on_step})()]


@pytest.mark.parametrize("name", ["format-3-names.netsync", "format-4.netsync"])
def test_classes_of_one_name_and_lists_of_two_keep_their_meaning(name):
    world = played(DeepCastle, name)
    [door], [guard], [team] = world.hall, world.yard, world.teams.values()
    assert (door.state, guard.state, list(team)) == (Door.State.OPEN, Guard.State.ALERT, [door])
    if name == "format-4.netsync":
        assert (door.depth, world.scene["Late"]) == (5, world.yard)


def test_a_recording_from_before_a_game_had_looks_and_more_state_still_plays():
    scene = played(Platformer, "format-1-platformer.netsync").scene
    assert [(each.position, each.score) for each in scene["Climbers"]] == [((546, 205.5), 3)]
    assert [each.position for each in scene["Moving Platforms"]] == [(1142, 364), (410, 224)]
    assert len(scene["Coins"]) == 8
