"""Joining by code between every kind of home, and staying joined."""

import itertools
import logging
from dataclasses import dataclass
from unittest import mock

import pytest

import arcade_netsync as net
from tests import scenarios
from tests.connecting.internet import RELAY_NAME, Internet, two_homes
from tests.games import Walk

KINDS = "public", "cone", "cgnat", "symmetric", "cgnat-sym"
PAIRS = list(itertools.product(KINDS, repeat=2))


@dataclass
class Count:
    number: int


class Counting(Walk):
    def setup(self):
        super().setup()
        self.heard = []

    @net.on_server(Count)
    @net.on_client(Count)
    def on_count(self, count, peer=None):
        self.heard.append(count.number)


class Pair:
    """A host and a guest in two homes, who count to each other in every frame."""

    def __init__(self, host_kind, guest_kind, seed=0, **line):
        self.internet = internet = Internet(seed)
        self.machines = [internet.machine(kind, **line) for kind in (host_kind, guest_kind)]
        self.server = internet.host(self.machines[0], Counting)
        self.client = internet.guest(self.machines[1], self.server, Counting)
        self.sent = 0
        self.count_for(1)

    def count_for(self, seconds):
        for _ in range(round(seconds * 60)):
            for side in (self.server, self.client):
                side.world.net.send(Count(self.sent))
            self.sent += 1
            self.internet.step()

    def seconds_to_resume(self):
        """Until both sides have heard what is sent from now on."""
        first, start = self.sent, self.internet.time
        while not all(first in side.world.heard for side in (self.server, self.client)):
            assert self.internet.time - start < 12, self.client.error
            self.count_for(1 / 60)
        return self.internet.time - start

    def assert_nothing_was_lost(self):
        self.internet.run(2)
        assert self.server.world.heard == self.client.world.heard == list(range(self.sent))
        assert len(self.server.world.net.peers) == 1


def can_go_direct(kinds):
    return "public" in kinds or not any("sym" in kind for kind in kinds)


@pytest.mark.parametrize("kinds", PAIRS, ids="/".join)
def test_every_pair_of_homes_joins_within_two_seconds_and_goes_direct_if_it_can(kinds):
    internet = Internet()
    server, machine = internet.host(internet.machine(kinds[0])), internet.machine(kinds[1])
    for _ in range(5):
        with machine.join(server.code, relay=RELAY_NAME) as client:
            assert internet.until(lambda client=client: client.connected) < 2
            internet.run(0.5)
            assert client.stats.relayed == server.stats.relayed == (not can_go_direct(kinds))
            forwarded = internet.relay.bytes_forwarded
            internet.run(0.3)
            assert (internet.relay.bytes_forwarded > forwarded) == client.stats.relayed
            assert (client.code, client.fingerprint) == (server.code, server.fingerprint)


@pytest.mark.parametrize("kinds", PAIRS, ids="/".join)
def test_every_pair_joins_at_five_percent_loss_on_each_line(kinds):
    internet = Internet(seed=PAIRS.index(kinds))
    home, away = (internet.machine(kind, loss=0.05) for kind in kinds)
    server = internet.host(home)
    clients = [internet.guest(away, server) for _ in range(3)]
    internet.run(2)
    assert [client.stats.relayed for client in clients] == [not can_go_direct(kinds)] * 3


def test_two_machines_in_one_home_go_direct_over_their_own_network():
    internet = Internet()
    machine = internet.machine("symmetric", delay=0.05)
    client = internet.guest(machine.home.machine(), internet.host(machine))
    internet.stop_relay()
    internet.run(5)
    assert client.connected
    assert client.stats.rtt < 0.03


def test_the_server_knows_each_guest_by_its_own_public_address(caplog):
    caplog.set_level(logging.INFO, "arcade_netsync")
    internet = Internet()
    server = internet.host(internet.machine("symmetric"), password="right")
    guesser, honest = internet.machine(), internet.machine()
    for _ in range(4):
        wrong = guesser.join(server.code, relay=RELAY_NAME, password="wrong")
        internet.until(lambda wrong=wrong: wrong.error)
        assert str(wrong.error) == "Wrong password."
    client = honest.join(server.code, relay=RELAY_NAME, password="right")
    assert internet.until(lambda: client.connected) < 1
    assert f"joined from {honest.home.ip}:" in caplog.text


def test_a_host_with_a_relay_still_takes_guests_by_address():
    internet = Internet()
    machine = internet.machine("public")
    server = internet.host(machine)
    client = internet.machine().join(machine.ip, relay=RELAY_NAME)
    internet.until(lambda: client.connected)
    assert (client.code, client.stats.relayed, server.stats.relayed) == (None, False, False)


