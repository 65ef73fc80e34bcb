"""A sprite or peer in a field, message or argument is the client's live object, or None."""

import logging
from dataclasses import dataclass

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, box, on_server, run_until

LINKS = pytest.mark.parametrize("link", [None, BAD_WIFI])


@dataclass
class About:
    sprite: arcade.Sprite | None
    peer: net.Peer | None = None


class Town(Walk):
    boss = net.field(None)
    scores = net.field({})

    def setup(self):
        super().setup()
        self.heard = []

    def thing_components(self):
        return net.Interpolated(), net.ServerAuthoritative(friend=None, health=100)

    @net.prefab
    def house(self, secret=False):
        self.things.append(sprite := box())
        sprite.color = arcade.color.RED
        interest = (
            net.Interest(rule=lambda s, peer: s.open) if secret else net.Interest(distance=300)
        )
        net.attach(sprite, interest, net.ServerAuthoritative(health=100, open=False))
        return sprite

    @net.prefab
    def copy(self, source, peer=None):
        self.things.append(sprite := box())
        sprite.source, sprite.color = source, source.color
        sprite.generation, sprite.by = getattr(source, "generation", 0) + 1, peer and peer.name
        return sprite

    @net.on_client(About)
    @net.on_server(About)
    def on_about(self, message, peer=None):
        self.heard.append((message, message.sprite in self.things))


@LINKS
def test_references_hold_whatever_the_order_of_arrival(link):
    match = Match(Town, link=link)
    world = match.server.world
    first, second = world.spawn(world.thing()), world.spawn(world.thing())
    first.friend, second.friend, world.boss = {"next": [second]}, first, (first, second)
    world.scores = {peer: 10 * peer.id for peer in world.net.peers}
    match.run(1)
    match.join()
    for client in match.clients:
        one, two = client.world.things
        assert (one.friend, two.friend, client.world.boss) == ({"next": [two]}, one, (one, two))
        assert client.world.scores == dict(zip(client.world.net.peers, [10, 20], strict=False))
    assert match.differences() == []


@LINKS
def test_what_has_died_or_left_reads_none_on_every_client(link):
    match = Match(Town, link=link)
    world = match.server.world
    world.boss = [world.spawn(world.thing()), world.net.peers[1]]
    match.run(1)
    world.boss[0].kill()
    match.clients.pop().close()
    match.run(1)
    match.join()
    assert [client.world.boss for client in match.clients] == [[None, None]] * 2


def test_a_reference_follows_its_sprite_out_of_view_and_back():
    match = Match(Town, clients=1, link=LAG)
    world, seen = match.server.world, match.clients[0].world
    world.boss = world.spawn(world.house(), position=(400, 300))
    for x in (400, 5000, 400):
        net.teleport(world.boss, (x, 300))
        match.run(1)
        assert seen.boss is (seen.things[0] if x == 400 else None)


@pytest.mark.parametrize("as_state", [False, True])
def test_a_sprite_that_a_client_may_not_see_causes_no_correction(as_state):
    class Homing(Town):
        @net.prefab
        def player(self):
            sprite = box()
            predicted = net.Predicted(self.move, state=["home"] * as_state)
            net.attach(sprite, predicted, net.ServerAuthoritative(home=None, stunned=False))
            return sprite

    match = Match(Homing, clients=1, link=LAG)
    world, client = match.server.world, match.clients[0]
    house = on_server(match, client).home = world.spawn(world.house(), position=(1000, 300))
    homes = []
    for x in (1, -1):
        client.controls.x = x
        match.run(2)
        homes.append(client.world.net.player.home in client.world.things)
    house.kill()
    match.run(1)
    assert (homes, client.world.net.player.home) == ([True, False], None)
    assert client.stats.corrections == 0


def test_a_late_joiner_builds_from_arguments_that_have_died_or_left():
    match = Match(Town, clients=0)
    leaver, world = match.join(name="Ada"), match.server.world
    sprite = world.spawn(world.house(), position=(400, 300))
    for _ in range(3):
        sprite.kill()
        sprite = world.spawn(world.copy(sprite, world.net.peers[0]))
        match.run(0.2)
    leaver.close()
    match.run(0.2)
    (copy,) = match.join(link=BAD_WIFI).world.things
    assert (copy.color, copy.generation, copy.by) == (arcade.color.RED, 3, "Ada")
    assert match.differences() == []


def test_a_dead_argument_has_the_place_and_fields_that_it_had_at_the_spawn():
    class Game(Town):
        @net.prefab
        def ruin(self, house):
            self.things.append(sprite := box())
            sprite.remembers = house.position, house.health
            return sprite

    match = Match(Game, clients=0)
    world = match.server.world
    house = world.spawn(world.house(), position=(400, 300))
    house.health = 40
    world.spawn(world.ruin(house))
    house.health, house.position = 0, (0, 0)
    house.kill()
    match.run(0.2)
    assert match.join().world.things[0].remembers == ((400, 300), 40)


def test_a_trail_of_dead_arguments_costs_no_more_as_it_grows():
    class Trail(Town):
        @net.prefab
        def piece(self, previous):
            self.things.append(sprite := box())
            return sprite

    match = Match(Trail, clients=0)
    world, sizes, sprite = match.server.world, [], None
    for _ in range(2):
        for _ in range(100):
            sprite = world.spawn(world.piece(sprite))
            if len(world.things) > 1:
                world.things[0].kill()
        client = match.join()
        sizes.append(client.stats.bytes_received)
        assert len(client.world.things) == 1
        match.clients.pop().close()
    assert sizes[1] < 1.2 * sizes[0]


