"""Several players on one client."""

from dataclasses import dataclass

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.core.test_rewind import down_through, gallery
from tests.games import BAD_WIFI, LAG, Controls, Walk, box, run_until, wander


@dataclass
class Ready:
    pass


class Couch(Walk):
    def setup(self):
        super().setup()
        self.ready = []

    @net.prefab
    def secret(self):
        self.things.append(sprite := box())
        fields = net.ServerAuthoritative(code=net.field(0, owner_only=True))
        net.attach(sprite, net.Interest(distance=100), fields)
        return sprite

    @net.on_server(Ready)
    def on_ready(self, message, peer):
        self.ready.append(peer.name)


def couch(link=BAD_WIFI, **settings):
    match = Match(Couch, clients=2, link=link, **settings)
    second = match.clients[0].add_player("Bo")
    match.run(1)
    return match, match.clients[0], second


def test_two_local_players_and_a_remote_one_are_never_corrected():
    match, client, second = couch()
    own = client.world.net.player_of(second.peer)
    second.controls.y = 1
    match.run(3 / 60)
    assert own.center_y > 300
    assert client.world.net.player.center_y == 300
    wander(match, 8, [client, second, match.clients[1]])
    match.run(1)
    assert [each.stats.corrections for each in match.clients] == [0, 0]
    assert match.differences() == []


def test_each_has_its_own_interest_secrets_and_messages():
    match, client, second = couch()
    world = match.server.world
    net.teleport(world.players[2], (5000, 0))
    world.spawn(world.secret(), position=(5000, 50))
    world.spawn(world.secret(), owner=world.net.peers[2], position=(5000, 0)).code = 7
    second.send(Ready())
    match.run(1)
    assert [each.code for each in client.world.things] == [0, 7]
    assert not match.clients[1].world.things
    assert world.ready == ["Bo"]


@pytest.mark.parametrize("kicked", [False, True])
def test_one_can_go_alone(kicked):
    match, client, second = couch()
    world = match.server.world
    world.net.kick(world.net.peers[2], "Bedtime.") if kicked else second.leave()
    match.run(1)
    assert (len(world.net.peers), second.peer, client.connected) == (2, None, True)
    assert ("Bedtime." in str(second.error)) == kicked
    assert match.differences() == []


def test_they_count_towards_max_players():
    match, client, second = couch(max_players=3)
    third, late = client.add_player(), match.join(wait=False)
    match.run(1)
    assert second.peer is not None
    assert third.peer is None
    assert "full" in str(third.error)
    assert "full" in str(late.error)


def test_they_come_back_together_after_an_outage():
    match, client, second = couch(LAG)
    client.link = net.Link(loss=1)
    run_until(match, lambda: client.status == "reconnecting")
    match.change_address(client)
    client.link = LAG
    run_until(match, lambda: client.connected)
    second.controls.x = client.controls.x = 1
    match.run(2)
    assert [each.center_x > 600 for each in match.server.world.players] == [True, False, True]


def test_keys_and_pads_are_checked():
    class Typo(Controls):
        fier: bool = net.pressed(arcade.key.Q)

    class Kind(Controls):
        fire: bool = net.held(arcade.key.Q)

    match = Match(Couch, clients=1)
    client = match.clients[0]
    client.add_player(pad=1)
    for options, words in [
        ({"keys": Typo}, "'fier'.*'fire'"),
        ({"keys": Kind}, r"pressed\(\)"),
        ({"keys": Controls()}, "subclass of Controls"),
        ({"pad": "1"}, "number"),
        ({"pad": 1}, "already has pad 1"),
    ]:
        with pytest.raises(net.UsageError, match=words):
            client.add_player(**options)
    with pytest.raises(net.UsageError, match=r"join\(\) or host\(\)"):
        match.server.add_player()


def test_an_added_players_shot_is_rewound():
    match, _, drawn = gallery()
    client, server = match.clients[0], match.server.world
    second = client.add_player()
    match.run(1)
    client.world.question = server.question = down_through(drawn.center_x + 7)
    second.controls.fire = True
    match.run(0.5)
    assert server.answers == [True]


def test_they_all_end_with_the_connection():
    match, client, second = couch()
    match.server.close()
    run_until(match, lambda: client.error)
    assert (second.peer, second.error) == (None, client.error)
