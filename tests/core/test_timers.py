"""`self.net.after` and `every`, and the warning for Arcade's own clock."""

import functools
import math
import tracemalloc

import arcade
import pyglet
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, Walk, add_thing, box, on_server


class Timed(Walk):
    def setup(self):
        super().setup()
        self.calls = []

    def note(self, *what):
        self.calls.append((self.tick, *what))

    def stop(self, name):
        self.note(name)
        getattr(self, name).cancel()

    def fail(self):
        raise ZeroDivisionError

    def __private(self):
        self.note("private")

    alias = functools.wraps(fail)(lambda self: self.note("alias"))

    @net.effect
    def ring(self, pitch):
        self.calls.append(pitch)


def alone(world=Timed, **settings):
    match = Match(world, clients=0, **settings)
    return match, match.server.world


@pytest.mark.parametrize(
    ("seconds", "rate", "tick"), [(0, 60, 1), (0.1, 60, 6), (0.101, 60, 7), (1, 30, 30)]
)
def test_a_timer_fires_once_and_never_early(seconds, rate, tick):
    match, world = alone(tick_rate=rate)
    timer = world.net.after(seconds, world.note, "a", 2)
    assert timer.remaining == pytest.approx(tick / rate)
    match.run(3)
    assert world.calls == [(tick, "a", 2)]
    assert timer.remaining == 0
    timer.cancel()


@pytest.mark.parametrize(("seconds", "calls"), [(0.5, 20), (0.025, 400), (0.001, 600)])
def test_a_repeating_timer_does_not_drift_and_fires_at_most_once_a_tick(seconds, calls):
    match, world = alone()
    timer = world.net.every(seconds, world.note)
    match.run(10)
    assert len(set(world.calls)) == len(world.calls) == calls
    assert timer.remaining == pytest.approx(math.ceil(seconds * 60) / 60)


def test_timers_fire_oldest_first_between_the_step_functions_and_on_tick():
    class Ordered(Timed):
        def move(self, sprite, controls, dt):
            self.note("step")

        def on_tick(self, dt):
            self.note("on_tick")

    match = Match(Ordered, clients=1)
    world = match.server.world
    end = world.tick + 12
    world.net.every(0.1, world.note, "repeating")
    for number in range(20):
        world.net.after(0.2, world.note, number)
    match.run(0.5)
    called = [what for tick, what in world.calls if tick == end]
    assert called == ["step", "repeating", *range(20), "on_tick"]


def test_a_timer_may_cancel_itself_or_one_that_is_due_in_the_same_tick():
    match, world = alone()
    world.own = world.net.every(0.1, world.stop, "own")
    world.net.after(0.2, world.stop, "other")
    world.other = world.net.every(0.2, world.note, "too late")
    match.run(1)
    assert world.calls == [(6, "own"), (12, "other")]
    assert world.own.remaining == world.other.remaining == 0


def test_timers_stand_still_in_a_pause():
    match, world = alone()
    before = world.net.after(1, world.note, "before")
    match.run(0.5)
    world.net.paused = True
    match.run(1)
    world.net.after(0, world.note, "during")
    match.run(1)
    assert (world.calls, before.remaining) == ([], pytest.approx(0.5))
    world.net.paused = False
    match.run(1)
    assert world.calls == [(31, "during"), (60, "before")]


def test_a_step_function_starts_its_timer_once_on_the_server_through_replays():
    class Fuses(Timed):
        replayed = 0

        def move(self, sprite, controls, dt):
            if controls.fire:
                self.replayed += self.net.replaying
                self.net.after(0.2, self.note, "cancelled").cancel()
                sprite.fuse = self.net.after(0.2, self.note, sprite)

    match = Match(Fuses, clients=1, link=BAD_WIFI, check_determinism=True)
    [client] = match.clients
    for _ in range(5):
        client.controls.fire = True
        match.run(0.3)
    match.run(1)
    assert [sprite for _, sprite in match.server.world.calls] == [on_server(match, client)] * 5
    assert client.world.replayed >= 5
    assert client.world.calls == []


class Fused(Timed):
    def setup(self):
        super().setup()
        self.first = self.net.after(0.5, self.note, "setup")
        self.at_first = self.first.remaining if self.is_server else None
        self.net.after(0.5, self.note, "cancelled").cancel()

    @net.prefab
    def bomb(self, dud=False):
        bomb = box()
        self.things.append(bomb)
        self.net.after(1, self.note, bomb)
        assert not dud
        return bomb


def test_setup_and_prefabs_start_theirs_on_the_server_alone():
    match = Match(Fused, clients=1)
    world = match.server.world
    bomb = world.spawn(world.bomb())
    with pytest.raises(AssertionError):
        world.spawn(world.bomb(dud=True))
    match.join()
    match.run(2)
    assert [what for _, what in world.calls] == ["setup", bomb]
    assert world.at_first == pytest.approx(0.5)
    assert [client.world.calls for client in match.clients] == [[], []]


def test_a_client_is_told_that_timers_are_the_servers(caplog):
    world = Match(Fused, clients=1).clients[0].world
    with pytest.raises(net.UsageError, match=r"self\.net\.after\(\) works only on the server"):
        world.net.after(1, world.note)
    assert world.first.remaining == world.first.remaining == 0
    [warning] = caplog.messages
    assert "copy it to a field" in warning


