"""The relay's rules and limits, tried by strangers on the virtual internet."""

import dataclasses
import random
from unittest import mock

import pytest

from arcade_netsync._relay import messages, rooms
from arcade_netsync._relay.messages import NO_ANSWER, Refusal
from arcade_netsync._transport.codes import code_of
from arcade_netsync._transport.keys import load_key
from tests.connecting.internet import RELAY, RELAY_NAME, Internet
from tests.connecting.strangers import Stranger, made_up_code
from tests.connecting.test_codes import KEY_FILE, NO_CODE


@pytest.fixture
def internet():
    return Internet()


def stranger(internet, kind="public"):
    return Stranger(internet.machine(kind)).prove_address()


def refusals(replies):
    return [Refusal(each.reason) for each in replies if isinstance(each, messages.Refused)]


def overheard(internet, kind):
    """The first message of this kind, with a cookie if it takes one, in the internet's log."""
    found = (messages.decode(data) for data, _, _ in internet.log)
    return next(m for m in found if type(m) is kind and getattr(m, "cookie", 1) != bytes(16))


def forge(internet, source, data, to):
    """Deliver a datagram as if `source` had sent it."""
    internet._enter(internet.homes[to[0]], data, source, to)


def test_an_unproven_address_gets_no_more_than_it_sent_and_leaves_no_trace(internet):
    server = internet.host(internet.machine(), listed="Ada's game")
    asker, other = Stranger(internet.machine("public")), stranger(internet)
    internet.run(1.1)
    asker.cookie = other.cookie  # Good, but for another address.
    requests = asker.browse(), asker.connect(server.code), asker.register(NO_CODE)
    datagrams = [*map(messages.encode, requests), asker.data(b"x" * 40), b"\xe1\x09"]
    answered = 0
    for whole in datagrams:
        for data in {whole[:size] for size in (0, 1, 2, 3, 10, 13, 14, 30, len(whole))}:
            asker.send(data)
            internet.run(0.05)
            replies = asker.heard()
            assert sum(map(len, replies)) <= len(data)
            answered += data == whole and len(replies)
    assert answered == len(datagrams)
    directory = internet.relay.directory
    assert (list(directory.rooms), directory.circuits) == ([server.code], {})
    assert len(directory._households) == 1


def test_a_cookie_expires(internet):
    asker = stranger(internet)
    assert [type(reply) for reply in asker.ask(asker.browse())] == [messages.Rooms]
    internet.run(121, dt=1)
    assert [type(reply) for reply in asker.ask(asker.browse())] == [messages.Retry]


def test_the_relay_sees_no_game_traffic_in_the_clear(internet):
    internet.log = []
    server = internet.host(internet.machine("symmetric"), password="open sesame")
    internet.guest(internet.machine(), server, name="Ada Lovelace", password="open sesame")
    seen = b"".join(data for data, _, to in internet.log if to == RELAY)
    assert server.code.encode() in seen
    assert b"sesame" not in seen
    assert b"Lovelace" not in seen


def test_data_goes_only_between_a_circuits_own_two_ends(internet):
    hosts, guests = ([stranger(internet) for _ in range(2)] for _ in range(2))
    for host, guest, code in zip(hosts, guests, ("AAAAA-AAAAA", "BBBBB-BBBBB"), strict=True):
        host.ask(host.register(code))
        guest.ask(guest.connect(code))
        host.heard()
    circuit, everyone = guests[0].secret, [*hosts, *guests]
    for sender, receiver in zip(everyone, (guests[0], None, hosts[0], None), strict=True):
        data = sender.data(b"hello", circuit)
        sender.send(data)
        internet.run(0.1)
        assert [each for each in everyone if data in each.heard()] == [receiver] * bool(receiver)
    assert refusals(guests[1].ask(guests[1].connect("AAAAA-AAAAA", circuit))) == [Refusal.TAKEN]


