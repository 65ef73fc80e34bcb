"""Listed matches, as a `GameFinder` sees them on a local network and at a relay."""

import ipaddress

import pytest

import arcade_netsync as net
from arcade_netsync._discovery.beacon import ANSWER, query_for
from arcade_netsync._discovery.listing import Listing
from arcade_netsync._discovery.searches import MAX_FOUND
from arcade_netsync._game.identity import game_id
from arcade_netsync._game.rules import Rules
from arcade_netsync._transport.address import LAN_PORT
from arcade_netsync.testing import Match
from tests.connecting.internet import RELAY_NAME, Internet
from tests.games import Crates, Walk


class Newer(Walk):
    score = net.field(0)


@pytest.fixture(params=["LAN", "relay"])
def scene(request):
    """An internet, a host's machine and a seeker's, and the settings that let them meet."""
    internet = Internet()
    machine = internet.machine()
    if request.param == "LAN":
        return internet, machine, machine.home.machine(), {}
    return internet, machine, internet.machine(), {"relay": RELAY_NAME}


def test_a_listed_match_shows_with_its_players_and_can_be_joined(scene):
    internet, machine, seeker, settings = scene
    machine.serve(listed="Ada's game", password="pw", max_players=4, **settings)
    finder = seeker.find(**settings)
    assert finder.games == []
    assert internet.until(lambda: finder.games) < 1
    (game,) = finder.games
    facts = game.title, game.players, game.max_players, game.needs_password, game.compatible
    assert facts == ("Ada's game", 0, 4, True, True)
    client = seeker.join(game.address, password="pw")
    internet.until(lambda: client.connected)
    assert internet.until(lambda: finder.games[0].players == 1) < 2
    assert finder.problems == []


def test_only_listed_matches_of_this_game_show_and_those_that_fit_come_first(scene):
    internet, machine, seeker, settings = scene
    machine.serve(Newer, ":1001", listed="A newer one", **settings)
    machine.serve(Walk, ":1002", listed="the same", **settings)
    machine.serve(Walk, ":1003", **settings)
    machine.serve(Crates, ":1004", listed="Another game", **settings)
    finder = seeker.find(**settings)
    internet.run(1)
    found = [(game.title, game.compatible, game.needs_password) for game in finder.games]
    assert found == [("the same", True, False), ("A newer one", False, False)]


@pytest.mark.parametrize(("crash", "within"), [(False, 3.1), (True, 7)])
def test_a_match_goes_when_its_host_does(scene, crash, within):
    internet, machine, seeker, settings = scene
    server, finder = machine.serve(listed="Ada's game", **settings), seeker.find(**settings)
    internet.until(lambda: finder.games)
    for _ in range(600):
        internet.step()
        assert finder.games
    finder.update(30)  # A stall of our own.
    assert finder.games
    internet.running.remove(server)
    if not crash:
        server.close()
    assert internet.until(lambda: not finder.games) < within


@pytest.mark.parametrize(
    ("title", "shown"),
    [
        ("  <b>{x}</b> %s \x1b[2J\n\u202eend ", "<b>{x}</b> %s  [2J  end"),
        ("\N{GAME DIE}" * 5000, "\N{GAME DIE}" * 48),
        ("half \ud800", "half"),
    ],
    ids=["controls", "long", "surrogate"],
)
def test_a_title_stays_one_line_of_text(scene, title, shown):
    internet, machine, seeker, settings = scene
    machine.serve(listed=title, max_players=1024, **settings)
    finder = seeker.find(**settings)
    internet.until(lambda: finder.games)
    assert finder.games[0].title == shown


def test_a_match_on_both_shows_once_by_its_local_address():
    internet = Internet()
    machine = internet.machine()
    server = internet.host(machine, listed="Ada's game")
    finder = machine.home.machine().find(relay=RELAY_NAME)
    internet.run(1)
    assert [(g.address, g.code) for g in finder.games] == [(f"{machine.ip}:7777", server.code)]


def test_a_silent_relay_is_named_and_the_local_games_still_show():
    internet = Internet()
    internet.stop_relay()
    machine = internet.machine()
    machine.serve(listed="Ada's game")
    finder = machine.home.machine().find(relay=RELAY_NAME)
    assert internet.until(lambda: finder.problems) < 4.1
    assert finder.problems[0].startswith("The relay does not answer")
    assert len(finder.games) == 1
    internet.start_relay()
    assert internet.until(lambda: not finder.problems) < 1


def test_a_search_is_called_blocked_only_if_no_adapter_can_send():
    internet = Internet()
    machine = internet.machine()
    machine.subnets = lambda: [machine.interface, ipaddress.IPv4Interface("169.254.3.4/16")]
    machine.refuses = lambda to: to[0].startswith("169.254.")
    finder = machine.find()
    internet.run(1)
    assert finder.problems == []
    machine.refuses = lambda to: True
    internet.run(1)
    assert "Privacy & Security > Local Network" in finder.problems[0]


def test_nothing_is_sent_unless_it_is_asked_for():
    internet = Internet()
    machine, internet.log = internet.machine(), []
    machine.serve()
    assert len(machine.sockets) == 1
    machine.serve(address=":1001", listed="Ada's game")
    internet.run(5)
    assert internet.log == []


def test_a_host_answers_only_its_neighbours_and_with_no_more_than_they_sent():
    internet = Internet()
    query = query_for(game_id(Rules(Walk)))
    answers = []
    for kind in ("public", "cone"):
        machine = internet.machine(kind)
        machine.serve(listed="\N{GAME DIE}" * 48, max_players=1024)
        asker = (internet.machine("public") if kind == "public" else machine.home.machine()).open()
        for data in (query, query.rstrip(b"\0")):
            asker.send(data, (machine.ip, LAN_PORT))
        internet.run(0.2)
        answers.append([len(data) <= len(query) for data, _, _ in asker.receive(0)])
    assert answers == [[], [True]]


def test_false_answers_neither_fill_the_list_without_end_nor_steer_a_terminal():
    internet = Internet()
    machine = internet.machine()
    finder, liar = machine.find(), machine.home.machine()
    for number in range(3 * MAX_FOUND):
        listing = Listing(str(number).encode(), "a\x1b[2J\nb", 0, 1, False, b"")
        liar.open().send(ANSWER + listing.encode(), machine.sockets[0].address)
        if number % 100 == 0:
            internet.step()
    assert {game.title for game in finder.games} == {"a [2J b"}
    assert len(finder.games) == MAX_FOUND


def test_a_closed_finder_frees_its_sockets():
    internet = Internet()
    machine = internet.machine()
    with machine.find(relay=RELAY_NAME) as finder:
        internet.run(0.1)
        assert len(machine.sockets) == 2
        with pytest.raises(net.UsageError, match="delta_time"):
            finder.update(None)
    finder.close()
    internet.run(1)
    assert machine.sockets == []


def test_a_test_match_takes_the_games_settings_and_touches_no_real_network(monkeypatch):
    monkeypatch.setattr("socket.socket", None)
    with Match(Walk, relay=RELAY_NAME, listed="Ada's game", open_port=True) as match:
        match.run(0.5)
        assert all(client.connected for client in match.clients)
        assert (match.server.code, match.server.problems) == (None, [])