def test_a_timer_goes_with_its_peer_or_that_peers_sprite():
    match = Match(Timed)
    world = match.server.world
    leaver, stayer = world.net.peers
    car = world.spawn(world.thing(), owner=leaver)
    dropped = [
        world.net.after(1, world.note, leaver),
        world.net.every(1, world.note, {"team": [stayer, leaver]}),
        world.net.every(1, world.note, world.net.player_of(leaver)),
    ]
    world.net.after(1, world.note, stayer)
    world.net.after(1, world.note, car)
    world.net.set_owner(car, None)
    match.clients[0].close()
    match.run(0.5)
    assert [timer.remaining for timer in dropped] == [0, 0, 0]
    match.run(2)
    assert [what for _, what in world.calls] == [stayer, car]


def test_a_peer_that_is_only_cut_off_keeps_its_timers():
    match = Match(Timed, clients=1)
    world = match.server.world
    [peer] = world.net.peers
    world.net.after(3.5, world.note, peer)
    match.freeze(match.clients[0], 5)
    match.run(4)
    assert not peer.connected
    assert len(world.calls) == 1


def test_values_are_copied_and_a_dead_sprite_is_passed_as_it_is():
    match, world = alone()
    thing, loot = add_thing(match), ["sword"]
    world.net.after(0.1, world.note, thing, loot)
    loot.clear()
    thing.kill()
    match.run(0.2)
    assert world.calls == [(6, thing, ["sword"])]


def test_a_sprite_that_only_a_timer_holds_stays_in_the_match():
    class Hiding(Timed):
        def show(self, thing):
            self.things.append(thing)

    match = Match(Hiding, clients=1)
    world = match.server.world
    world.net.after(1, world.show, add_thing(match))
    match.run(0.3)
    [seen] = match.clients[0].world.things
    world.things.clear()
    match.run(1.5)
    assert list(match.clients[0].world.things) == [seen]


def test_any_method_will_do_and_an_effect_too():
    match = Match(Timed, clients=1)
    world = match.server.world
    world.net.after(0, world._Timed__private)
    world.net.after(0, world.alias)
    world.net.after(0, world.ring, 440)
    match.run(0.5)
    assert [what for _, what in world.calls] == ["private", "alias"]
    assert match.clients[0].world.calls == [440]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (lambda w: (1, lambda: None), r"not a lambda.*\(3, self\.respawn, peer\)"),
        (lambda w: (1, functools.partial(w.note, 1)), "a method of this World"),
        (lambda w: (1, box().kill), "not BasicSprite.kill"),
        (lambda w: (1, w.note()), "not None.*no parentheses"),
        (lambda w: (1, alone()[1].note), "a method of this World"),
        (lambda w: (1, w.thing), r"self\.spawn\(self\.thing"),
        (lambda w: (w.note, 1), "seconds first"),
        (lambda w: ("1", w.note), "seconds first"),
        (lambda w: (-1, w.note), "not -1"),
        (lambda w: (math.nan, w.note), "not nan"),
        (lambda w: (10**400, w.note), "up to 1,000,000,000"),
        (lambda w: (1, w.stop), r"stop\(name\): missing"),
        (lambda w: (1, w.note, w.things), "'note' is a value of type SpriteList"),
    ],
)
@pytest.mark.parametrize("start", ["after", "every"])
def test_a_mistake_is_named_at_once_and_starts_nothing(start, arguments, advice):
    match, world = alone()
    given = arguments(world)
    world.calls.clear()
    with pytest.raises(net.UsageError, match=advice):
        getattr(world.net, start)(*given)
    match.run(1.1)
    assert world.calls == []


def test_every_needs_an_interval():
    _, world = alone()
    with pytest.raises(net.UsageError, match="above 0"):
        world.net.every(0, world.note)


def test_a_timer_that_raises_costs_no_other_its_call():
    match, world = alone()
    world.net.every(0.1, world.fail)
    world.net.every(0.1, world.note)
    errors = 0
    for _ in range(20):
        try:
            match.step()
        except ZeroDivisionError:
            errors += 1
    assert errors == len(world.calls) == 3


def test_cancelled_timers_leave_nothing_behind():
    _, world = alone()
    world.net.after(1, world.note).cancel()
    tracemalloc.start()
    for number in range(3000):
        world.net.after(3600 + number, world.note).cancel()
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 50_000


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(pyglet.clock, "_default", pyglet.clock.Clock())


@pytest.mark.parametrize("hook", ["setup", "on_join", "on_tick", "move"])
@pytest.mark.parametrize(
    "schedule",
    [
        lambda call: arcade.schedule(call, 1),
        lambda call: arcade.schedule_once(functools.partial(call, 1), 1),
        lambda call: pyglet.clock.schedule(call),
        lambda call: pyglet.clock.schedule_interval_soft(call, 1),
    ],
)
def test_arcades_clock_in_the_rules_is_warned_of_once(hook, schedule, clock, caplog):
    def scheduling(self, *args):
        getattr(Timed, hook)(self, *args)
        schedule(self.note)

    Match(type("Scheduling", (Timed,), {hook: scheduling}), clients=1).run(0.1)
    [warning] = caplog.messages
    assert "passed note to arcade.schedule" in warning
    assert "self.net.after" in warning and "self.net.every" in warning


def test_arcades_clock_is_fine_for_what_a_client_shows(clock, caplog):
    class Showy(Timed):
        def on_join(self, peer):
            self.flash()
            pyglet.clock.schedule_once(pyglet.clock.tick, 1)  # As a sound does.

        @net.effect
        def flash(self):
            arcade.schedule_once(self.note, 0)

    arcade.schedule(print, 100)
    match = Match(Showy, clients=1)
    match.run(0.3)
    pyglet.clock.tick()
    assert len(match.clients[0].world.calls) == 1
    assert caplog.messages == []
