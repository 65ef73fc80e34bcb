"""Each recipe does what its page says, at 150 ms with jitter and loss."""

import collections
import itertools
import math
import re
import runpy
import types

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, run_until, trace
from tests.programs.running import PATIENCE, ROOT, started
from tests.secrets.wiretap import wiretap

FOLDER = ROOT / "docs" / "recipes"
NAMES = sorted(file.stem for file in FOLDER.glob("*.py"))


def start(name, world):
    """The recipe's names, and a match of two clients."""
    recipe = types.SimpleNamespace(**runpy.run_path(str(FOLDER / f"{name}.py")))
    return recipe, Match(getattr(recipe, world), link=BAD_WIFI)


def settled(match):
    """The differences that are left after a second with no key held."""
    for client in match.clients:
        for axis in {"x", "y"} & vars(client.controls).keys():
            setattr(client.controls, axis, 0)
    match.run(1)
    return match.differences()


def offset(child, parent):
    return child.center_x - parent.center_x, child.center_y - parent.center_y


@pytest.mark.parametrize("name", NAMES)
def test_each_recipe_is_on_the_page_and_has_a_test(name):
    assert f"({name}.py)" in (ROOT / "docs" / "recipes" / "README.md").read_text("utf-8")
    assert f"test_{name}" in globals()


def test_each_recipe_draws_and_takes_its_keys_in_a_window(display):
    with started("-m", "tests.documentation.recipe_windows", *NAMES, env=display) as program:
        assert program.process.wait(3 * PATIENCE) == 0, program.output
        assert re.findall(r"(\w+) was drawn", program.output) == NAMES


def test_animation():
    _, match = start("animation", "Walkers")
    walker, watcher = match.clients
    robot, walker.controls.x = watcher.world.players[0], -1
    seen = trace(match, lambda: robot.texture.atlas_name, 2)
    assert {frame.flip_left_right().atlas_name for frame in robot.walking} <= set(seen)
    assert settled(match) == []
    late = match.join().world.players[0]
    assert late.texture.atlas_name == late.standing.flip_left_right().atlas_name
    assert walker.stats.corrections == 0


def test_bullets():
    _, match = start("bullets", "Gallery")
    shooter, heard = match.clients[0], []
    for client in match.clients:
        client.world.ding = types.SimpleNamespace(play=lambda client=client: heard.append(client))
    run_until(match, lambda: any(325 < target.center_x < 335 for target in shooter.world.targets))
    shooter.controls.fire = True
    match.run(1)
    assert heard == match.clients
    assert [client.world.hits for client in match.clients] == [1, 1]
    match.server.world.net.paused = True
    assert settled(match) == []


def test_dodging():
    recipe, match = start("dodging", "Barrage")
    target, watcher = match.clients
    world, player = target.world, target.world.net.player
    overlaps = 0
    while player.health > recipe.FULL_HEALTH - 3:
        assert match.time < 10
        match.step()
        overlaps += bool(arcade.check_for_collision_with_list(player, world.bullets))
    assert overlaps <= 3  # The frame in which each is seen to touch.
    match.run(0.5)
    assert watcher.world.players[0].health == player.health == recipe.FULL_HEALTH - 3
    run_until(match, lambda: player.position == (400, 100))
    assert player.health == recipe.FULL_HEALTH
    match.server.world.net.paused = True
    assert settled(match) == []


def test_particles():
    recipe, match = start("particles", "Fireworks")
    match.clients[0].controls.burst = True
    match.run(0.05)
    assert [len(client.world.sparks) for client in match.clients] == [recipe.SPARKS, 0]
    assert settled(match) == []
    assert not match.server.world.sparks
    for sparks in (client.world.sparks for client in match.clients):
        assert len(sparks) == recipe.SPARKS
        sparks.update(0.1)
        assert len({spark.position for spark in sparks}) == recipe.SPARKS
        for _ in range(40):
            sparks.update(1 / 60)
        assert not sparks


def test_pickups():
    _, match = start("pickups", "Coins")
    for client in match.clients:
        client.controls.x = 1
    match.run(1.1)
    assert settled(match) == []
    for client in match.clients:
        assert sum(player.score for player in client.world.players) == 3
        assert [coin.center_x for coin in client.world.coins] == [100, 200, 300]


def test_carrying():
    _, match = start("carrying", "Capture")
    carrier = match.clients[0]
    carrier.controls.x = 1
    match.run(0.3)
    carrier.controls.grab = True
    match.run(0.05)
    assert offset(carrier.world.flag, carrier.world.net.player) == pytest.approx((20, 20))
    match.run(0.6)
    match.join()
    for _ in range(30):
        match.step()
        for world in (client.world for client in match.clients):
            assert offset(world.flag, world.players[0]) == pytest.approx((20, 20))
    carrier.controls.grab = True
    match.run(0.5)
    assert settled(match) == []
    assert offset(carrier.world.flag, carrier.world.net.player)[0] < -100


