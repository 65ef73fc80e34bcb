"""Faults that the random games have found, each shrunk to a few actions."""

from tests.robustness.chaos import Game


def test_a_sprite_that_is_listed_again_before_its_leaving_is_drawn_takes_its_new_place():
    game = Game(11, "lists", interpolation_delay=0.2)
    game.do("spawn_player", name="s0", owner="B")
    game.do("wait", frames=(4, 4, 4, 4))
    game.do("spawn_player", name="s2", owner="A")
    game.do("shelve", sprite="s0")
    game.do("wait", frames=(2, 3, 3))
    game.do("shelve", sprite="s0", place=99)
    assert game.finish() == []
