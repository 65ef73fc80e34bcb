"""Falling back to a tunnel and returning to UDP, on the virtual clock."""

import pytest

import arcade_netsync as net
from arcade_netsync._relay import messages
from arcade_netsync._transport.network import TunnelFailure
from arcade_netsync._transport.relay_name import RelayName
from tests.connecting.internet import HIDDEN_NAME, RELAY_NAME, Internet
from tests.connecting.roles import Count, Echo

NO_CODE = "REW3K-5K6MQ"
URL = f"wss://{RELAY_NAME}/netsync"
BOTH_URLS = [f"ws://{RELAY_NAME}:7778/", URL]


class Pair:
    """A host and a guest, who sends a number in each frame that `run` steps."""

    def __init__(self, host_kind, guest_kind, **line):
        self.internet = internet = Internet(takes_tunnels=True)
        self.home, self.away = (internet.machine(kind, **line) for kind in (host_kind, guest_kind))
        self.server = internet.host(self.home, Echo)
        start = internet.time
        self.client = internet.guest(self.away, self.server, Echo)
        self.took, self.sent = internet.time - start, 0

    @property
    def tunnelled(self):
        return self.server.stats.tunnelled, self.client.stats.tunnelled

    def run(self, seconds):
        """The longest pause in the echoes, all of which must come in order."""
        echoes, pause, longest = self.client.world.echoes, 0, 0
        for _ in range(round(seconds * 60)):
            self.client.world.net.send(Count(self.sent))
            self.sent, heard = self.sent + 1, len(echoes)
            self.internet.step()
            pause = 0 if len(echoes) > heard else pause + 1
            longest = max(longest, pause)
        self.internet.until(lambda: len(echoes) >= self.sent, 1)
        assert echoes == list(range(self.sent))
        assert len(self.server.world.net.peers) == 1
        return longest / 60


def set_udp(machine, works):
    machine.home.udp_in = machine.home.udp_out = works


def failure(machine, address, **settings):
    client = machine.join(address, **settings)
    machine.internet.until(lambda: client.error)
    return str(client.error)


@pytest.mark.parametrize("kinds", [("cone", "no-udp"), ("no-udp", "cone"), ("no-udp", "no-udp")])
def test_a_code_is_joined_with_udp_blocked_at_either_end(kinds):
    pair = Pair(*kinds)
    assert pair.took < 2
    assert pair.run(5) < 0.2
    assert pair.tunnelled == tuple(kind == "no-udp" for kind in kinds)
    assert pair.client.stats.relayed
    for machine, kind in zip((pair.home, pair.away), kinds, strict=True):
        assert machine.dialled == BOTH_URLS * (kind == "no-udp")
    assert len(pair.internet.tunnels) == kinds.count("no-udp")
    pair.server.close()
    assert pair.internet.until(lambda: pair.client.error) < 0.2
    assert pair.internet.tunnels == {}


@pytest.mark.parametrize("host_kind", ["cone", "symmetric"])
@pytest.mark.parametrize("line", [{}, {"delay": 0.04, "loss": 0.025}], ids=["clean", "bad"])
def test_where_udp_works_no_tunnel_is_dialled(host_kind, line):
    pair = Pair(host_kind, "cone", **line)
    pair.internet.log = []
    pair.run(15)
    assert pair.home.dialled == pair.away.dialled == []
    checks = [d for d, _, _ in pair.internet.log if isinstance(messages.decode(d), messages.Browse)]
    assert len(checks) <= (3 if line else 0)


@pytest.mark.parametrize("host_kind", ["cone", "symmetric"])
@pytest.mark.parametrize("side", ["home", "away"])
@pytest.mark.parametrize("cut", [["udp_in"], ["udp_out"], ["udp_in", "udp_out"]], ids="+".join)
def test_a_player_moves_to_the_tunnel_and_back_and_loses_no_message(host_kind, side, cut):
    pair = Pair(host_kind, "cone")
    pair.run(4)
    for direction in cut:
        setattr(getattr(pair, side).home, direction, False)
    assert pair.run(4) < 3.5
    assert pair.tunnelled == (side == "home", side == "away")
    set_udp(getattr(pair, side), True)
    assert pair.run(3) < 0.2
    assert pair.tunnelled == (False, False)
    assert pair.client.stats.relayed == (host_kind == "symmetric")
    assert pair.internet.tunnels == {}


@pytest.mark.parametrize("kinds", [("cone", "cone"), ("cone", "no-udp"), ("no-udp", "cone")])
def test_a_host_who_plays_is_told_the_path_as_a_server_is(kinds):
    internet = Internet(takes_tunnels=True)
    home, away = map(internet.machine, kinds)
    host = home.host(Echo, relay=RELAY_NAME)
    internet.until(lambda: host.code and host.connected)
    assert not host.stats.relayed
    internet.guest(away, host, Echo)
    internet.run(2)
    assert (host.stats.relayed, host.stats.tunnelled) == ("no-udp" in kinds, kinds[0] == "no-udp")


def test_udp_that_fails_whenever_it_is_used_is_tried_ever_more_rarely():
    pair, moves = Pair("symmetric", "cone"), 0
    for _ in range(40 * 10):
        works = pair.client.stats.tunnelled
        moves += works and not pair.away.home.udp_in
        set_udp(pair.away, works)
        pair.internet.run(0.1)
    assert 3 <= moves <= 5


