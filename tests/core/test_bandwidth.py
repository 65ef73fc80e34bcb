"""Quantisation, deltas, interest and the byte budget."""

import random
from itertools import groupby

import pytest

import arcade_netsync as net
from arcade_netsync._transport.dtls import Channel
from arcade_netsync._transport.virtual import VirtualSocket
from arcade_netsync.testing import Match
from docs.hello import Arena
from tests.games import BAD_WIFI, LAG, Walk, add_thing, on_server, run_until, trace, wander


def having(*components):
    return type("Game", (Walk,), {"thing_components": lambda self: components})


def rate(match, seconds=2, name="bytes_received"):
    before = getattr(match.clients[0].stats, name)
    match.run(seconds)
    return (getattr(match.clients[0].stats, name) - before) / seconds


def crowd(match, count, speed=200):
    dice = random.Random(1)
    return [
        add_thing(match, (20 * n, 0), (dice.uniform(-speed, speed), dice.uniform(-speed, speed)))
        for n in range(count)
    ]


def shake(match, things, seconds):
    dice = random.Random(2)
    for _ in range(round(seconds * 20)):
        for thing in things:
            thing.velocity = dice.uniform(-900, 900), dice.uniform(-900, 900)
        match.run(1 / 20)


@pytest.fixture
def plaintext(monkeypatch):
    """Every packet that each end of a connection has decrypted."""
    packets, decrypt = {}, Channel.decrypt

    def tap(channel, data):
        packet = decrypt(channel, data)
        packets.setdefault(channel, []).append(packet or b"")
        return packet

    monkeypatch.setattr(Channel, "decrypt", tap)
    return lambda client: b"".join(packets[client._client.dialer.line.channel])


@pytest.mark.parametrize("place", [(0.3, -0.3), (-123456.789, 98765.4321), (2.6e8, -2.6e8)])
def test_any_ordinary_position_arrives_within_the_precision(place):
    match = Match(Walk, clients=1, link=BAD_WIFI)
    thing = add_thing(match, (-place[0], -place[1]))
    match.run(0.5)
    thing.position, thing.angle = place, -1000.3
    match.run(1)
    drawn = match.clients[0].world.things[0]
    assert drawn.position == pytest.approx(place, abs=1 / 16, rel=0)
    assert drawn.angle % 360 == pytest.approx(-1000.3 % 360, abs=0.25)


def test_the_precisions_can_be_set():
    world = having(net.ServerAuthoritative(heat=net.field(0.0, precision=0.5)))
    match = Match(world, clients=1, position_precision=4, angle_precision=10)
    thing = add_thing(match)
    match.run(0.3)
    thing.position, thing.angle, thing.heat = (7, -9), 47, 1.4
    match.run(0.3)
    drawn = match.clients[0].world.things[0]
    assert (drawn.position, drawn.angle, drawn.heat) == ((8, -8), 50, 1.5)


@pytest.mark.parametrize("x", [3e8, -3e8, float("nan"), float("inf")])
def test_a_position_that_does_not_fit_is_an_error(x):
    match = Match(Walk, clients=1)
    add_thing(match).center_x = x
    with pytest.raises(net.UsageError, match=r"thing is at .* cannot be sent"):
        match.run(0.2)


def test_ten_thousand_idle_sprites_cost_no_bytes():
    class Still(Walk):
        def on_tick(self, dt):
            pass

    match = Match(Still, clients=1)
    match.run(1)
    empty = rate(match)
    crowd(match, 10_000)
    run_until(match, lambda: len(match.clients[0].world.things) == 10_000)
    match.run(1)
    assert rate(match) == empty


def test_a_client_of_hello_uploads_under_5_kb_a_second():
    match = Match(Arena, link=BAD_WIFI)
    before = match.clients[0].stats.bytes_sent
    wander(match, 5)
    assert (match.clients[0].stats.bytes_sent - before) / 5 <= 5000


def test_datagrams_fit_and_one_loss_spoils_only_its_own_sprites(monkeypatch):
    match = Match(having(net.ServerAuthoritative()), clients=1)
    things, sizes, send = crowd(match, 1500), [], VirtualSocket.send
    run_until(match, lambda: len(match.clients[0].world.things) == 1500)
    match.run(0.5)

    def lose_each_snapshots_first(socket, data, to, delay=0.0):
        if len(data) > 300:
            sizes.append((match.time, len(data)))
            if len(sizes) == 1 or sizes[-2][0] != match.time:
                return
        send(socket, data, to, delay)

    before = [thing.position for thing in match.clients[0].world.things]
    monkeypatch.setattr(VirtualSocket, "send", lose_each_snapshots_first)
    shake(match, things, 0.25)
    after = [thing.position for thing in match.clients[0].world.things]
    assert len(sizes) > 10
    assert max(size for _, size in sizes) <= 1200
    assert 750 < sum(map(tuple.__ne__, before, after)) < 1500


