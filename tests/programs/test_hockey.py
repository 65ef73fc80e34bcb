"""Air hockey: its seats, its score and its bot."""

import pytest
from arcade_netsync_demo.hockey import END, GOALS_TO_WIN, INPUT_DELAY, SIDE, Bot, Hockey

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI


def table(clients, **settings):
    match = Match(Hockey, clients=clients, link=BAD_WIFI, input_delay=INPUT_DELAY, **settings)
    match.run(2)
    return match


def players(manager):
    return [peer and peer.name for peer in map(manager.world.player_of, (0, 1))]


def shoot(match, way):
    puck = match.server.world.puck
    net.teleport(puck, (way * (END - 20), 0))
    puck.body.velocity = way * 600, 0
    match.run(1)


def assert_all_agree(match):
    match.server.world.net.paused = True
    match.run(1.5)
    assert match.differences() == []


def test_the_bot_gives_way_and_a_watcher_takes_a_free_seat():
    match = table(0)
    ada = match.join(name="Ada")
    match.run(1)
    assert players(ada) == ["Ada", "Bot"]
    bob, cy = match.join(name="Bob"), match.join(name="Cy")
    match.run(1.5)
    assert players(ada) == players(cy) == ["Ada", "Bob"]
    assert cy.world.net.player is None
    shoot(match, 1)
    assert cy.world.score == (1, 0)
    ada.close()
    match.run(1.5)
    assert (players(cy), cy.world.score) == (["Cy", "Bob"], (0, 0))
    bob.close()
    match.run(1.5)
    assert players(cy) == ["Cy", "Bot"]
    assert_all_agree(match)
    match.server.world.net.paused = False
    cy.close()
    match.run(1)
    assert match.server.world.net.peers == []


def test_a_goal_counts_once_and_seven_win_a_game():
    match = table(2, check_determinism=True)
    world = match.clients[1].world
    shoot(match, -1)
    match.run(1)
    assert world.score == (0, 1)
    assert world.puck.position == pytest.approx((-110, 0), abs=1)
    match.server.world.score = 3, GOALS_TO_WIN - 1
    shoot(match, -1)
    assert world.winner == 1
    match.run(4)
    assert (world.score, world.winner) == ((0, 0), None)
    assert_all_agree(match)


def test_everyone_hears_a_hit_once():
    match, sounds = table(2), [[], []]
    for client, heard in zip(match.clients, sounds, strict=True):
        client.world.play = heard.append
    for client, way in zip(match.clients, (1, -1), strict=True):
        client.controls.x = way * (match.server.world.puck.center_x * way < 0)
    match.run(0.9)
    assert sounds == [["hit"], ["hit"]]


def test_the_bot_scores_on_an_open_goal():
    match = Match(Hockey, clients=1, input_delay=INPUT_DELAY)
    match.clients[0].controls.x = match.clients[0].controls.y = -1
    match.run(5)
    assert match.clients[0].world.score == (0, 1)


def test_in_a_lively_game_everything_stays_on_the_table():
    match = table(2)
    bots = [Bot(client.world.net.me) for client in match.clients]
    crossings, last_half = 0, True
    for _ in range(12 * 60):
        for bot, client in zip(bots, match.clients, strict=True):
            side = players(client).index(bot.peer.name)
            bot.steer(client.world, side, client.controls)
        match.step()
        world = match.server.world
        assert abs(world.puck.center_y) < SIDE
        assert -END < world.mallets[0].center_x < 0 < world.mallets[1].center_x < END
        half = world.puck.center_x > 0
        crossings, last_half = crossings + (half != last_half), half
    assert crossings >= 5
    assert_all_agree(match)
