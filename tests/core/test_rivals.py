"""The server passes each input on to the clients that predict its player."""

from dataclasses import dataclass

import msgpack
import pytest

import arcade_netsync as net
from arcade_netsync._wire.connection import FORWARDED
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, box, run_until, trace, wander


@dataclass
class Fired:
    pass


class Rivals(Walk):
    """Snapshots are rare in these tests, so what shows soon has not come by one."""

    extras = ()

    def setup(self):
        super().setup()
        self.bangs, self.sounds, self.told = [], [], []

    @net.prefab
    def player(self):
        self.players.append(sprite := box(32))
        sprite.shots = 0
        net.attach(sprite, net.Predicted(self.move, ["shots"], everyone=True), *self.extras)
        return sprite

    @net.prefab
    def bullet(self):
        self.things.append(sprite := box())
        net.attach(sprite, net.Predicted(everyone=True))
        return sprite

    def move(self, sprite, controls, dt):
        sprite.center_x += controls.x * 300 * dt
        if controls.fire:
            sprite.shots += 1
            self.bang(sprite.shots)
            self.net.once(self.sounds.append, sprite.shots)
            self.spawn(self.bullet(), position=controls.aim)
            if not self.is_server:
                self.net.send(Fired())

    @net.effect
    def bang(self, number):
        self.bangs.append(number)

    @net.on_server(Fired)
    def on_fired(self, message, peer):
        self.told.append(peer.id)


def delays_of_keys(match, controls, drawn, count=12):
    """Seconds from each key to the first move of a sprite on some screen."""
    found = []
    for _ in range(count):
        start, controls.x = drawn.center_x, 1
        found.append(run_until(match, lambda start=start: drawn.center_x > start + 1))
        controls.x = 0
        match.run(0.72)
    return found


def test_a_key_shows_on_a_rivals_screen_without_waiting_for_a_snapshot():
    match = Match(Rivals, link=net.Link(0.04), snapshot_rate=4)
    mover, watcher = match.clients
    assert max(delays_of_keys(match, mover.controls, watcher.world.players[0])) < 0.09
    assert match.differences() == []


def test_one_lost_packet_does_not_hold_a_key_up():
    match = Match(Rivals, snapshot_rate=2)
    mover, watcher = match.clients
    drawn, mover.controls.x, watcher.link = watcher.world.players[0], 1, net.Link(loss=1)
    match.run(3 / 60)
    assert drawn.center_x == 400
    watcher.link = None
    match.run(2 / 60)
    assert drawn.center_x > 400


def test_a_local_players_and_a_bots_keys_are_passed_on_too():
    match = Match(Rivals, link=net.Link(0.04), snapshot_rate=4)
    couch, watcher = match.clients
    second, bot = couch.add_player(), match.server.world.net.add_bot("Bot")
    match.run(1.5)
    for controls, place in ((bot.controls, 2), (second.controls, 3)):
        assert max(delays_of_keys(match, controls, watcher.world.players[place], 5)) < 0.09


@pytest.mark.parametrize("input_delay", [0, 0.1])
@pytest.mark.parametrize("link", [None, LAG, BAD_WIFI], ids=["perfect", "slow", "lossy"])
def test_a_rivals_shot_shows_once(link, input_delay):
    match = Match(Rivals, link=link, input_delay=input_delay)
    shooter, watcher = match.clients
    most = 0
    for shot in range(1, 21):
        shooter.controls.fire, shooter.controls.aim = True, (shot, 0)
        most = max(trace(match, lambda: len(watcher.world.things), (22 + shot % 3) / 60))
        assert most <= shot
    match.run(1)
    for world in (shooter.world, watcher.world):
        assert world.bangs == world.sounds == list(range(1, 21))
        assert [each.center_x for each in world.things] == list(range(1, 21))
    assert match.server.world.told == [1] * 20
    assert match.differences() == []
    assert len(match.join().world.things) == 20


def test_a_recording_has_each_shot_once(tmp_path):
    with Match(Rivals, clients=1, link=LAG) as match:
        match.join(record=tmp_path / "watcher.netsync")
        for _ in range(5):
            match.clients[0].controls.fire = True
            match.run(0.4)
        match.run(1)
    with net.NetworkManager.play(Rivals, tmp_path / "watcher.netsync") as playing:
        for _ in range(300):
            playing.update(1 / 60)
        assert playing.world.bangs == [1, 2, 3, 4, 5]


def packets_to_watcher(game, monkeypatch):
    """The inputs that a client is handed while another player moves."""
    match, payloads = Match(game, link=LAG), []
    session = match.clients[1]._client.session
    monkeypatch.setattr(session, "take_forwarded", payloads.append)
    wander(match, 3, match.clients[:1])
    return payloads


def test_nothing_is_passed_on_where_nobody_predicts_or_sees_the_player(monkeypatch):
    hidden = type("Game", (Rivals,), {"extras": [net.Interest(rule=lambda sprite, peer: False)]})
    assert packets_to_watcher(Rivals, monkeypatch)
    assert packets_to_watcher(Walk, monkeypatch) == []
    assert packets_to_watcher(hidden, monkeypatch) == []


def test_a_player_who_leaves_in_mid_move_troubles_nobody():
    match = Match(Rivals, clients=3, link=LAG)
    match.clients[0].controls.x = match.clients[0].controls.fire = 1
    match.run(0.1)
    match.clients.pop(0).close()
    match.run(1)
    assert [each.stats.dropped for each in match.clients] == [0, 0]
    assert match.differences() == []


@pytest.mark.parametrize(
    "items", [7, [], [0, 1], [-1], [0, 1, 0, b"short"], [0, "1", 0, b""], [0, 1, 0.5, b""]]
)
def test_a_malformed_input_from_the_server_is_dropped(items):
    match = Match(Rivals, clients=1)
    [session] = match.server._server.sessions.values()
    session.connection.send(FORWARDED, msgpack.packb(items), match.time)
    match.run(0.1)
    assert match.clients[0].stats.dropped == 1
    assert match.clients[0].connected
