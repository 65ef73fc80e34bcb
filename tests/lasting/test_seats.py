"""Coming back to one's own Peer and sprites."""

import arcade
import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Crates, add_thing, on_server, run_until
from tests.lasting.games import Diary, settled


@pytest.fixture
def join(tmp_path):
    return lambda match, name, **more: match.join(name=name, identity_file=tmp_path / name, **more)


def leave(match, client):
    client.close()
    match.run(0.4)


def test_after_a_crash_a_player_and_their_added_ones_get_their_places_in_a_full_match(join):
    match = Match(Diary, 1, BAD_WIFI, max_players=4)
    world, ada = match.server.world, join(match, "Ada")
    added = [ada.add_player(name) for name in ("Bob", "Cy")]
    run_until(match, lambda: all(each.peer for each in added))
    peers, world.heroes["Bob"].gold, world.heroes["Ada"].gold = world.net.peers, 7, 5
    match.crash(ada)
    start, again = match.time, join(match, "Ada")
    assert match.time - start < 3
    with pytest.raises(net.NetworkError, match="full"):
        join(match, "Dan")
    cy, bob = again.add_player("Cy"), again.add_player("Bob")
    again.controls.x, bob.controls.y = 1, 1
    match.run(1)
    again.controls.x = bob.controls.y = 0
    assert settled(match) == []
    assert world.net.peers == peers
    assert [each.id for each in (again.world.net.me, bob.peer, cy.peer)] == [2, 3, 4]
    assert world.heroes["Ada"].center_x > 600 and world.heroes["Bob"].center_y > 450
    assert again.world.net.player_of(bob.peer).gold == 7
    assert world.diary[4:6] == ["Ada is absent with 1", "Ada returns to 1"]
    assert not [line for line in world.diary if "leaves" in line]


def test_an_added_player_who_is_not_added_again_leaves_after_the_grace(join):
    match = Match(Diary, 0, reconnect_grace=2)
    ada = join(match, "Ada")
    ada.add_player("Bob")
    match.run(0.3)
    match.crash(ada)
    join(match, "Ada")
    match.run(2.1)
    assert match.server.world.diary[-1] == "Bob leaves with 1"


def test_without_keep_seats_a_player_who_left_is_new(join):
    match = Match(Diary, 0)
    leave(match, join(match, "Ada"))
    assert join(match, "Ada").world.net.me.id == 2


def test_players_return_to_their_own_sprites_in_any_order(join):
    match = Match(Diary, 1, LAG, keep_seats=True, max_players=3)
    world, watcher = match.server.world, match.clients[0]
    clients = [join(match, name) for name in ("Ada", "Bob")]
    peers, order, world.heroes["Ada"].gold = world.net.peers, list(world.players), 9
    for client in clients:
        leave(match, client)
    assert (world.net.peers, world.net.absent) == (peers[:1], peers[1:])
    assert len(world.players) == len(watcher.world.players) == len(watcher.world.net.peers) == 1
    strangers = [match.join(), match.join()]
    with pytest.raises(net.NetworkError, match="full"):
        join(match, "Bob")
    for stranger in strangers:
        leave(match, stranger)
    bob, ada = join(match, "Bob"), join(match, "Ada")
    assert settled(match) == []
    assert (world.net.peers, list(world.players)) == (peers, order)
    assert (ada.world.net.player.gold, bob.world.net.me.id) == (9, 3)
    assert [line for line in world.diary if "Ada" in line] == [
        "Ada joins",
        "Ada is absent with 1",
        "Ada returns to 1",
    ]


def test_a_password_is_needed_to_return(join):
    match = Match(Diary, 0, keep_seats=True, password="open")
    leave(match, join(match, "Ada"))
    with pytest.raises(net.NetworkError, match="Wrong password"):
        join(match, "Ada", password="shut")


@pytest.mark.parametrize("absent", [False, True])
def test_a_kick_ends_the_seat(join, absent):
    match = Match(Diary, 1, keep_seats=True)
    world, ada = match.server.world, join(match, "Ada")
    peer = world.net.peers[1]
    if absent:
        leave(match, ada)
    world.net.kick(peer)
    assert settled(match) == []
    assert (world.net.absent, world.diary[-1]) == ([], "Ada leaves with 1")
    assert join(match, "Ada").world.net.me.id == 3


def test_past_the_limit_the_longest_absent_go_and_first_those_with_no_file(join, monkeypatch):
    monkeypatch.setattr("arcade_netsync._server.seats.MAX_ABSENT", 2)
    match, names = Match(Diary, 0, keep_seats=True), []
    for name in ("Ada", None, "Bob", "Cy"):
        leave(match, join(match, name) if name else match.join())
        names.append([peer.name for peer in match.server.world.net.absent])
    assert names[2:] == [["Ada", "Bob"], ["Bob", "Cy"]]


def test_a_player_whose_on_join_failed_has_no_seat(join):
    class Failing(Diary):
        def on_join(self, peer):
            assert peer.id > 1, "the first fails"
            super().on_join(peer)

    match = Match(Failing, 0, keep_seats=True)
    with pytest.raises(AssertionError, match="the first fails"):
        join(match, "Ada")
    match.run(0.3)
    leave(match, match.clients[0])
    assert join(match, "Ada").world.net.player is not None