def test_a_live_room_cannot_be_taken_or_closed_even_by_who_overheard_its_host(internet):
    internet.log = []
    server = internet.host(internet.machine("symmetric"))
    real, thief = overheard(internet, messages.Register), stranger(internet)
    for attempt in (
        thief.register(server.code),
        real,
        dataclasses.replace(real, cookie=thief.cookie),
        dataclasses.replace(thief.register(server.code), public_key=real.public_key),
        messages.Unregister(real.secret, thief.cookie),
    ):
        assert not any(isinstance(reply, messages.Registered) for reply in thief.ask(attempt))
        assert internet.relay.directory.rooms[server.code].address != thief.socket.address
    assert internet.guest(internet.machine(), server).fingerprint == server.fingerprint


def test_a_second_server_with_the_same_key_file_waits_until_the_first_is_gone(internet):
    first = internet.host(internet.machine(), key_file=KEY_FILE)
    second = internet.machine().serve(relay=RELAY_NAME, key_file=KEY_FILE)
    internet.run(6)
    assert second.code is None
    assert "same key file" in second.problems[0]
    internet.guest(internet.machine(), first)
    assert len(first.world.net.peers) == 1
    internet.running.remove(first)
    assert internet.until(lambda: second.code) < 5


def test_a_host_takes_its_code_back_from_a_squatter(internet):
    with internet.host(internet.machine(), key_file=KEY_FILE) as earlier:
        pass
    squatter = stranger(internet)
    assert squatter.ask(squatter.register(earlier.code)) == [messages.Registered(squatter.secret)]
    server = internet.machine().serve(relay=RELAY_NAME, key_file=KEY_FILE)
    assert internet.until(lambda: server.code) < 0.2
    internet.run(6)
    assert refusals(squatter.ask(squatter.register(server.code))) == [Refusal.TAKEN]
    internet.guest(internet.machine(), server)


def test_disputes_cannot_keep_the_relay_hashing(internet):
    machine, dice = internet.machine("public"), random.Random(1)
    holder, rival = Stranger(machine).prove_address(), Stranger(machine).prove_address()
    rival.key = load_key(None)
    with mock.patch("arcade_netsync._relay.relay.code_of", side_effect=code_of) as hashed:
        for _ in range(50):
            code = made_up_code(dice)
            for each in (holder, rival):
                each.ask(each.register(code))
            for each in (holder, rival):
                each.ask(messages.Unregister(each.secret, each.cookie))
    assert hashed.call_count == 1


def test_forged_replies_of_the_relay_are_ignored(internet):
    machine, bystander = internet.machine("public"), stranger(internet)
    server = internet.host(machine)
    aimed = messages.pack_address(bystander.socket.address)
    for reply in (
        messages.Introduce(bytes(8), bytes(8), aimed, False),
        messages.Retry(bytes(8), b"x" * 16),
    ):
        internet.log = []
        forge(internet, RELAY, messages.encode(reply), (machine.ip, 7777))
        server.update(0)
        assert internet.log == []


def test_a_guest_cannot_turn_its_traffic_on_a_third_party(internet):
    machine, bystander = internet.machine("public"), stranger(internet)
    server, host, internet.log = internet.host(machine), (machine.ip, 7777), []
    client = internet.guest(internet.machine(), server)
    internet.run(0.5)
    # The guest knows its circuit and has answered its own challenge. It now forges the source.
    probes = [data for data, _, _ in internet.log if type(messages.decode(data)) is messages.Probe]
    records = [data for data, _, to in internet.log if to == host and data[0] == 23]
    assert any(messages.decode(probe).answer != NO_ANSWER for probe in probes)
    for data in (*probes, *records):
        forge(internet, bystander.socket.address, data, host)
    internet.run(3)
    assert list(map(len, bystander.heard())) == list(map(len, probes))
    assert client.connected


def test_a_host_cannot_turn_its_guests_traffic_on_a_third_party(internet):
    server, internet.log = internet.host(internet.machine("symmetric")), []
    machine, bystander = internet.machine("public"), stranger(internet)
    internet.only_relayed = True
    client = internet.guest(machine, server)
    probe = overheard(internet, messages.Probe)
    internet.log = []
    # It knows the challenge for its own address, and claims the bystander's.
    for challenge in (NO_ANSWER, b"12345678"):
        reply = messages.encode(messages.ProbeReply(probe.circuit, challenge, probe.challenge))
        forge(internet, bystander.socket.address, reply, machine.sockets[0].address)
    internet.run(5)
    sent = [len(data) for data, _, to in internet.log if to == bystander.socket.address]
    assert sent == [len(reply)]
    assert client.stats.relayed


