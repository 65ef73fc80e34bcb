"""The tutorial's shooting range does what its page says that you should see."""

import arcade

import arcade_netsync as net
from docs.tutorial.bullets import BULLET_SPEED, HEIGHT, Game
from tests.programs.running import ROOT, spied

PROGRAM = ROOT / "docs" / "tutorial" / "bullets.py"
SHOTS = 12


def score_and_shots_on_target(rewind):
    """Each shot leads the bot by as much as it is seen to move."""
    match = net.testing.Match(Game, clients=1, link=net.Link(rtt=0.2))
    client = match.clients[0]
    client.features.lag_compensation = rewind
    bot, player = client.world.players
    on_target = 0
    for _ in range(SHOTS):
        before = bot.center_x
        match.step()
        frames = 60 * arcade.get_distance_between_sprites(bot, player) / BULLET_SPEED
        client.controls.aim = bot.center_x + (bot.center_x - before) * frames, bot.center_y
        client.controls.fire = True
        match.run(2 / 60)
        (bullet,) = client.world.bullets  # Long before the server knows of it.
        match.run(1)
        assert not client.world.bullets
        on_target += abs(bullet.center_y - bot.center_y) < bot.height
    return player.score, on_target


def test_bullets_that_hit_on_screen_score():
    assert score_and_shots_on_target(rewind=True) == (SHOTS, SHOTS)


def test_without_the_rewind_most_of_them_do_not():
    score, _ = score_and_shots_on_target(rewind=False)
    assert score < SHOTS / 2


def test_it_is_played_with_the_mouse(display):
    players = "[(*player.position, player.score) for player in view.game.players]"
    with spied(players, PROGRAM, "--lag", "200", env=display) as game:
        game.until(lambda players: len(players) == 2)
        game.focus()

        def shoot_at_the_bot(players):
            (x, y, _), (_, _, score) = players
            game.point(x, HEIGHT - y)
            game.xdotool("click", "1")
            return score

        game.until(shoot_at_the_bot)
