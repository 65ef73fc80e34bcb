"""Damaged packets that pass the encryption. `tests.benchmarks.fuzz` sends millions more."""

import random
from unittest import mock

import pymunk
import pytest

from arcade_netsync._client.world.channels import Channels
from arcade_netsync._errors import Malformed
from arcade_netsync._physics.joints import measure, measure_names, set_measures
from arcade_netsync._simulation.channels import ChannelId
from arcade_netsync._transport.dtls import Channel
from arcade_netsync._wire.connection import STATE
from arcade_netsync._wire.succession import Bequest, ImagePiece, Will, encode_note
from arcade_netsync.testing import Match
from tests.games import Walk
from tests.robustness.target_games import Everything
from tests.robustness.targets import AWKWARD, GAMES, TARGETS, mutated, new_match, samples


@pytest.mark.parametrize("direction", TARGETS)
def test_damaged_samples_raise_nothing(direction):
    target, dice, corpus = TARGETS[direction](), random.Random(1), samples(direction)
    for _ in range(1500):
        target(mutated(dice.choice(corpus), dice))
    assert target.match.server.connected


def tamper(direction, seed):
    """Damage a live match's packets, and return how many were dropped."""
    match, dice, encrypt = new_match(GAMES[seed % 2]), random.Random(seed), Channel.encrypt
    client = match.clients[0]
    own = client._client.dialer.line.channel

    def damage(channel, packet):
        if (channel is own) == (direction == "server") and dice.random() < len(packet) / 500:
            keep = 14 if packet[0] == STATE and direction == "client" else 10
            packet = packet[:keep] + (packet[keep:] and mutated(packet[keep:], dice))
        return encrypt(channel, packet)

    with mock.patch.object(Channel, "encrypt", damage):
        for frame in range(200):
            client.controls.fire, client.controls.x = frame % 7 == 0, frame // 20 % 3 - 1
            match.step()
    return (match.server if direction == "server" else client).stats.dropped


@pytest.mark.parametrize("direction", TARGETS)
def test_a_live_match_drops_damaged_packets_and_raises_nothing(direction):
    assert sum(tamper(direction, seed) for seed in range(12)) > 10


def with_one_part_replaced(value, dice):
    """The keys of a dict are parts too."""
    if type(value) is dict and value and dice.random() < 0.9:
        pairs = list(value.items())
        at = dice.randrange(len(pairs))
        key, item = pairs[at]
        if dice.random() < 0.5:
            pairs[at] = dice.choice([each for each in AWKWARD if type(each) is not list]), item
        else:
            pairs[at] = key, with_one_part_replaced(item, dice)
        return dict(pairs)
    if type(value) in (list, tuple) and value and dice.random() < 0.9:
        parts, at = list(value), dice.randrange(len(value))
        parts[at : at + 1] = [with_one_part_replaced(parts[at], dice)] * dice.choice([0, 1, 1, 2])
        return type(value)(parts)
    return dice.choice(AWKWARD)


def tamper_with_channels(seed):
    """Damage the library's own fields as a client reads them, and return how many it dropped."""
    dice, take = random.Random(seed), Channels.take

    def damaged(channels, entity, channel, value):
        # A wrong value may be a field's first, or follow a right one.
        for _ in range(2):
            wrong = dice.random() < 0.3
            take(channels, entity, channel, with_one_part_replaced(value, dice) if wrong else value)

    with mock.patch.object(Channels, "take", damaged):
        match = new_match(GAMES[seed % 2])
        match.run(2)
    return match.clients[0].stats.dropped


def test_a_wrong_part_in_one_of_the_librarys_fields_raises_nothing():
    assert sum(map(tamper_with_channels, range(20))) > 10


@pytest.mark.parametrize("mass", [(1e-307, 50.0), (1.0, 1e-307), (1e307, 50.0)])
def test_a_mass_that_could_overflow_in_the_solver_is_not_taken(mass):
    match = new_match(Everything)
    client = match.clients[0]
    match.server.world.net.player_of(match.server.world.net.peers[0]).body.mass = 2
    take = Channels.take

    def damaged(channels, entity, channel, value):
        take(channels, entity, channel, mass if channel == ChannelId.MASS else value)

    with mock.patch.object(Channels, "take", damaged):
        client.controls.x = 1
        match.run(0.5)
    body = client.world.net.player.body
    assert client.stats.corrections > 0
    assert (body.mass, body.moment) == (1, 50)


def tamper_with_notes(seed):
    """Damage what a host tells its heirs, and end it. Returns whether one of them took over."""
    dice = random.Random(seed)

    def damaged(note):
        data = encode_note(note)
        is_hit = type(note) is kind and dice.random() < 0.6
        return mutated(b"\0" + data, dice)[1:] if is_hit else data

    kind = dice.choice([Will, Bequest, Bequest, ImagePiece])
    with mock.patch("arcade_netsync._migration.succession.encode_note", damaged):
        match = Match(Walk, clients=0, migrate=True)
        guests = [match.join(wait=False) for _ in range(2)]
        match.run(2, 0.05)
        match.crash() if seed % 2 else match.server.close()
    match.run(7, 0.1)
    return any(each.server for each in guests)


def test_a_damaged_will_bequest_or_image_raises_nothing():
    assert set(map(tamper_with_notes, range(12))) == {False, True}


JOINTS = {
    pymunk.PinJoint: (),
    pymunk.SlideJoint: ((0, 0), (0, 0), 1, 2),
    pymunk.PivotJoint: ((0, 0),),
    pymunk.GrooveJoint: ((0, 0), (5, 0), (0, 0)),
    pymunk.DampedSpring: ((0, 0), (0, 0), 1, 2, 3),
    pymunk.DampedRotarySpring: (1, 2, 3),
    pymunk.RotaryLimitJoint: (1, 2),
    pymunk.RatchetJoint: (1, 2),
    pymunk.GearJoint: (1, 2),
    pymunk.SimpleMotor: (1,),
}


def as_doubles(value):
    return tuple(map(float, value)) if type(value) is tuple else float(value)


@pytest.mark.parametrize("kind", JOINTS)
def test_any_measure_of_a_joint_is_taken_or_refused(kind):
    joint = kind(pymunk.Body(1, 1), pymunk.Body(1, 1), *JOINTS[kind])
    for name in measure_names(joint):
        for value in [*AWKWARD, *((each, each) for each in AWKWARD)]:
            before = measure(joint, (name,))
            try:
                set_measures(joint, (name,), (value,))
            except Malformed:
                assert measure(joint, (name,)) == before
            else:
                assert measure(joint, (name,))[0] == as_doubles(value)