def test_one_address_gets_only_its_share_of_rooms_guests_and_look_ups(internet):
    server, machine, dice = internet.host(internet.machine()), internet.machine(), random.Random(1)
    many = [Stranger(machine).prove_address() for _ in range(rooms.MAX_ROOMS_PER_HOUSEHOLD + 1)]
    for each in many:
        each.send(each.register(made_up_code(dice)))
    assert refusals(many[-1].ask(b"")) == [Refusal.FULL]
    asker = many[-1]
    for _ in range(rooms.MAX_GUESTS_PER_HOUSEHOLD + 1):
        asker.send(asker.connect(server.code, dice.randbytes(8)))
    assert refusals(asker.ask(b"")) == [Refusal.FULL]
    for _ in range(3 * rooms.HOUSEHOLD_REQUESTS):
        asker.send(asker.connect(made_up_code(dice)))
    assert 0 < refusals(asker.ask(b"")).count(Refusal.NO_SUCH_CODE) <= rooms.HOUSEHOLD_REQUESTS
    internet.guest(internet.machine(), internet.host(internet.machine()))
    internet.guest(internet.machine(), server)


@pytest.mark.parametrize(
    ("circuits", "capacity", "limit"),
    [
        (1, {}, rooms.CIRCUIT_BYTES),
        (12, {}, rooms.HOUSEHOLD_BYTES),
        (1, {"bytes_per_second": 100_000}, 100_000),
    ],
)
def test_bytes_are_limited_in_each_second(circuits, capacity, limit):
    internet = Internet(**capacity)
    host, guest = stranger(internet), stranger(internet)
    host.ask(host.register(NO_CODE))
    names = [bytes([number]) * 8 for number in range(circuits)]
    for name in names:
        guest.send(guest.connect(NO_CODE, name))
    for _ in range(2):
        internet.run(1)
        host.heard()
        for name in names * 600:
            guest.send(guest.data(bytes(1000), name))
        internet.run(0.1)
        assert 0.9 * limit < sum(map(len, host.heard())) <= limit


def test_a_long_list_comes_whole_in_datagrams_that_fit(internet):
    for number in range(12):
        internet.host(internet.machine(), listed=f"{number}" + "\N{GAME DIE}" * 48)
    finder = internet.machine().find(relay=RELAY_NAME)
    internet.run(0.2)
    assert len(finder.games) == 12


def test_a_match_plays_on_through_junk_and_10_000_false_registrations_which_then_expire(internet):
    dice, internet.log = random.Random(1), []
    server = internet.host(internet.machine("symmetric"))
    client = internet.guest(internet.machine(), server)
    samples, internet.log = [data for data, _, _ in internet.log], None
    machines = [internet.machine("public") for _ in range(40)]
    crowd = [Stranger(machine) for machine in machines for _ in range(50)]
    for each in crowd:
        each.send(each.browse())
    internet.run(0.1)
    for each in crowd:
        each.cookie = messages.decode(each.heard()[0]).cookie
    client.controls.x = 1
    internet.run(1)
    player, directory = server.world.players[0], internet.relay.directory
    start, corrections, most = player.center_x, client.stats.corrections, 0
    for frame in range(400):
        for each in dice.sample(crowd, 25):
            each.secret = dice.randbytes(8)
            each.send(each.register(server.code if frame % 9 == 0 else made_up_code(dice), b"junk"))
            real = dice.choice(samples)
            each.send(dice.choice([real, real[:20], real[:3] + dice.randbytes(40)]))
        internet.step()
        most = max(most, len(directory.rooms))
    assert player.center_x - start == pytest.approx(400 * 5, abs=5)
    assert (client.stats.relayed, client.stats.corrections) == (True, corrections)
    assert most == rooms.Capacity.rooms
    internet.run(rooms.ROOM_LIFETIME + 2)
    assert (list(directory.rooms), len(directory.hosts)) == ([server.code], 1)
    assert len(directory.circuits) == 1
