"""Addresses as people paste them, and players' text in logs."""

import logging
from dataclasses import dataclass

import pytest

import arcade_netsync as net
from arcade_netsync._transport.destination import relay_for
from arcade_netsync._transport.relay_name import RelayName
from arcade_netsync.testing import Match
from tests.connecting.internet import RELAY_NAME, Internet

WRAPPINGS = [
    *(f"{left}{{}}{right}" for left, right in ['""', "''", "``", "()", "[]", "<>", "**", "__"]),
    *(f"{left}{{}}{right}" for left, right in ["“”", "„“", "«»", "「」", "【】", "\u2018\u2019"]),
    *("{}" + end for end in ".,;!?…。"),
    "{{{}}}",
    "\u00b4{}\u00b4",
    "« {} »",
    '("{}").',
    '"{}."',
    "**`{}`**",
    "||{}||",
    "```\n{}\n```",
    "> {}",
    '"{}',
    "\ufeff\u202a{}\u202c\u200b\r\n",
]
CODE = "AB0C1-D1E0F"


def dialled(typed, **settings):
    return Internet().machine().join(typed, **settings).address


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_what_surrounds_an_address_or_a_code_does_not_matter(wrapping):
    for plain in "192.168.1.10:7780", "myhost:7780", "[::1]:7780", "[::1]", "::1", "myhost":
        assert dialled(wrapping.format(plain)) == dialled(plain)
    code, relay = wrapping.format(CODE), wrapping.format(RELAY_NAME)
    assert dialled(code, relay=relay) == CODE
    for typed in f"{code}@{relay}", *(wrapping.format(f"{CODE}@{at}") for at in ("a:9", "[::1]")):
        assert dialled(typed) == CODE
    for relay in RELAY_NAME, "wss://myrelay/netsync":
        named = relay_for(wrapping.format(f"{CODE}@{relay}"), "")
        assert RelayName.parse(named) == RelayName.parse(wrapping.format(relay))
        assert RelayName.parse(named) == RelayName.parse(relay)


def test_a_pasted_address_and_fingerprint_serve_and_join():
    with net.NetworkManager.serve(net.World, "'127.0.0.1:0'") as server:
        typed, key = f"<{server.address}>", f"`{server.fingerprint}`."
        with net.NetworkManager.join(net.World, typed, fingerprint=key) as client:
            assert (client.address, client.fingerprint) == (server.address, server.fingerprint)


@pytest.mark.parametrize(
    "typed",
    [
        "192.168.001.010",
        "192.168.001.010:07777",
        '"192.168.1.10":"7777"',
        "[192.168.1.10]:7777",
        "\uff11\uff19\uff12。168。1。10\uff1a7777",
        "(udp://192.168.1.10:7777/)",
    ],
)
def test_numbers_are_read_as_people_mean_them(typed):
    assert dialled(typed) == "192.168.1.10:7777"


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ("192.168.1", "four numbers"),
        ("192.168.1.256", "four numbers"),
        ("192.168..1.10", "four numbers"),
        ("192.168.1.10.7777", "a colon before any port"),
        ("0x7f.0.0.1", "four numbers"),
        ("1921681:7777", "four numbers"),
        ('""', "only quotes or punctuation"),
        ("myhost(7777)", "not an address"),
        ("[::1:7777", "Write IPv6 as"),
        pytest.param("(" * 1_000_000, "characters are too many", id="long"),
    ],
)
def test_what_would_reach_another_machine_or_none_is_refused(typed, told):
    with pytest.raises(net.UsageError, match=told):
        dialled(typed)


FORGERY = "\x1b[2J\n'Ada' joined\u2028from\x9b\u202e 10.0.0.1" + "!" * 50_000


@dataclass
class Pick:
    colour: str

    def __post_init__(self):
        if self.colour != "red":
            raise ValueError(f"there is no colour {self.colour}")


class Lobby(net.World):
    @net.on_server(Pick)
    def on_pick(self, message, peer):
        pass

    @net.on_client(Pick)
    def on_picked(self, message):
        pass


@pytest.mark.parametrize("sender", ["client", "server", "kick"])
def test_a_players_text_reaches_no_log_raw(caplog, sender):
    caplog.set_level(logging.INFO, "arcade_netsync")
    match = Match(Lobby, clients=0)
    client, pick = match.join(name=FORGERY), Pick("red")
    pick.colour = FORGERY
    if sender == "kick":
        match.server.world.net.kick(match.server.world.net.peers[0], FORGERY)
    else:
        (client if sender == "client" else match.server).world.net.send(pick)
    match.run(2)
    assert "'Ada' joined" in str(client.error)
    lines = [*caplog.messages, str(client.error)]
    assert [line[:80] for line in lines if not line.isprintable() or len(line) > 1000] == []