def test_going_direct_in_mid_match_causes_no_hitch():
    internet = Internet()
    home, away = (internet.machine("cone", delay=0.02) for _ in range(2))
    internet.only_relayed = True
    server = internet.host(home)
    thing = server.world.spawn(server.world.thing())
    thing.change_x = 300
    client = internet.guest(away, server)
    client.controls.x = 1
    internet.run(4)
    assert client.stats.relayed
    internet.only_relayed, corrections, xs = False, client.stats.corrections, []
    for _ in range(300):
        internet.step()
        xs.append(client.world.things[0].center_x)
    assert not client.stats.relayed
    assert all(4.5 < after - before < 5.5 for before, after in itertools.pairwise(xs))
    assert (client.stats.corrections, client.stats.loss) == (corrections, 0)


def test_a_direct_match_outlives_the_relay_and_then_an_outage():
    pair = Pair("cone", "cgnat")
    pair.internet.stop_relay()
    for _ in range(40):
        pair.count_for(1)
        assert pair.client.connected
    assert "The relay does not answer" in pair.server.problems[0]
    pair.machines[1].home.loss = 1
    pair.count_for(5)
    pair.machines[1].home.loss = 0
    assert pair.seconds_to_resume() < 1
    pair.assert_nothing_was_lost()


@pytest.mark.parametrize("down", [0, 0.4, 3, 9])
def test_a_relayed_match_resumes_after_the_relay_restarts(down):
    pair = Pair("symmetric", "cone")
    code = pair.server.code
    pair.internet.stop_relay()
    pair.count_for(down)
    pair.internet.start_relay()
    assert pair.seconds_to_resume() < 2
    pair.assert_nothing_was_lost()
    assert (pair.server.code, pair.server.problems) == (code, [])


@pytest.mark.parametrize("line", [{}, {"delay": 0.0375, "loss": 0.025}], ids=["40 ms", "poor"])
@pytest.mark.parametrize("who", [[0], [1], [0, 1]], ids=["host", "guest", "both"])
@pytest.mark.parametrize("kinds", [("symmetric", "symmetric"), ("cone", "cgnat")], ids="/".join)
def test_a_match_resumes_within_three_seconds_after_a_router_forgets(kinds, who, line):
    pair = Pair(*kinds, **line)
    pair.count_for(12)
    for side in who:
        pair.machines[side].home.forget_mappings()
    assert pair.seconds_to_resume() < 3
    pair.assert_nothing_was_lost()
    assert pair.client.stats.relayed == (not can_go_direct(kinds))


@pytest.mark.parametrize("side", [0, 1], ids=["host", "guest"])
def test_a_relayed_end_whose_router_forgets_does_not_wait_for_a_timer(side):
    pair = Pair("symmetric", "symmetric")
    for _ in range(4):
        pair.count_for(3.3)
        pair.machines[side].home.forget_mappings()
        assert pair.seconds_to_resume() < 0.5


def test_an_empty_match_can_be_joined_just_after_its_router_forgets():
    internet = Internet()
    machine = internet.machine("symmetric")
    server = internet.host(machine)
    machine.home.forget_mappings()
    client = internet.machine().join(server.code, relay=RELAY_NAME)
    assert internet.until(lambda: client.connected) < 2


@pytest.mark.parametrize("kind", ["cone", "symmetric"])
def test_a_frozen_host_gets_its_room_and_its_guest_back(kind):
    internet = Internet()
    server = internet.host(internet.machine(kind), reconnect_grace=60)
    client = internet.guest(internet.machine(), server)
    internet.running.remove(server)
    internet.run(30)
    assert not internet.relay.directory.rooms
    server.update(30)
    internet.running.append(server)
    internet.run(3)
    assert client.connected
    assert len(server.world.net.peers) == 1


def test_goodbyes_cross_the_relay_both_ways():
    internet = Internet()
    server = internet.host(internet.machine("symmetric"))
    leaving, staying = (internet.guest(internet.machine(), server) for _ in range(2))
    leaving.close()
    assert internet.until(lambda: len(server.world.net.peers) == 1) < 0.2
    server.close()
    assert internet.until(lambda: staying.error) < 0.2
    assert str(staying.error) == "The server has shut down."
    assert not internet.relay.directory.rooms


@pytest.mark.parametrize("loss", [0, 0.05])
def test_hits_and_smoothness_through_the_relay_equal_those_of_a_direct_link(loss):
    link, results = net.Link(rtt=0.15, jitter=0.4 * loss, loss=loss), []
    for relayed in (False, True):
        with mock.patch.object(scenarios, "Match", two_homes(relayed)):
            shots = scenarios.shoot_at_the_edge(link, 60, 1, 50)
            results.append((shots, scenarios.watch_constant_speed(link, 60, 1, 5)))
    assert results[0] == results[1]
    assert results[1][0].inside_hit == 50
