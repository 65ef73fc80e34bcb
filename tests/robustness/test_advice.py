"""A mistake that Python lets pass gets advice, and a program that works gets none."""

import random

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import Controls, Walk
from tests.programs.running import PATIENCE, started


def test_a_prefab_that_is_called_and_not_spawned_is_warned_of_once(caplog):
    class Forgetful(Walk):
        def on_tick(self, dt):
            self.thing()

    Match(Forgetful, clients=0).run(0.2)
    [warning] = caplog.messages
    line = Forgetful.on_tick.__code__.co_firstlineno + 1
    assert f"test_advice.py, line {line}" in warning
    assert "self.spawn(self.thing(...))" in warning


def test_a_recipe_may_be_kept_or_passed_over(caplog):
    world = Match(Walk, clients=0).server.world
    kept = [world.thing(), world.thing()]
    kept.extend(map(Walk.thing, [world]))
    kept.pop()
    world.spawn(random.choice(kept))
    kept.clear()
    for _ in range(100):  # Python rewrites code that runs often.
        world.spawn(world.thing())
    assert caplog.messages == []


@pytest.mark.parametrize(
    ("name", "advice"), [("width", "constant"), ("height", "constant"), ("window", "View")]
)
def test_a_world_has_no_window_and_says_what_to_write(name, advice):
    world = Match(Walk, clients=0).server.world
    with pytest.raises(AttributeError, match=f"'Walk' object has no attribute '{name}'.*{advice}"):
        getattr(world, name)
    assert name not in dir(world)
    setattr(world, name, 5)
    assert getattr(world, name) == 5


def test_a_worlds_other_attributes_fail_as_in_any_class():
    class Lenient:
        def __getattr__(self, name):
            return 7

    class Game(Walk):
        @property
        def width(self):
            return self.playres

    with pytest.raises(AttributeError, match=r"^'Game' object has no attribute 'playres'$"):
        _ = Game().width
    assert type("Mixed", (Walk, Lenient), {})().width == 7


@pytest.mark.parametrize(
    ("control", "words"),
    [
        (net.pressed("rightsholder"), ["button 'rightsholder'", "Did you mean 'rightshoulder'?"]),
        (net.held("A"), ["button 'A'", "Did you mean 'a'?"]),
        (net.axis("dpad_left", "dpright"), ["Did you mean 'dpleft'?"]),
        (net.axis(stick="left_x"), ["stick 'left_x'", "Did you mean 'leftx'?"]),
        (net.choice("a", "space"), ["button 'space'", "arcade.key"]),
    ],
)
def test_a_name_that_no_pad_has_is_warned_of_once(caplog, control, words):
    controls = type("Typo", (Controls,), {"act": control})
    Match(type("Game", (Walk,), {"controls": controls}))
    [warning] = caplog.messages
    assert [each for each in ("Typo.act", *words) if each not in warning] == []


def test_an_added_players_pad_names_are_checked_too(caplog):
    class Sound(Controls):
        x: float = net.axis((arcade.key.A, "dpleft"), "leftthumb", stick="dpadx")
        y: float = net.axis("lefttrigger", "leftstick", stick="righttrigger")

    class Typo(Controls):
        fire: bool = net.pressed("strat")

    client = Match(Walk, clients=1).clients[0]
    client.add_player(keys=Sound)
    client.add_player(keys=Typo)
    [warning] = caplog.messages
    assert "Did you mean 'start'?" in warning


PROGRAM = """
import arcade
import arcade_netsync as net
from dataclasses import dataclass

@dataclass
class Text:
    pass

class Game(net.World):
    def on_update(self, delta_time): pass
    def on_draw(self): pass
    def on_key_press(self, symbol, modifiers): pass
    def on_mouse_press(self, x, y, button, modifiers): pass
    def on_goal(self): pass

    @net.on_server(Text)
    def on_text(self, message, peer): pass

class GameView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_update(self, delta_time):
        self.manager.update(delta_time)
        if self.manager.connected:
            self.window.close()

    def on_mouse_press(self, *details):
        {forwarding}

net.run(Game, GameView)
"""


@pytest.mark.parametrize(
    ("forwarding", "unheard"),
    [
        (
            "self.manager.world.on_mouse_press(*details)",
            {"on_draw": "View", "on_key_press": "net.Input", "on_update": "on_tick"},
        ),
        ("self.window.push_handlers(self.manager.world)", {}),
        ("import the_next_view", {}),
    ],
)
def test_a_views_method_on_a_world_is_warned_of_if_nothing_can_call_it(
    display, tmp_path, forwarding, unheard
):
    (tmp_path / "game.py").write_text(PROGRAM.format(forwarding=forwarding))
    with started(tmp_path / "game.py", env=display) as game:
        assert game.process.wait(PATIENCE) == 0, game.output
        warnings = [line for line in game.output.splitlines() if "never called" in line]
    assert len(warnings) == len(unheard)
    for warning, (name, advice) in zip(warnings, unheard.items(), strict=True):
        assert f"Game.{name} " in warning and advice in warning