def test_an_argument_out_of_view_is_the_live_sprite_once_it_returns():
    match = Match(Town, clients=1, link=LAG)
    world, seen = match.server.world, match.clients[0].world
    house = world.spawn(world.house(), position=(5000, 0))
    world.spawn(world.copy(house))
    for x in (5000, 400, 5000, 400):
        net.teleport(house, (x, 300))
        match.run(1)
        assert list(seen.things) == [seen.things[-1].source] * (x == 400) + [seen.things[-1]]
        assert match.differences() == []


def test_an_argument_that_a_rule_hides_stays_secret_and_is_explained(caplog):
    match = Match(Town, clients=1, link=LAG)
    world, seen = match.server.world, match.clients[0].world
    house = world.spawn(world.house(secret=True))
    world.spawn(world.copy(house))
    with caplog.at_level(logging.WARNING):
        match.run(1)
    assert not seen.things
    assert "'copy' failed" in caplog.text
    house.open = True
    match.run(1)
    assert seen.things[1].source is seen.things[0]


@pytest.mark.parametrize("how", ["send", "emit"])
@pytest.mark.parametrize("prefab", ["thing", "house"])
def test_a_message_finds_the_sprite_that_dies_right_after_it(how, prefab):
    match = Match(Town, clients=1, link=LAG)
    world, seen = match.server.world, match.clients[0].world
    for wait in range(3):
        sprite = world.spawn(getattr(world, prefab)(), position=(400, 300))
        match.run(0.5 + wait / 60)
        getattr(world.net, how)(About(sprite))
        sprite.kill()
        match.run(0.5)
    assert [listed for _, listed in seen.heard] == [True] * 3
    assert not seen.things


def test_a_client_can_name_the_sprite_that_it_has_just_spawned():
    class Thrower(Town):
        @net.prefab
        def ball(self):
            self.things.append(sprite := box())
            net.attach(sprite, net.Predicted())
            return sprite

        def move(self, sprite, controls, dt):
            if controls.fire:
                ball = self.spawn(self.ball(), owner=net.owner(sprite))
                if not self.is_server:
                    self.net.send(About(ball))

    match = Match(Thrower, clients=1, link=BAD_WIFI)
    match.run(2)
    match.clients[0].controls.fire = True
    run_until(match, lambda: match.server.world.heard)
    assert match.server.world.heard[0][1]


@pytest.mark.parametrize(
    "slip",
    [
        lambda world, other: world.net.set_owner(other.players[0], None),
        lambda world, other: world.net.set_parent(world.players[0], other.players[0]),
        lambda world, other: world.net.emit(About(None), other.players[0]),
        lambda world, other: world.net.send(About(other.players[0])),
        lambda world, other: world.net.send(About(None, other.net.me)),
        lambda world, other: world.net.send(About(None), to=other.net.me),
        lambda world, other: world.net.kick(other.net.me),
        lambda world, other: world.spawn(world.copy(other.players[0])),
        lambda world, other: setattr(world, "boss", other.players[0]),
    ],
)
def test_another_worlds_sprite_or_peer_is_an_error(slip):
    match = Match(Town, clients=1)
    with pytest.raises(net.UsageError, match="another World"):
        slip(match.server.world, match.clients[0].world)
        match.run(0.1)


def test_a_long_list_of_sprites_is_written_a_few_times_as_they_come_and_go():
    writes, counted = [], []

    class Leader(arcade.SpriteSolidColor):
        troop = property(lambda self: self.held, lambda self, troop: self.hold(troop))

        def hold(self, troop):
            self.held = troop
            writes.append(self)

    class Game(Walk):
        def setup(self):
            super().setup()
            self.leader = Leader(8, 8)
            net.attach(self.leader, net.ServerAuthoritative(troop=[]))

        @net.prefab
        def census(self):
            counted.append(sum(map(bool, self.leader.troop)))
            return box()

    match = Match(Game, clients=1, link=LAG)
    world, seen = match.server.world, match.clients[0].world
    world.leader.troop = [world.spawn(world.thing()) for _ in range(60)]
    world.spawn(world.census())
    match.run(0.5)
    assert (seen.leader.troop, counted) == (list(seen.things), [60, 60])
    for thing in world.leader.troop:
        thing.kill()
    match.run(0.5)
    assert seen.leader.troop == [None] * 60
    assert writes.count(seen.leader) < 10


@pytest.mark.parametrize("padding", [0, 300])
def test_peers_who_have_left_stay_apart_as_keys_and_dead_sprites_drop_out(padding):
    match = Match(Town, clients=1, link=LAG)
    world, others = match.server.world, dict.fromkeys(range(padding), 0)
    ada, bob = world.net.add_bot("Ada"), world.net.add_bot("Bob")
    things = [world.spawn(world.thing()) for _ in range(3)]
    world.scores = {ada: 1, bob: 2, (ada, bob): 3, **others}
    world.boss = {ada, bob}, {thing: number for number, thing in enumerate(things)}
    match.run(0.5)
    world.net.kick(ada), world.net.kick(bob), things[0].kill(), things[1].kill()
    match.run(0.5)
    match.join()
    for seen in (client.world for client in match.clients):
        one, two = list(seen.scores)[:2]
        assert [(each.name, each.connected) for each in (one, two)] == [
            ("Ada", False),
            ("Bob", False),
        ]
        assert seen.scores == {one: 1, two: 2, (one, two): 3, **others}
        assert seen.boss == ({one, two}, {seen.things[0]: 2})
    assert match.differences() == []
