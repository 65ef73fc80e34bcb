"""Step 7: tests of the shooter in step6.py, which must be in the same folder."""

from step6 import Game

import arcade_netsync as net

BAD_WIFI = net.Link(rtt=0.15, jitter=0.02, loss=0.05)


def test_moving_feels_local() -> None:
    match = net.testing.Match(Game, clients=1, link=BAD_WIFI)
    client = match.clients[0]
    start = client.world.net.player.center_x
    client.controls.x = -1
    match.run(0.05)  # Far less than a round trip.
    assert client.world.net.player.center_x < start


def score_after_ten_shots(rewind: bool) -> int:
    match = net.testing.Match(Game, clients=1, link=BAD_WIFI)
    client = match.clients[0]
    client.features.lag_compensation = rewind
    bot = client.world.net.owned_by(client.world.net.peers[0])[0]
    for _ in range(10):
        match.run(0.3)
        client.controls.aim = bot.position  # Where the bot is drawn.
        client.controls.fire = True
    match.run(1)
    return int(client.world.net.player.score)


def test_what_you_see_is_what_you_hit() -> None:
    assert score_after_ten_shots(rewind=True) == 10
    assert score_after_ten_shots(rewind=False) < 10


def test_nothing_is_missing_from_state() -> None:
    match = net.testing.Match(Game, clients=1, link=BAD_WIFI, check_determinism=True)
    client = match.clients[0]
    client.controls.x, client.controls.dash = -1, True
    match.run(2)
    assert client.stats.corrections == 0


if __name__ == "__main__":
    test_moving_feels_local()
    test_what_you_see_is_what_you_hit()
    test_nothing_is_missing_from_state()
    print("All three tests passed.")