def test_a_body_is_out_of_the_space_and_comes_back_with_its_joint(join):
    class Tethered(Crates):
        @net.prefab
        def player(self):
            sprite = super().player()
            self.space.add(
                pymunk.SlideJoint(self.space.static_body, sprite.body, (0, 0), (0, 0), 0, 400)
            )
            return sprite

    match = Match(Tethered, 1, LAG, keep_seats=True)
    space, ada = match.server.world.space, join(match, "Ada")
    hero, before = on_server(match, ada), {*space.bodies, *space.shapes, *space.constraints}
    leave(match, ada)
    assert hero.body.space is None and len(space.constraints) == 1
    assert settled(match) == []
    ada = join(match, "Ada")
    assert {*space.bodies, *space.shapes, *space.constraints} == before
    ada.controls.y = 1
    match.run(0.3)
    ada.controls.y = 0
    match.run(4, 0.1)
    assert hero.center_y > 130 and match.differences() == []


@pytest.mark.parametrize("is_put_back", [False, True])
def test_what_a_player_carried_is_dropped_and_is_theirs_again_if_left_alone(join, is_put_back):
    match = Match(Diary, 1, keep_seats=True)
    world, ada = match.server.world, join(match, "Ada")
    hero, flag = world.heroes["Ada"], add_thing(match)
    hat = world.spawn(world.thing(), owner=net.owner(hero))
    world.net.set_parent(flag, hero, (10, 0))
    world.net.set_parent(hat, hero, (0, 20))
    leave(match, ada)
    assert list(world.things) == [flag]
    flag.position = 5, 5
    assert settled(match) == [] and flag.position == (5, 5)
    if is_put_back:
        world.net.set_parent(flag, None)
    join(match, "Ada")
    hero.position = 100, 100
    assert settled(match) == []
    assert (flag.position, hat.position) == ((5, 5) if is_put_back else (110, 100), (100, 120))


@pytest.mark.parametrize("is_rider_absent", [False, True])
def test_what_an_absent_player_carries_is_carried_after_a_load(join, tmp_path, is_rider_absent):
    with Match(Crates, 0, save=tmp_path / "game") as match:
        world, ada = match.server.world, join(match, "Ada")
        hero = on_server(match, ada)
        world.hat = world.spawn(world.crate(), owner=net.owner(hero) if is_rider_absent else None)
        world.net.set_parent(world.hat, hero, (0, 50))
        leave(match, ada)
    for _ in range(2):  # The second save is of what a load has put away.
        Match(Crates, 0, save=tmp_path / "game").close()
    with Match(Crates, 0, save=tmp_path / "game") as match:
        world, ada = match.server.world, join(match, "Ada")
        net.teleport(hero := on_server(match, ada), (300, 300))
        assert settled(match) == []
        assert world.hat.position == pytest.approx((hero.center_x, hero.center_y + 50))
        world.net.set_parent(world.hat, None)
        assert world.hat.body in world.space.bodies
        assert settled(match) == []


def test_a_timer_for_an_absent_player_waits_for_them(join):
    match = Match(Diary, 0, keep_seats=True)
    world, ada = match.server.world, join(match, "Ada")
    world.heroes["Ada"].kill()
    world.net.after(0.2, world.respawn, world.net.peers[0])
    first = world.heroes["Ada"]
    leave(match, ada)
    assert world.heroes["Ada"] is first
    ada = join(match, "Ada")
    assert settled(match) == [] and ada.world.net.player is not None


def test_the_rules_can_go_on_changing_an_absent_players_sprites(join):
    match = Match(Diary, 1, keep_seats=True)
    world, ada = match.server.world, join(match, "Ada")
    stayer, peer = world.net.peers
    doomed, given = (world.spawn(world.thing(), owner=peer) for _ in range(2))
    leave(match, ada)
    hero = world.net.player_of(peer)
    assert world.net.owned_by(peer) == [hero, doomed, given]
    doomed.kill()
    world.net.set_owner(given, stayer)
    world.things.append(hero)
    net.teleport(hero, (50, 60))
    world.respawn(peer)
    assert settled(match) == []
    assert (list(world.things), len(world.players)) == ([given], 1)
    ada = join(match, "Ada")
    assert settled(match) == []
    assert (list(world.things), len(world.players)) == ([given, hero], 3)
    assert ada.world.net.player.position == (50, 60)


def test_a_player_returns_to_the_list_that_has_replaced_theirs(join):
    class Levels(Diary):
        @net.prefab
        def level(self):
            self.players = arcade.SpriteList()
            return arcade.Sprite()

    match = Match(Levels, 0, keep_seats=True)
    world = match.server.world
    leave(match, join(match, "Ada"))
    world.spawn(world.level())
    match.run(0.2)
    ada = join(match, "Ada")
    assert settled(match) == []
    assert len(world.players) == len(ada.world.players) == 1


def test_a_component_keeps_its_data_and_a_recording_shows_the_absence(join, tmp_path):
    class Ammo(net.Component):
        def on_attach(self, sprite):
            sprite.ammo = 10

    class Armed(Diary):
        def thing_components(self):
            return (Ammo(),)

    with Match(Armed, 0, keep_seats=True, record=tmp_path / "match") as match:
        world, ada = match.server.world, join(match, "Ada")
        gun = world.spawn(world.thing(), owner=world.net.peers[0])
        gun.ammo = 3
        leave(match, ada)
        join(match, "Ada")
        assert settled(match) == [] and gun.ammo == 3
    viewer, counts = net.NetworkManager.play(Armed, tmp_path / "match"), []
    for _ in range(round(viewer.playback.duration * 20)):
        viewer.update(0.05)
        counts += [len(viewer.world.players)] * (counts[-1:] != [len(viewer.world.players)])
    assert counts[-3:] == [1, 0, 1]


def test_a_hook_with_the_wrong_parameters_is_refused():
    with pytest.raises(net.UsageError, match=r"\(self, peer\)"):
        net.on_return(lambda self: None)
