"""`NetworkError.kind`, for each way in which a join fails or a match ends."""

import pickle
import re
import typing

import pytest

import arcade_netsync as net
from arcade_netsync._errors import ErrorKind
from arcade_netsync._wire.connection import BYE
from arcade_netsync._wire.handshake import Bye
from arcade_netsync._wire.packing import pack
from arcade_netsync.testing import Match
from tests.connecting.internet import RELAY_NAME, Internet
from tests.games import BAD_WIFI, Crates, Walk
from tests.programs.running import ROOT
from tests.robustness.test_text import Lobby, Pick


@pytest.mark.parametrize(
    ("server", "client", "kind"),
    [
        ({"password": "a"}, {"password": "b"}, "wrong_password"),
        ({"password": "a"}, {"password": ""}, "wrong_password"),
        ({"check_token": lambda token: False}, {}, "wrong_token"),
        ({}, {"tick_rate": 30}, "different_game"),
        ({}, {"fingerprint": "0" * 64}, "wrong_server"),
    ],
)
def test_a_refusal(server, client, kind):
    with pytest.raises(net.NetworkError) as refusal:
        Match(Walk, clients=0, **server).join(**client)
    assert refusal.value.kind == pickle.loads(pickle.dumps(refusal.value)).kind == kind


def test_a_full_match_refuses_clients_and_added_players():
    match = Match(Walk, clients=1, max_players=1)
    with pytest.raises(net.NetworkError) as refusal:
        match.join()
    added = match.clients[0].add_player()
    match.run(1)
    assert refusal.value.kind == added.error.kind == "full"


def test_a_kick_is_a_kick_whatever_its_reason_says():
    match = Match(Walk, clients=1, link=BAD_WIFI)
    client, rules = match.clients[0], match.server.world.net
    added = client.add_player()
    match.run(1)
    for player in added, client:
        rules.kick(rules.peers[-1], "full")
        match.run(2)
        assert player.error.kind == "kicked"


def send_a_bad_message(match, client):
    pick = Pick("red")
    pick.colour = "mauve"
    client.world.net.send(pick)


@pytest.mark.parametrize(
    ("happen", "kind"),
    [
        (lambda match, client: match.server.close(), "host_gone"),
        (lambda match, client: setattr(client, "link", net.Link(loss=1)), "connection_lost"),
        (send_a_bad_message, "dropped"),
    ],
)
def test_the_end_of_a_match(happen, kind):
    match = Match(Lobby, clients=1, reconnect_grace=2)
    client = match.clients[0]
    happen(match, client)
    match.run(5)
    assert client.error.kind == kind


def test_a_way_that_leads_nowhere():
    internet = Internet()
    other_game = internet.host(internet.machine(), Crates)
    for address, kind in {
        f"REW3K-5K6MQ@{RELAY_NAME}": "no_such_code",
        f"{other_game.code}@{RELAY_NAME}": "different_game",
        "REW3K-5K6MQ@nowhere.example": "unreachable",
        "nowhere.example": "unreachable",
        f"{RELAY_NAME}:9": "unreachable",
    }.items():
        client = internet.machine().join(address, connect_timeout=4)
        internet.until(lambda client=client: client.error)
        assert client.error.kind == kind, address


def test_a_server_that_cannot_start(tmp_path):
    with net.NetworkManager.serve(Walk, "127.0.0.1:0") as first:
        for address, settings in (first.address, {}), ("127.0.0.1:0", {"key_file": tmp_path}):
            with pytest.raises(net.NetworkError) as failure:
                net.NetworkManager.serve(Walk, address, **settings)
            assert failure.value.kind == "cannot_host"


@pytest.mark.parametrize(
    ("topic", "word", "kind"),
    [
        ("", "kicked", "kicked"),
        ("", "", "other"),
        ("", "\x1b[2Jbanned", "other"),
        ("", "wrong_server", "other"),
        ("prefabs", "kicked", "different_game"),
    ],
)
def test_only_a_servers_own_kinds_are_taken_from_the_wire(topic, word, kind):
    assert Bye.decode(bytes([BYE]) + pack(["Bye.", topic, word])).kind == kind


def test_every_kind_is_documented():
    page = (ROOT / "docs" / "reference" / "errors.md").read_text("utf-8")
    assert tuple(re.findall(r'(?m)^\| `"(\w+)"` \|', page)) == typing.get_args(ErrorKind)
