"""Damaged packets that pass the encryption. `tests.benchmarks.fuzz` sends millions more."""

import random
from unittest import mock

import pytest

from arcade_netsync._transport.dtls import Channel
from arcade_netsync._wire.connection import STATE
from tests.robustness.targets import TARGETS, mutated, new_match, samples


@pytest.mark.parametrize("direction", TARGETS)
def test_damaged_samples_raise_nothing(direction):
    target, dice, corpus = TARGETS[direction](), random.Random(1), samples(direction)
    for _ in range(1500):
        target(mutated(dice.choice(corpus), dice))
    assert target.match.server.connected


def tamper(direction, seed):
    """Damage a live match's packets, and return how many were dropped."""
    match, dice, encrypt = new_match(), random.Random(seed), Channel.encrypt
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
