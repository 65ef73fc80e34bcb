"""`@net.on_change`: each client hears each change once, when it shows."""

import math
from dataclasses import dataclass
from itertools import pairwise

import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, add_thing, box, on_server, run_until

LOSSY = net.Link(rtt=0.15, jitter=0.03, loss=0.2)


@dataclass(eq=False)
class Bag:
    items: list


class Watched(Walk):
    score = net.field(0)

    def setup(self):
        super().setup()
        self.heard = []

    def player(self):
        sprite = super().player()
        sprite.jumps = 0
        net.attach(sprite, net.Predicted(self.move, state=["jumps"]))
        return sprite

    def move(self, sprite, controls, dt):
        super().move(sprite, controls, dt)
        sprite.jumps += controls.fire

    @net.on_change("health")
    @net.on_change("jumps")
    @net.on_change("score")
    def hear(self, sprite, old, new):
        assert not self.net.replaying
        self.heard.append((sprite, old, new))


def heard(client, sprite=None):
    return [(old, new) for each, old, new in client.world.heard if sprite in (None, each)]


def with_health(initial, *components):
    class Custom(Watched):
        def thing_components(self):
            return *components, net.ServerAuthoritative(health=initial)

    return Custom


@pytest.mark.parametrize("seed", range(3))
def test_each_change_is_heard_once_under_loss_and_replays(seed):
    match = Match(Watched, link=LOSSY, seed=seed, check_determinism=True)
    (owner, other), world = match.clients, match.server.world
    player, thing = on_server(match, owner), add_thing(match)
    match.run(1)
    for _ in range(5):
        player.health -= 1
        thing.health -= 1
        world.score += 1
        match.run(0.6)
        owner.controls.fire = True
        player.center_x += 30  # The replay runs the jump again.
        match.run(0.6)
    match.run(1)
    down, up = list(pairwise(range(100, 94, -1))), list(pairwise(range(6)))
    assert owner.stats.corrections >= 5
    for client in (owner, other):
        assert sorted(heard(client, client.world.players[0])) == sorted(down + up)
        assert heard(client, client.world.things[0]) == down
        assert heard(client, client.world) == up
        assert len(heard(client)) == 20
    assert world.heard == []


def test_predicted_state_is_heard_at_once_and_an_interpolated_sprites_when_it_shows():
    match = Match(Watched, link=LAG)
    owner, other = match.clients
    owner.controls.fire = True
    assert run_until(match, lambda: heard(owner)) < 0.04
    while not other.world.players[0].jumps:
        assert heard(other) == []
        match.step()
    assert heard(other) == [(0, 1)]


def test_a_wrong_guess_is_heard_and_so_is_its_correction():
    class Refusing(Watched):
        def move(self, sprite, controls, dt):
            sprite.jumps += controls.fire and not self.is_server

    match = Match(Refusing, clients=1, link=LAG)
    match.clients[0].controls.fire = True
    match.run(1)
    assert heard(match.clients[0]) == [(0, 1), (1, 0)]


def test_a_late_joiner_hears_one_change_for_each_value_that_differs():
    match = Match(Watched, clients=1, link=BAD_WIFI)
    hurt, _ = add_thing(match), add_thing(match)
    for _ in range(3):
        hurt.health -= 10
        match.server.world.score += 1
        match.run(0.2)
    late = match.join()
    match.run(1)
    assert sorted(heard(late)) == [(0, 3), (100, 70)]
    assert heard(late, late.world.things[0]) == [(100, 70)]


def test_a_new_sprite_is_in_its_lists_when_its_change_is_heard():
    class Listed(Watched):
        def hear(self, sprite, old, new):
            self.heard.append(sprite in self.things)

    match = Match(Listed, clients=1, link=LAG)
    add_thing(match).health = 5
    match.run(1)
    assert match.clients[0].world.heard == [True]


@pytest.mark.parametrize(
    ("initial", "change", "read"),
    [
        ([1], lambda value: value.append(2), list),
        ({"a": [1]}, lambda value: value["a"].append(2), repr),
        ({1}, lambda value: value.add(len(value) + 1), sorted),
        (Bag([1]), lambda value: value.items.append(2), repr),
        ([[0] * 60 for _ in range(60)], lambda value: value[3].append(7), repr),
    ],
)
def test_a_change_in_place_is_heard_with_the_old_value(initial, change, read):
    class Reading(with_health(initial, net.Interpolated())):
        def hear(self, sprite, old, new):
            self.heard.append((sprite, read(old), read(new)))

    match = Match(Reading, clients=1, link=BAD_WIFI)
    thing = add_thing(match)
    match.run(1)
    values = [read(thing.health)]
    for _ in range(3):
        change(thing.health)
        values.append(read(thing.health))
        match.run(0.6)
    assert heard(match.clients[0]) == list(pairwise(values))


def test_state_that_a_step_function_changes_in_place_is_heard():
    class Listing(Watched):
        def player(self):
            sprite = super().player()
            sprite.jumps = []
            return sprite

        def move(self, sprite, controls, dt):
            sprite.jumps += ["hop"] * controls.fire

    match = Match(Listing, link=BAD_WIFI, check_determinism=True)
    match.clients[0].controls.fire = True
    match.run(1)
    assert [heard(client) for client in match.clients] == [[([], ["hop"])]] * 2


