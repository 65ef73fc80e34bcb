"""The co-op adventure, played through on the virtual clock, and its doors in real windows."""

import math
import re

from arcade_netsync_demo.adventure.rules import GATE_TIME, HEARTS, RESCUE_TIME, Adventure

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, run_until
from tests.programs.running import spied
from tests.saving.comparing import mismatches


def spot(level, name, kind=None):
    return next(e.position for e in level.spots if e.name == name and kind in (None, e.kind))


def place_of(client):
    [level] = client.world.levels
    return level.name


def walk(match, client, x, y, until):
    client.controls.x, client.controls.y = x, y
    run_until(match, until, 6)
    client.controls.x = client.controls.y = 0


def put(hero, position):
    net.teleport(hero, (position[0], position[1] + hero.center_y - hero.feet[1]))


def test_two_friends_finish_the_quest():
    match = Match(Adventure, link=BAD_WIFI)
    server, (ada, bob) = match.server.world, match.clients
    village, cave, keep = server.zones.values()
    for monster in [each for each in server.monsters if each.name != "king"]:
        monster.kill()
    first, second = server.heroes
    put(first, village.entries["cave"])
    walk(match, ada, 1, 0, lambda: place_of(ada) == "cave")
    assert (place_of(bob), len(ada.world.heroes)) == ("village", 1)

    put(first, spot(cave, "switch"))
    x, y = spot(cave, "gate")
    match.run(0.1)
    put(first, (x, y - 50))
    walk(match, ada, 0, 1, lambda: ada.world.quest == "lock")
    assert 0 < ada.world.gate_left <= GATE_TIME
    assert "key" not in [name for name, _ in bob.world.cues]

    put(second, (village.entries["keep"][0], village.entries["keep"][1] - 50))
    walk(match, bob, 0, 1, lambda: place_of(bob) == "keep")
    [king] = (each for each in server.monsters if each.name == "king")
    king.health, bob.controls.throw = 2, True
    walk(match, bob, 0, 1, lambda: server.quest == "star")
    [star] = (each for each in server.pickups if each.name == "star")
    assert net.zone(star) is keep
    bob.controls.throw = False
    match.run(0.3)
    put(second, star.position)
    run_until(match, lambda: ada.world.quest == "feast")
    server.begin_quest()
    match.run(0.6)
    assert (place_of(ada), place_of(bob), ada.world.quest) == ("village", "village", "key")


def test_a_fallen_hero_is_helped_up_or_wakes_in_the_village():
    match = Match(Adventure)
    server = match.server.world
    first, second = server.heroes
    for hero in (first, second):
        server.go_to(hero, "cave", "village")
    put(second, spot(server.zones["cave"], "key"))
    for monster in list(server.monsters):
        monster.kill()
    for helped in (True, False):
        first.health = 1
        server.hurt(first)
        match.run(0.2)
        assert match.clients[0].world.net.player.health == 0
        put(second, first.feet if helped else spot(server.zones["cave"], "key"))
        match.run(0.2 if helped else RESCUE_TIME, dt=0.05)
        expected = (2, "cave") if helped else (HEARTS, "village")
        assert (first.health, net.zone(first).name) == expected
        put(second, spot(server.zones["cave"], "key"))


def test_it_goes_on_after_a_load_and_with_a_new_host(tmp_path, caplog):
    def join(name):
        return match.join(name=name, identity_file=tmp_path / name)

    file = tmp_path / "adventure.save"
    with Match(Adventure, 0, save=file, migrate=True) as match:
        join("Ada")
        server = match.server.world
        server.go_to(server.heroes[0], "cave", "village")
        server.heroes[0].health, server.coins = 3, 8
        server.open_gate(server.switches[0])
        server.monsters[0].kill()
    with Match(Adventure, 0, save=file, migrate=True) as match:
        assert mismatches(server, match.server.world) == []
        bob, ada = join("Bob"), join("Ada")
        match.run(1)
        match.crash()
        match.run(6, dt=0.05)
        assert ada.connected and bob.connected
        assert (place_of(ada), place_of(bob), bob.world.coins) == ("cave", "village", 8)
        assert len(match.server.world.monsters) == len(server.monsters)
    assert "lack" not in caplog.text


def test_every_door_leads_to_an_entry_that_is_clear_of_doors():
    zones = Match(Adventure, clients=0).server.world.zones
    for name, level in zones.items():
        for door in level.doors:
            there = zones[door.name]
            gaps = (math.dist(there.entries[name], each.position) for each in there.doors)
            assert min(gaps) >= 48


SHOWN = """{
    "maps": [level.name for level in view.world.levels],
    "heroes": {net.owner(e).name: e.position for e in view.world.heroes if net.owner(e)},
    "strangers": sum(net.zone(e) not in view.world.levels for e in view.world.monsters),
}"""
GAME = "-m", "arcade_netsync_demo.adventure"
BAD_LINK = "--lag", "150", "--jitter", "20", "--loss", "5"


def test_a_door_shows_in_the_movers_window_and_in_a_stayers(display, tmp_path):
    display["XDG_DATA_HOME"] = str(tmp_path)
    with spied(SHOWN, *GAME, "--host", "127.0.0.1:0", "--name", "Bob", env=display) as bob:
        # Small windows keep a software renderer fast.
        bob.xdotool("windowsize", "--sync", bob.window, 200, 140)
        with spied(
            SHOWN, *GAME, "--join", bob.address, *BAD_LINK, "--name", "Ada", env=display
        ) as ada:
            ada.xdotool("windowsize", "--sync", ada.window, 200, 140)
            bob.until(lambda state: len(state["heroes"]) == 2)
            ada.until(lambda state: len(state["heroes"]) == 2)
            ada.focus()
            # The rocks beside the cave's mouth lead a hero into it.
            ada.xdotool("keydown", "d")
            ada.until(lambda state: state["heroes"]["Ada"][0] > 950)
            ada.xdotool("keydown", "w")
            ada.until(lambda state: state["maps"] == ["cave"])
            ada.xdotool("keyup", "w", "keyup", "d")
            bob.until(lambda state: list(state["heroes"]) == ["Bob"])
            assert list(ada.state["heroes"]) == ["Ada"]
            assert '"cave"' not in bob.output
            for game in (ada, bob):
                assert not re.search('"strangers": [1-9]', game.output)
