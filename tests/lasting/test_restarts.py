"""Guests who wait while their server is started again from its save."""

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Crates, add_thing, box, run_until, wander
from tests.lasting.games import Count, Counting, Diary, settled
from tests.zones.games import Houses


def save(match):
    match.server.world.net.save()
    match.run(0.2)


def restart(match, after=1.5):
    match.crash()
    match.run(after)
    match.restart()
    run_until(match, lambda: all(each.connected for each in match.clients))


def test_guests_keep_their_world_and_its_sprites_go_back_to_the_save(tmp_path):
    match = Match(Counting, 2, BAD_WIFI, save=tmp_path / "game")
    world, seen = match.server.world, match.clients[0].world
    kept, doomed = add_thing(match, (10, 10)), add_thing(match, (20, 20))
    world.grid, world.best = list(range(1000)), kept
    match.run(0.5)
    save(match)
    me, player, (kept_here, _) = seen.net.me, seen.net.player, seen.things
    kept.position, kept.health, world.grid[5] = (99, 99), 1, -1
    doomed.kill()
    world.best = add_thing(match, (30, 30))
    world.net.set_parent(kept, world.players[0])
    wander(match, 1)
    late = seen.things[-1]
    match.crash()
    match.run(1.5)
    match.restart()
    add_thing(match, (40, 40))  # It gets the id that the lost one had.
    run_until(match, lambda: all(each.connected for each in match.clients))
    assert settled(match) == []
    assert (match.clients[0].world, seen.net.me, seen.net.player) == (seen, me, player)
    assert [each.position for each in seen.things] == [(10, 10), (20, 20), (40, 40)]
    assert seen.best is seen.things[0] is kept_here and late not in seen.things
    assert (kept_here.health, seen.grid[5], player.position) == (100, 5, (400, 300))
    assert sum("joins" in line for line in match.server.world.diary) == 2
    wander(match, 0.5)
    assert settled(match) == [] and player.position != (400, 300)


def test_three_restarts_deliver_no_message_twice_and_lengthen_no_list(tmp_path):
    match = Match(Counting, 1, LAG, save=tmp_path / "game")
    client, bob = match.clients[0], match.clients[0].add_player("Bob")
    add_thing(match)
    match.run(0.5)
    save(match)
    peer = bob.peer
    for _ in range(3):
        match.run(2.5)
        restart(match)
    assert settled(match, 3) == []
    assert client.world.heard == sorted(set(client.world.heard))
    assert (len(client.world.things), len(client.world.players), bob.peer) == (1, 2, peer)
    bob.controls.x = 1
    match.run(0.5)
    assert match.server.world.heroes["Bob"].center_x > 450


def test_a_message_that_is_sent_while_the_server_is_away_reaches_the_next(tmp_path):
    match = Match(Counting, 1, LAG, save=tmp_path / "game")
    save(match)
    first, send = match.server.world, match.clients[0].world.net.send
    send(Count(1))
    match.run(0.1)
    match.crash()
    match.run(0.5)
    send(Count(2))
    match.restart()
    match.run(3)
    assert (first.heard, match.server.world.heard) == ([1], [2])


def test_bodies_are_predicted_exactly_again(tmp_path):
    match = Match(Crates, 1, LAG, save=tmp_path / "game")
    client, crates = match.clients[0], list(match.clients[0].world.crates)
    save(match)
    wander(match, 1.5)
    restart(match)
    match.run(0.5)
    before = client.stats.corrections
    wander(match, 1)
    assert client.stats.corrections == before and list(client.world.crates) == crates


def test_a_guest_who_joined_after_the_save_joins_anew_with_its_token(tmp_path):
    secrets = {"password": "open", "token": "ticket", "check_token": "ticket".__eq__}
    match = Match(Diary, 1, LAG, save=tmp_path / "game", **secrets)
    save(match)
    match.join().close()
    late = match.join(name="Late")
    del match.clients[1]
    restart(match)
    assert settled(match) == []
    assert late.world.net.me.id == 2 and late.world.net.player is not None
    assert [peer.token for peer in match.server.world.net.peers] == ["ticket"] * 2


@pytest.mark.parametrize(("lost", "kind"), [("game", "connection_lost"), ("game.key", "host_gone")])
def test_guests_do_not_join_another_match_or_another_key(tmp_path, lost, kind):
    match = Match(Diary, 1, save=tmp_path / "game")
    save(match)
    match.crash()
    (tmp_path / lost).unlink()
    match.restart()
    match.run(2)
    assert match.clients[0].error.kind == kind and match.server.world.net.peers == []


def test_a_guests_recording_goes_on_in_a_second_file(tmp_path):
    with Match(Diary, 0, save=tmp_path / "game") as match:
        match.join(record=tmp_path / "seen.netsync")
        save(match)
        match.run(1)
        restart(match)
        match.run(1)
    for name in ("seen.netsync", "seen-2.netsync"):
        viewer = net.NetworkManager.play(Diary, tmp_path / name)
        viewer.playback.seek(1)
        assert viewer.playback.complete and len(viewer.world.players) == 1


def test_a_server_that_runs_cannot_be_restarted():
    with pytest.raises(net.UsageError, match="crash"):
        Match(Diary, 0).restart()


def test_a_wall_that_was_killed_since_the_save_is_in_arcades_engine_again(tmp_path):
    class Walled(net.World):
        def setup(self):
            self.space, self.walls = arcade.PymunkPhysicsEngine(), arcade.SpriteList()
            self.walls.extend([box(), box()])
            self.space.add_sprite_list(self.walls, body_type=self.space.STATIC)

    match = Match(Walled, 1, save=tmp_path / "game")
    save(match)
    match.server.world.walls[0].kill()
    assert settled(match) == []
    restart(match)
    assert settled(match) == [] and len(match.clients[0].world.space.sprites) == 2


def test_a_player_goes_back_through_a_door(tmp_path):
    match = Match(Houses, 2, LAG, save=tmp_path / "game")
    seen = match.clients[0].world
    hero = seen.net.player
    save(match)
    match.clients[0].controls.fire = True
    run_until(match, lambda: net.zone(hero).name == "cave")
    restart(match)
    assert settled(match) == []
    assert seen.net.player is hero and net.zone(hero).name == "town"