@pytest.mark.parametrize("components", [(), (net.Interpolated(),), (net.Predicted(everyone=True),)])
def test_the_change_that_comes_with_a_death_is_heard(components):
    match = Match(with_health(100, *components), clients=1, link=LAG)
    thing = add_thing(match)
    match.run(0.5)
    thing.health = 0
    thing.kill()
    match.run(1)
    assert heard(match.clients[0]) == [(100, 0)]


def test_a_gliding_field_is_heard_once_when_it_gets_there():
    match = Match(with_health(net.field(100.0, interpolate=True), net.Interpolated()), link=LAG)
    thing = add_thing(match)
    match.run(0.5)
    thing.health = 40.0
    client = match.clients[0]
    run_until(match, lambda: heard(client))
    assert client.world.things[0].health == 40
    match.run(0.5)
    assert heard(client) == [(100, 40)]


@pytest.mark.parametrize("initial", [math.nan, net.field(0.33, precision=0.1), (1, [2])])
def test_a_value_that_only_travels_is_no_change(initial):
    match = Match(with_health(initial, net.Interpolated()), clients=1, link=BAD_WIFI)
    add_thing(match)
    match.run(1)
    assert heard(match.clients[0]) == []


def test_a_secret_is_heard_only_by_its_owner():
    match = Match(with_health(net.field(100, owner_only=True)))
    world = match.server.world
    world.spawn(world.thing(), owner=world.net.peers[0]).health = 7
    match.run(0.5)
    assert [heard(client) for client in match.clients] == [[(100, 7)], []]


def test_a_dead_sprite_that_a_prefab_takes_is_not_heard_of_by_a_late_joiner():
    class Graves(Watched):
        @net.prefab
        def grave(self, thing):
            return box()

    match = Match(Graves, clients=0)
    world, thing = match.server.world, add_thing(match)
    thing.health = 0
    world.spawn(world.grave(thing))
    thing.kill()
    late = match.join()
    match.run(0.5)
    assert heard(late) == []


def test_a_recording_plays_its_changes_and_a_seek_is_one(tmp_path):
    with Match(Watched, clients=0, record=tmp_path / "match") as match:
        for _ in range(3):
            match.run(0.5)
            match.server.world.score += 1
        match.run(0.5)
    with net.NetworkManager.play(Watched, tmp_path / "match") as viewer:
        for _ in range(130):
            viewer.update(1 / 60)
        viewer.playback.seek(0)
        assert heard(viewer) == [(0, 1), (1, 2), (2, 3), (3, 0)]


def test_a_handler_that_raises_costs_no_other_its_change():
    class Clumsy(Watched):
        @net.on_change("score")
        def fail(self, world, old, new):
            raise ZeroDivisionError

    match = Match(Clumsy, clients=1)
    match.server.world.score = 1
    with pytest.raises(ZeroDivisionError):
        match.run(0.5)
    match.run(0.5)
    assert heard(match.clients[0]) == [(0, 1)]


def test_a_misspelled_name_is_reported_once_though_a_prefab_has_yet_to_run(caplog):
    class Typo(Watched):
        @net.on_change("helth")
        def flash(self, sprite, old, new):
            pass

    Match(Typo).run(1.5)
    [warning] = caplog.messages
    assert "flash is marked @net.on_change('helth')" in warning
    assert "Did you mean 'health'?" in warning


@pytest.mark.parametrize("name", ["position", "center_x", "things"])
def test_an_attribute_that_is_no_field_is_reported(name, caplog):
    handler = net.on_change(name)(lambda self, sprite, old, new: None)
    match = Match(type("Plain", (Watched,), {"handler": handler}), clients=1)
    add_thing(match)
    match.run(0.2)
    [warning] = caplog.messages
    assert repr(name) in warning


BOSS_STATE = ("boss_phase",)


def test_a_field_of_a_sprite_that_comes_late_is_not_reported(caplog):
    class Late(Watched):
        @net.prefab
        def boss(self):
            boss = box()
            boss.boss_phase = 0
            net.attach(boss, net.ServerAuthoritative(rage=0), net.Predicted(state=BOSS_STATE))
            return boss

        @net.on_change("rage")
        @net.on_change("boss_phase")
        def roar(self, boss, old, new):
            pass

    match = Match(Late, clients=1)
    add_thing(match)
    match.run(2)
    match.server.world.spawn(match.server.world.boss())
    match.run(0.2)
    assert caplog.messages == []


def test_a_handler_that_is_written_wrongly_is_an_error():
    with pytest.raises(net.UsageError, match=r'@net\.on_change\("health"\)'):
        net.on_change(lambda self, sprite, old, new: None)

    class Short(Watched):
        @net.on_change("score")
        def cheer(self, old, new):
            pass

    with pytest.raises(net.UsageError, match=r"cheer\(self, sprite, old, new\)"):
        Match(Short)