def test_vehicles():
    _, match = start("vehicles", "Yard")
    driver, walker = match.clients
    driver.controls.x = walker.controls.x = 1
    match.run(0.5)
    driver.controls.x, walker.controls.x, driver.controls.door = 0, 0, True
    match.run(0.7)
    walker.controls.door = True
    match.run(0.3)
    assert driver.world.net.player is driver.world.truck
    assert walker.world.net.player is walker.world.players[1]
    driver.controls.y = 1
    for _ in range(40):
        match.step()
        for world in (client.world for client in match.clients):
            assert offset(world.players[0], world.truck) == pytest.approx((20, 0))
    driver.controls.y, driver.controls.door = 0, True
    assert settled(match) == []
    assert driver.world.net.player is driver.world.players[0]
    assert walker.world.truck.center_y > 550
    driver.controls.door = True
    run_until(match, lambda: net.owner(walker.world.truck))
    driver.close()
    assert settled(match) == []
    assert net.owner(walker.world.truck) is None


def test_lobby():
    recipe, match = start("lobby", "Lobby")
    first, second = match.clients
    first.world.net.send(recipe.Ready(True))
    match.run(0.7)
    assert (second.world.ready, second.world.started, len(second.world.players)) == ({1}, False, 0)
    second.world.net.send(recipe.Ready(True))
    match.run(0.7)
    assert len(first.world.players) == 2
    assert len(match.join().world.players) == 3
    assert settled(match) == []


def test_pause():
    recipe, match = start("pause", "Timed")
    runner, other = match.clients
    runner.controls.x = 1
    other.world.net.send(recipe.Pause(True))
    match.run(1)
    before = runner.world.seconds, runner.world.net.player.position
    match.run(1.5)
    assert (runner.world.seconds, runner.world.net.player.position) == before
    assert match.differences() == []
    runner.world.net.send(recipe.Pause(False))
    places = trace(match, lambda: runner.world.net.player.center_x, 1)
    assert places == sorted(places) and places[-1] > places[0] + 100
    assert settled(match) == []


def test_restart():
    recipe, match = start("restart", "Rounds")
    first, second = match.clients
    old, first.controls.x = {coin.position for coin in second.world.coins}, 1
    match.run(0.5)
    first.controls.x = 0
    match.run(0.3)
    second.world.net.send(recipe.Restart())
    assert settled(match) == []
    assert (second.world.round, len(second.world.coins)) == (2, 10)
    assert old.isdisjoint(coin.position for coin in second.world.coins)
    assert [player.position for player in first.world.players] == [(400, 300)] * 2


def test_grid():
    recipe, match = start("grid", "Ground")
    controls = match.clients[0].controls
    for tool, aim in (recipe.AIR, (30, 50)), (recipe.STONE, (70, 510)), (recipe.AIR, (-5, 5)):
        controls.tool, controls.aim, controls.use = tool, aim, True
        match.run(0.05)
    assert settled(match) == []
    grid = match.join().world.grid
    assert (grid[2][1], grid[25][3], grid[0][-1]) == (recipe.AIR, recipe.STONE, recipe.EARTH)


def test_joints():
    recipe, match = start("joints", "Towing")
    tower, watcher = match.clients
    before, tower.controls.x = tower.stats.corrections, 1
    match.run(1.5)
    seen = watcher.world.players[0]
    assert math.dist(seen.position, seen.ball.position) == pytest.approx(recipe.ROPE, abs=3)
    tower.controls.tie = True
    match.run(1)
    assert math.dist(seen.position, seen.ball.position) > recipe.ROPE + 30
    assert tower.stats.corrections == before
    match.server.world.net.paused = True
    assert settled(match) == []


def test_couch():
    recipe, match = start("couch", "Couch")
    couch, remote = match.clients
    guest = couch.add_player("Guest", keys=recipe.SecondKeys)
    match.run(0.8)
    couch.controls.x, guest.controls.x = 1, -1
    match.run(0.1)
    assert couch.world.net.player_of(guest.peer).center_x < 400 < couch.world.net.player.center_x
    guest.controls.x = 0
    assert settled(match) == []
    assert [peer.name for peer in remote.world.net.peers][-1] == "Guest"
    assert couch.stats.corrections == 0


def test_trail():
    _, match = start("trail", "Sky")
    pilot, watcher = match.clients
    match.run(1)
    pilot.controls.x = 1
    match.run(1)
    for client in (pilot, watcher, match.join()):
        places = [x for x, _ in client.world.comets[0].trail]
        assert places == list(range(places[0], places[0] + 100, 5))
    assert pilot.stats.corrections == 0
    assert settled(match) == []


def test_pong(caplog):
    _, match = start("pong", "Pong")
    left, right = match.clients
    places = trace(match, lambda: left.world.ball.center_x, 6)
    assert 40 < min(places) < 60 and 740 < max(places) < 760
    assert match.server.world.scores == [0, 0]
    right.controls.y = 1
    run_until(match, lambda: right.world.scores == [1, 0])
    assert len(match.join().world.paddles) == 2
    assert caplog.messages == []


