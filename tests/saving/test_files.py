"""The file on disk."""

import errno
import os
import shutil
from pathlib import Path

import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match

from ..games import Walk
from .comparing import assert_go_on_alike
from .kills import kill_while_saving
from .loading_junk import load_junk
from .yard import Yard

PINNED = Path(__file__).with_name("format-1.save")


class Counter(net.World):
    ticks = net.field(0)

    def on_tick(self, dt):
        self.ticks += 1


def ticks_in(saves, file):
    return saves.start(Counter, file).server.world.ticks


def test_it_is_written_every_30_seconds_and_on_closing_and_the_one_before_is_kept(saves, tmp_path):
    file = tmp_path / "new folder" / "game.save"
    with Match(Counter, 0, save=file) as match:
        match.run(29.9, dt=0.1)
        assert not file.exists()
        match.run(1.1, dt=0.1)
    assert ticks_in(saves, file) == 31 * 60
    assert ticks_in(saves, f"{file}.previous") == 30 * 60


def test_it_holds_the_very_tick_in_which_the_game_asked(saves):
    class Checkpoint(Counter):
        def on_tick(self, dt):
            super().on_tick(dt)
            if self.ticks == 2:
                self.net.save()

    match = saves.start(Checkpoint)
    match.step(0.1)
    assert ticks_in(saves, saves.files[match]) == 2


def test_a_match_of_some_hundred_sprites_is_on_disk_after_that_tick(saves):
    match = saves.start(Walk)
    for _ in range(400):
        match.server.world.spawn(match.server.world.thing())
    assert len(saves.fork(match).server.world.things) == 400


def test_two_servers_cannot_use_one_file_under_any_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (
        Match(Counter, 0, save="game.save"),
        pytest.raises(net.NetworkError, match="another server"),
    ):
        Match(Counter, 0, save=tmp_path / "." / "game.save")
    Match(Counter, 0, save="game.save").close()


@pytest.mark.parametrize("failing", ["fsync", "replace"])
def test_a_full_disk_leaves_the_last_save_and_the_match_goes_on(saves, monkeypatch, failing):
    def fail(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    match = saves.start(Counter)
    file = saves.take(match)
    with monkeypatch.context() as patch:
        patch.setattr(os, failing, fail)
        saves.take(match)
    assert "No space left" in match.server.problems[0]
    assert ticks_in(saves, file) == 1
    match.run(5.2, dt=0.1)
    saves.take(match)
    assert match.server.problems == []
    assert ticks_in(saves, file) > 300


def test_every_cut_and_every_flipped_bit_is_refused_and_nothing_is_overwritten(saves, tmp_path):
    whole, file = saves.take(saves.start(Counter)).read_bytes(), tmp_path / "bad.save"
    cuts = [whole[:length] for length in range(len(whole))]
    flips = [
        whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :] for at in range(len(whole))
    ]
    for data in (*cuts, *flips, whole + b"\n"):
        file.write_bytes(data)
        with pytest.raises(net.NetworkError, match=r"damaged|newer"):
            Match(Counter, 0, save=file)
        assert file.read_bytes() == data


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"my diary, not a save", "not a saved match"), (b"NETSYNC SAVE\2\0....", "format 2.*newer")],
)
def test_the_cause_is_named(tmp_path, data, cause):
    (file := tmp_path / "game.save").write_bytes(data)
    with pytest.raises(net.NetworkError, match=f"game.save: .*{cause}"):
        Match(Counter, 0, save=file)
    with pytest.raises(net.NetworkError, match="is a folder"):
        Match(Counter, 0, save=tmp_path)


def test_a_server_that_is_killed_while_saving_leaves_files_that_open(tmp_path):
    assert kill_while_saving(tmp_path, kills=2) == 2


def test_junk_behind_a_right_checksum_is_refused_or_plays(tmp_path):
    outcomes = load_junk(tmp_path, PINNED, [*range(30), 1130])
    assert outcomes["refused"] > 5
    assert outcomes["opened"] > 2


def test_the_pinned_save_of_format_1_opens_whole(saves, tmp_path):
    world = saves.start(Yard, shutil.copy(PINNED, tmp_path)).server.world
    assert (world.tick, world.score, len(world.rolls)) == (151, 748, 10)
    assert world.quests["late"].steps is world.quests["main"].steps == ["late"]
    assert [coin.center_x for coin in world.coins] == [80, 60, 40, 0]
    assert world.rope in world.space.constraints
    assert [peer.name for peer in world.net.peers] == ["Robo"]
    unbroken = saves.start(Yard)
    unbroken.run(151 / 60)
    assert_go_on_alike(unbroken, saves.start(Yard, PINNED), 30)