def test_interest_by_distance_comes_and_goes_without_flicker():
    match = Match(having(net.Interpolated(), net.Interest(distance=200)), clients=1, link=BAD_WIFI)
    thing, seen = add_thing(match, (900, 300), (-300, 0)), match.clients[0].world.things
    counts = trace(match, lambda: len(seen), 1.1)
    for frame in range(120):  # Dithering on the edge.
        thing.center_x, thing.change_x = 600 + (10 if frame // 6 % 2 else -10), 0
        counts += trace(match, lambda: len(seen), 1 / 60)
    thing.change_x = 300
    counts += trace(match, lambda: len(seen), 1)
    assert [count for count, _ in groupby(counts)] == [0, 1, 0]


def test_a_sprite_that_comes_back_into_view_is_up_to_date():
    world = having(net.Interpolated(), net.Interest(distance=200), net.ServerAuthoritative(n=0))
    match = Match(world, clients=1, link=LAG)
    thing, seen = add_thing(match, (450, 300)), match.clients[0].world.things
    match.run(1)
    thing.center_x = 2000
    run_until(match, lambda: not seen)
    thing.position, thing.n = (350, 300), 7
    run_until(match, lambda: seen)
    assert set(trace(match, lambda: (seen[0].position, seen[0].n), 0.5)) == {((350, 300), 7)}


def test_what_a_rule_hides_never_reaches_the_client(plaintext):
    rule = net.Interest(rule=lambda sprite, peer: peer.id == 1)
    match = Match(having(rule, net.ServerAuthoritative(plan="")), link=BAD_WIFI)
    add_thing(match).plan = "attack at dawn"
    match.run(1)
    friend, enemy = match.clients
    assert friend.world.things[0].plan == "attack at dawn"
    assert not enemy.world.things
    assert b"attack at dawn" in plaintext(friend)
    assert b"attack at dawn" not in plaintext(enemy)


@pytest.mark.parametrize("more", [(), (net.Predicted(),), (net.Predicted(everyone=True),)])
def test_an_owner_only_field_reaches_nobody_else(plaintext, monkeypatch, more):
    monkeypatch.setattr("arcade_netsync._wire.snapshots._COMPRESS_FROM", 1 << 30)
    secret = net.ServerAuthoritative(card=net.field("", owner_only=True), chips=0)
    match = Match(having(secret, *more), link=BAD_WIFI)
    world = match.server.world
    thing = world.spawn(world.thing(), owner=world.net.peers[0])
    for card in ("ace of spades", "queen of hearts"):
        thing.card, thing.chips = card, len(card)
        match.run(1)
        mine, theirs = (client.world.things[0] for client in match.clients)
        assert (mine.card, theirs.card, theirs.chips) == (card, "", len(card))
        assert card.encode() in plaintext(match.clients[0])
        assert card.encode() not in plaintext(match.clients[1])


def test_the_budget_holds_nothing_starves_and_prediction_stays_exact():
    match = Match(having(net.ServerAuthoritative()), clients=1, link=LAG, send_budget=8000)
    things, client = crowd(match, 600), match.clients[0]
    run_until(match, lambda: len(client.world.things) == 600, 20)
    places, received = [thing.position for thing in client.world.things], client.stats
    client.controls.x = 1
    shake(match, things, 2)
    assert client.stats.bytes_received - received.bytes_received < 2 * 8000 * 1.1
    assert all(map(tuple.__ne__, places, (thing.position for thing in client.world.things)))
    on_server(match, client).center_y = 77
    shake(match, things, 0.4)
    assert client.world.net.player.center_y == 77
    assert client.stats.corrections == 1


def test_a_higher_priority_is_sent_more_often():
    class Ranked(Walk):
        def thing_components(self):
            return [net.Interest(priority=5 if len(self.things) == 1 else 1)]

    match = Match(Ranked, clients=1, send_budget=5000)
    things, seen = crowd(match, 400), match.clients[0].world.things
    run_until(match, lambda: len(seen) == 400, 30)
    places = []
    for _ in range(60):
        shake(match, things, 0.05)
        places.append((seen[0].position, seen[1].position))
    urgent, ordinary = (len(set(column)) for column in zip(*places, strict=True))
    assert urgent > 2.5 * ordinary > 5


def test_the_server_backs_off_on_a_saturated_link_and_comes_back():
    match = Match(Walk, clients=1, link=net.Link(rtt=0.1))
    things, client = crowd(match, 500), match.clients[0]
    shake(match, things, 3)
    client.link = net.Link(rtt=0.1, bandwidth=15_000)
    shake(match, things, 6)
    trips = []
    for _ in range(20):
        shake(match, things, 0.25)
        trips.append(client.stats.rtt)
    assert sum(trips) / len(trips) < 0.33
    client.link = net.Link(rtt=0.1)
    shake(match, things, 6)
    before = client.stats.bytes_received
    shake(match, things, 1)
    assert client.stats.bytes_received - before > 25_000