def test_pong_offline(display):
    code = (
        "import arcade, runpy; window = arcade.Window(800, 600); "
        "view = runpy.run_path('docs/pong_offline.py')['PongView'](); window.show_view(view); "
        "view.on_key_press(arcade.key.UP, 0); [view.on_update(1 / 60) for _ in range(240)]; "
        "view.on_draw(); print(view.score.text)"
    )
    with started("-c", code, env=display) as program:
        assert program.process.wait(PATIENCE) == 0, program.output
        assert "1 : 0" in program.output


def take_a_turn(recipe, client):
    """Play a card that fits, or else draw one, going only by what the client has."""
    world = client.world
    hand, wanted = world.net.owned_by(world.net.me), set(world.pile.face.split())
    fitting = [card for card in hand if wanted & set(card.face.split())]
    world.net.send(recipe.Play(fitting[0]) if fitting else recipe.Draw())


def test_cards(monkeypatch):
    """Every byte that a client decrypts is read, and holds no card that it has not been shown."""
    read = wiretap(monkeypatch)
    recipe, match = start("cards", "Cards")
    server, shown = match.server.world, collections.defaultdict(set)
    match.join()
    for frame in itertools.count():
        for client, peer in zip(match.clients, server.net.peers, strict=True):
            shown[client] |= {card.face for card in (server.pile, *server.net.owned_by(peer))}
            if frame % 20 == 19 and client.world.turn is client.world.net.me:
                take_a_turn(recipe, client)
        if server.winner:
            break
        assert frame < 3000
        match.step()
    assert settled(match) == []
    for client in match.clients:
        sent = {face for face in recipe.FACES if face.encode() in read[client]}
        assert sent == shown[client]
    kept_secret = {card.face for card in server.cards} - set.intersection(*shown.values())
    assert len(kept_secret) >= 2
    run_until(match, lambda: not server.winner)
    assert len(server.cards) == 16


def test_cards_turns():
    recipe, match = start("cards", "Cards")
    server, (first, second) = match.server.world, match.clients
    match.run(0.5)
    for card in second.world.cards:
        second.world.net.send(recipe.Play(card))  # It is not its turn.
    first.world.net.send(recipe.Play(first.world.pile))
    run_until(match, lambda: second.world.turn is second.world.net.me, 11, dt=0.05)
    assert match.time > recipe.TURN_SECONDS
    assert [len(server.net.owned_by(peer)) for peer in server.net.peers] == [6, 5]
    second.close()
    run_until(match, lambda: first.world.turn is first.world.net.me, 2)
    first.close()
    match.run(11, dt=0.05)
    assert match.join().world.turn is not None


def test_zones():
    _, match = start("zones", "House")
    mover, stayer = match.clients
    mover.controls.y = 1
    run_until(match, lambda: mover.world.walls[0].center_x == 550, 2)
    mover.controls.y = 0
    mover.controls.x = stayer.controls.x = 1
    match.run(0.8)
    assert mover.world.net.player.right == pytest.approx(530, abs=1)
    assert stayer.world.net.player.center_x > 600
    assert [(len(c.world.walls), len(c.world.players)) for c in match.clients] == [(1, 1)] * 2
    assert settled(match) == []


def test_crates():
    _, match = start("crates", "Yard")
    pusher, watcher = match.clients
    pusher.controls.x = 1
    match.run(1.5)
    pusher.controls.x = 0
    match.run(4)
    assert watcher.world.boxes[0].center_x > 320
    assert settled(match) == []


def test_contest():
    recipe, match = start("contest", "Contest")
    presser, watcher = match.clients
    rings = []
    watcher.world.bell = presser.world.bell = types.SimpleNamespace(play=lambda: rings.append(1))
    for _ in range(3):
        presser.world.net.send(recipe.Press())
    match.run(1)
    assert {peer.id: n for peer, n in watcher.world.scores.items()} == {presser.world.net.me.id: 3}
    match.run(10)
    assert (watcher.world.scores, len(rings)) == ({}, 2)


def test_levels(tmp_path):
    recipe = runpy.run_path(str(FOLDER / "levels.py"))
    settings = {"clients": 1, "link": BAD_WIFI, "save": tmp_path / "levels.save"}
    with Match(recipe["Levels"], **settings) as match:
        match.clients[0].controls.x = 1
        match.run(2)
        assert match.clients[0].world.net.player.right == pytest.approx(380, abs=2)
        net.teleport(match.server.world.players[0], (650, 300))
        match.run(0.5)
        assert match.server.world.current.finished
    with Match(recipe["Levels"], **settings) as match:
        match.run(1.5)
        world = match.clients[0].world
        assert (world.number, [wall.position for wall in world.walls]) == (1, [(400, 200)])
        assert settled(match) == []
