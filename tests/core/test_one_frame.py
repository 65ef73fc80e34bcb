"""The changes of one tick show in one frame, large values too, and nothing waits for ever."""

import random
from dataclasses import dataclass

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import LAG, box, run_until

LOSSY = net.Link(0.1, 0.02, 0.15)
CUT = net.Link(0.1, loss=1)


@dataclass
class Look:
    sprite: arcade.Sprite | None


class Depot(net.World):
    cargo = net.field(list(range(500)))
    count = net.field(500)

    def setup(self):
        self.trucks, self.heard = arcade.SpriteList(), []

    @net.prefab
    def truck(self, kind="plain", private=False, size=500):
        self.trucks.append(sprite := box())
        kinds = {"plain": [], "interpolated": [net.Interpolated()], "steered": [net.Predicted()]}
        cargo = net.field(list(range(size)), owner_only=private)
        interest = net.Interest(rule=lambda sprite, peer: sprite.center_x == 0)
        fields = net.ServerAuthoritative(cargo=cargo, count=size)
        net.attach(sprite, fields, interest, *kinds[kind])
        return sprite

    @net.on_client(Look)
    def on_look(self, message):
        self.heard.append(message.sprite and len(message.sprite.cargo))


def load(holder, count=None):
    holder.cargo.append(-1)
    (count or holder).count = len(holder.cargo)


@pytest.mark.parametrize("kind", ["world", "apart", "plain", "interpolated", "steered"])
def test_a_large_value_and_its_count_never_disagree(kind):
    match = Match(Depot, clients=1, link=LOSSY, seed=2)
    world = match.server.world
    is_own = kind not in ("world", "apart")
    truck = world.spawn(world.truck(kind if is_own else "plain"), owner=world.net.peers[0])
    match.run(0.8)

    def holders(world):
        truck = world.trucks[0]
        return {"world": (world, world), "apart": (world, truck)}.get(kind, (truck, truck))

    for frame in range(200):
        if frame == 40:
            match.join(wait=False)
        if frame < 130 and frame % 2:
            load(*holders(world))
        match.step()
        for client in match.clients[: 1 if kind == "apart" else 2]:
            if client.connected:
                large, small = holders(client.world)
                assert len(large.cargo) == small.count
    assert len(truck.cargo) + len(world.cargo) == 1065
    assert match.differences() == []


def test_a_new_sprite_shows_with_its_large_value_and_with_the_rest_of_its_tick():
    match = Match(Depot, clients=1, link=LAG)
    world, seen = match.server.world, match.clients[0].world
    world.spawn(world.truck()).cargo = [n * n % 9973 for n in range(30_000)]
    world.count = 1
    run_until(match, lambda: seen.trucks or seen.count == 1)
    assert (len(seen.trucks[0].cargo), seen.count) == (30_000, 1)


def test_a_snapshot_of_several_datagrams_shows_at_once():
    match = Match(Depot, clients=1, link=net.Link(0.1, 0.02, 0.05))
    world, seen = match.server.world, match.clients[0].world
    trucks = [world.spawn(world.truck(size=0)) for _ in range(60)]
    run_until(match, lambda: len(seen.trucks) == 60)
    for round_ in range(12):
        for truck in trucks:
            truck.count = f"{round_:40}"
        for _ in range(10):
            match.step()
            assert len({truck.count for truck in seen.trucks}) == 1


ENDS = {
    "handed over": lambda world, truck: world.net.set_owner(truck, None),
    "hidden": lambda world, truck: (world.net.set_owner(truck, None), net.teleport(truck, (9, 9))),
    "emptied": lambda world, truck: setattr(truck, "cargo", None),
    "killed": lambda world, truck: truck.kill(),
    "cleared": lambda world, truck: (world.net.set_owner(truck, None), world.trucks.clear()),
}


@pytest.mark.parametrize("end", ENDS)
@pytest.mark.parametrize(("kind", "link"), [("interpolated", None), ("steered", LOSSY)])
def test_a_large_value_that_goes_just_after_a_change_holds_nothing_up(end, kind, link):
    match = Match(Depot, clients=1, link=link)
    world, seen = match.server.world, match.clients[0].world
    for age in (0.05, 0.5):
        truck = world.spawn(world.truck(kind, private=True), owner=world.net.peers[0])
        match.run(age)
        load(truck)
        match.run(0.05)
        ENDS[end](world, truck)
        match.run(0.1)
    world.net.send(Look(None))
    run_until(match, lambda: seen.heard, 1.5)
    match.run(0.3)
    assert match.differences() == []


def test_a_large_value_of_a_sprite_that_has_died_twice_is_not_sent_over_and_over():
    match = Match(Depot, clients=2, link=LAG)
    world, (watcher, cut_off) = match.server.world, match.clients
    truck = world.spawn(world.truck())
    match.run(0.3)
    cut_off.link = CUT  # The server keeps the last values of each death for it.
    truck.kill()
    match.run(0.2)
    world.trucks.append(truck)
    match.run(0.2)
    truck.kill()
    match.run(0.3)
    before = watcher.stats.bytes_received
    match.run(1)
    assert watcher.stats.bytes_received - before < 3000


@pytest.mark.parametrize("outage", [0, 4])
@pytest.mark.parametrize(("kind", "size"), [("interpolated", 500), ("steered", 500), ("plain", 3)])
def test_a_dying_sprite_has_its_last_changes(kind, size, outage):
    match = Match(Depot, clients=1, link=LAG)
    world, client = match.server.world, match.clients[0]
    truck = world.spawn(world.truck(kind, True, size), owner=world.net.peers[0])
    match.run(0.6)
    client.link = CUT if outage else LOSSY
    match.run(outage / 3, dt=1 / 20)
    load(truck)
    world.net.send(Look(truck))
    truck.kill()
    match.run(outage * 2 / 3, dt=1 / 20)
    client.link = LAG
    run_until(match, lambda: client.world.heard)
    assert client.world.heard == [size + 1]
    run_until(match, lambda: not client.world.trucks, 1)


def test_a_large_value_that_is_named_but_never_sent_holds_nothing_up_for_long():
    match = Match(Depot, clients=1, link=LAG, send_budget=100_000)
    world, seen = match.server.world, match.clients[0].world
    # So much waits for this client that the truck's cargo is passed over.
    world.cargo = random.Random(1).choices(range(60_000), k=150_000)
    match.run(0.1)
    truck = world.spawn(world.truck())
    match.run(0.2)
    net.teleport(truck, (9, 9))
    world.net.send(Look(None))
    run_until(match, lambda: seen.heard, 15, dt=1 / 20)
    assert (len(seen.cargo), len(seen.trucks)) == (150_000, 0)