def test_a_tunnel_that_goes_silent_or_whose_relay_restarts_is_replaced():
    pair = Pair("no-udp", "no-udp")
    for tunnel in pair.internet.tunnels.values():
        tunnel.cut = True
    assert pair.run(5) < 2
    pair.internet.stop_relay()
    pair.internet.run(0.5)
    pair.internet.start_relay()
    assert pair.run(5) < 1
    assert len(pair.internet.tunnels) == 2


def test_a_slow_proxy_is_waited_for():
    internet = Internet(takes_tunnels=True)
    server, school = internet.host(internet.machine()), internet.machine("no-udp")
    school.tunnel_wait = 6
    internet.guest(school, server)
    assert school.dialled == BOTH_URLS


def test_a_class_behind_one_address_joins_a_host_outside():
    internet = Internet(takes_tunnels=True)
    server, school = internet.host(internet.machine()), internet.machine("no-udp").home
    pupils = [school.machine().join(server.code, relay=RELAY_NAME) for _ in range(12)]
    internet.run(5)
    assert all(pupil.connected and pupil.stats.tunnelled for pupil in pupils)
    assert len(server.world.net.peers) == 12


def test_two_in_one_school_meet_through_tunnels_and_play_over_its_own_network():
    internet = Internet(takes_tunnels=True)
    desk = internet.machine("no-udp")
    client = internet.guest(desk.home.machine(), internet.host(desk))
    assert internet.until(lambda: not client.stats.relayed) < 1
    assert not client.stats.tunnelled


@pytest.mark.parametrize("relay", [URL, HIDDEN_NAME])
def test_a_url_or_a_name_that_only_the_proxy_knows_is_tunnelled_at_once(relay):
    internet = Internet(takes_tunnels=True)
    server = internet.host(internet.machine(), relay=relay, listed="Ada's game")
    machine = internet.machine()
    finder = machine.find(relay=relay)
    internet.until(lambda: finder.games or finder.problems)
    client = machine.join(finder.games[0].address)
    internet.until(lambda: client.connected or client.error)
    assert internet.time < 1.5
    assert client.stats.tunnelled and server.stats.tunnelled


def test_a_finder_with_no_udp_sees_the_list():
    internet = Internet(takes_tunnels=True)
    internet.host(internet.machine(), listed="Ada's game")
    finder = internet.machine("no-udp").find(relay=RELAY_NAME)
    assert internet.until(lambda: finder.games) < 1.5
    finder.close()
    assert internet.tunnels == {}


@pytest.mark.parametrize("relay", [RELAY_NAME, HIDDEN_NAME, URL])
def test_hosts_guests_and_finders_are_told_why_a_tunnel_failed(relay):
    internet = Internet(takes_tunnels=True)
    school = internet.machine("no-udp")
    school.tunnel_failure = lambda url: TunnelFailure("It wants a password.", lasting=True)
    server, finder = school.serve(relay=relay), school.find(relay=relay)
    told = failure(school, NO_CODE, relay=relay)
    internet.run(20)
    assert told.count("It wants a password.") == 1
    assert server.problems == finder.problems == [told]
    # A wrong password is not tried again and again.
    assert len(school.dialled) == 3 * len(RelayName.parse(relay).tunnel_urls)


def test_a_relay_that_answers_in_no_way_names_the_tunnel_on_port_443():
    told = failure(Internet().machine("no-udp"), NO_CODE, relay=RELAY_NAME)
    assert told.endswith(f"hotspot. Tunnel to {URL}: Connection refused.")


def test_a_relay_with_no_room_for_a_tunnel_is_called_full_and_is_soon_tried_again():
    internet = Internet(takes_tunnels=True)
    school = internet.machine("no-udp")
    answers = TunnelFailure("Full.", full=True), TunnelFailure("Connection refused.")
    school.tunnel_failure = dict(zip(BOTH_URLS, answers, strict=True)).get
    server, client = school.serve(relay=RELAY_NAME), school.join(NO_CODE, relay=RELAY_NAME)
    internet.run(5)
    assert client.error.kind == "full"
    assert server.problems[0].startswith("The relay is full")
    school.tunnel_failure = lambda url: None
    assert internet.until(lambda: server.code) < 5
    assert server.problems == []


def test_a_name_that_fits_in_no_url_is_not_taken_for_another():
    machine = Internet(takes_tunnels=True).machine()
    assert failure(machine, NO_CODE, relay=f"{RELAY_NAME}?x").startswith("Cannot find the relay")
    assert machine.dialled == []


def test_a_wrong_code_is_named_through_a_tunnel():
    school = Internet(takes_tunnels=True).machine("no-udp")
    assert failure(school, NO_CODE, relay=RELAY_NAME).startswith("No such code")


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" WSS://Relay.Example/netsync\r\n", URL),
        ("wss://relay.example:443/netsync", URL),
        ("ws://relay.example:7778", "ws://relay.example:7778/"),
        ("ws://[::1]:80/a b?key=1", "ws://[::1]/a%20b?key=1"),
        ("wss://b\xfccher.example/Games", "wss://xn--bcher-kva.example/Games"),
    ],
)
def test_a_url_is_read_as_people_type_it(typed, url):
    assert RelayName.parse(typed).tunnel_urls == [url]


@pytest.mark.parametrize(
    "typed",
    [
        "https://relay.example",
        "wss://",
        "ws://a:0",
        "ws://a:b",
        "ws://me:pw@a/",
        "ws://a/#b",
        "ws://a?b",
    ],
)
def test_what_is_no_relays_url_is_refused(typed):
    with pytest.raises(net.UsageError, match='is like "wss://myrelay/netsync"'):
        Internet().machine().join(NO_CODE, relay=typed)
