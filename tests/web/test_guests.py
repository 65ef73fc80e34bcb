"""Guests on WebSockets, as a page makes them."""

import logging
import socket

import pytest

import arcade_netsync as net
from arcade_netsync._transport import browsers, plain

SECRET = bytes(range(32))
PATIENT = {"connect_timeout": 600}


def test_a_browser_and_a_desktop_play_in_one_match(host, caplog):
    caplog.set_level(logging.INFO, "arcade_netsync")
    match = host()
    ada, bob = match.browser(name="Ada", **PATIENT), match.desktop(name="Bob")
    match.run(1)
    ada.controls.x, bob.controls.y = -1, 1
    match.run(0.5)
    ada.controls.x = bob.controls.y = 0
    match.run(1)
    places = [[each.position for each in side.world.players] for side in (match.server, ada, bob)]
    assert places[0] == places[1] == places[2] == [(250, 300), (400, 450)]
    assert ada.stats.corrections == 0
    assert "'Ada' joined from a browser at 127.0.0.1" in caplog.text


@pytest.mark.parametrize(
    ("settings", "kind"),
    [
        ({"password": "sesame"}, "wrong_password"),
        ({"check_token": lambda token: token == "ticket"}, "wrong_token"),
        ({"max_players": 1}, "full"),
    ],
)
def test_a_browser_is_turned_away_as_anyone_is(host, settings, kind):
    match = host(**settings)
    assert match.browser(password="sesame", token="ticket").connected
    assert match.browser(password="guess").error.kind == kind


def test_a_browser_is_told_why_its_match_ends(host):
    match = host()
    ada, bob = match.browser(), match.browser()
    match.server.world.net.kick(match.peers[0], "Too loud")
    match.until(lambda: ada.error)
    match.server.close()
    match.until(lambda: bob.error)
    assert (ada.error.kind, bob.error.kind) == ("kicked", "host_gone")
    assert "Too loud" in str(ada.error)


def test_a_browser_whose_socket_is_cut_comes_back(host):
    match = host()
    ada = match.browser()
    [peer] = match.peers
    match.sockets[-1].close()
    match.until(lambda: ada.status == "reconnecting")
    match.until(lambda: ada.connected)
    assert match.peers == [peer]


@pytest.mark.parametrize("announced", [SECRET, bytes(32)], ids=["its own", "another's"])
def test_a_seat_is_held_for_as_long_as_its_page_says_that_it_is_loading(host, announced):
    match = host(reconnect_grace=2)
    match.freeze(match.browser(SECRET))
    [peer], loading = match.peers, match.open_socket()
    match.until(lambda: loading.receive(0) or loading.pipe.is_open)
    loading.send(plain.LOADING + announced)
    match.run(20, step=0.2)  # Its Python can take that long to start, and nothing else runs.
    assert match.browser(SECRET).connected
    assert (match.peers == [peer]) is (announced == SECRET)


@pytest.mark.parametrize("is_closed", [True, False], ids=["is closed", "never finishes"])
def test_a_seat_is_given_up_when_its_loading_page(host, monkeypatch, is_closed):
    monkeypatch.setattr(browsers, "LONGEST_LOAD", 5)
    match = host(reconnect_grace=2)
    match.freeze(match.browser(SECRET))
    loading = match.open_socket()
    match.until(lambda: loading.receive(0) or loading.pipe.is_open)
    loading.send(plain.LOADING + SECRET)
    match.run(3, step=0.1)
    assert match.peers
    if is_closed:
        loading.close()
    match.run(0.2 if is_closed else 4, step=0.1)
    assert not match.peers


def test_a_desktop_players_public_key_does_not_prove_their_identity(host):
    from arcade_netsync._transport import keys

    proof = keys.proof_of(SECRET, b"")
    match = host()
    match.browser(proof[:32])
    assert match.peers[0].identity != keys.identity_in(proof)


def test_a_browser_is_never_an_heir_and_the_desktop_takes_over(host):
    match = host(migrate=True)
    ada, bob = match.browser(migrate=True), match.desktop()
    succession = match.server._serving.succession
    match.until(lambda: succession.is_settled and succession._heirs)
    assert [each.first.peer for each in succession._heirs] == match.peers[1:]
    assert ada._heir._will is ada._heir._bequest is None
    match.server.close()
    match.until(lambda: ada.error and bob.server)
    assert (ada.error.kind, ada.server, bob.web_url) == ("host_gone", None, None)


def test_only_the_games_own_page_may_open_a_websocket(host, caplog):
    match = host()
    assert match.answer_to() == 101
    for origin in ("", "null", "https://other.example", "http://127.0.0.1:1"):
        assert match.answer_to(origin) == 403
    # A site that has pointed its own name at this machine.
    assert match.answer_to("http://other.example", {"Host": "other.example"}) == 403
    assert match.get("/", Host="other.example").status == 403
    assert caplog.text.count("was not let in") == 1


def test_behind_a_proxy_the_public_page_may_join_and_callers_are_told_apart(host, caplog):
    caplog.set_level(logging.INFO, "arcade_netsync")
    match = host(web_url=" HTTPS://Play.Example:443/tanks ")
    assert match.server.web_url == "https://play.example/tanks/"
    assert match.get("/", Host="play.example").status == 200
    assert match.answer_to("http://other.example") == 403
    match.browser(headers={"Origin": "https://play.example", "X-Forwarded-For": "192.0.2.7"})
    assert "from a browser at 192.0.2.7" in caplog.text
    assert "plain HTTP" not in caplog.text


def test_with_no_proxy_a_caller_cannot_name_its_own_address(host, caplog):
    caplog.set_level(logging.INFO, "arcade_netsync")
    host().browser(headers={"X-Forwarded-For": "192.0.2.7"})
    assert "from a browser at 127.0.0.1" in caplog.text


def test_sockets_that_never_join_neither_fill_the_server_nor_push_a_player_out(host, monkeypatch):
    monkeypatch.setattr(browsers, "MAX_BROWSERS", 3)
    match = host()
    ada = match.browser()
    first = match.sockets[-1]
    for _ in range(5):
        assert match.answer_to() == 101
    assert match.browser().connected and match.browser().connected
    assert match.answer_to() == 429
    assert ada.connected and first.pipe.is_open


def test_junk_on_a_websocket_disturbs_nobody(host):
    match = host()
    ada, stranger = match.browser(), match.open_socket()
    match.until(lambda: stranger.receive(0) or stranger.pipe.is_open)
    for first in (b"", b"\x16", b"\x17", b"\x18", b"\xff"):
        for rest in (b"", b"\0", b"\1" * 32, bytes(range(256)) * 7):
            stranger.send(first + rest)
    match.run(0.5)
    assert ada.connected and len(match.peers) == 1
    assert match.server.stats.dropped


def test_closing_frees_the_port_though_a_caller_is_silent(host):
    match = host()
    with socket.create_connection(("127.0.0.1", match.port), 5) as silent:
        assert match.get("/").status == 200
        match.server.close()
        assert silent.recv(1) == b""
    net.NetworkManager.serve(match.world, "127.0.0.1:0", web=str(match.port)).close()


def test_a_port_in_use_is_explained_and_nothing_stays_open(host):
    match = host()
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with pytest.raises(net.NetworkError, match="in use. Choose another"):
        net.NetworkManager.serve(match.world, address, web=f":{match.port}")
    net.NetworkManager.serve(match.world, address).close()


def test_a_match_on_the_virtual_network_serves_nothing():
    assert net.testing.Match(net.World, clients=0, web=True).server.web_url is None
