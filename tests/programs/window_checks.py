"""Events dispatched to a real window. `test_window_input` runs this where there is a display."""

from types import SimpleNamespace

import arcade
import pyglet
import pytest
from arcade import key

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.core.test_inputs import Logged
from tests.core.test_rewind import down_through, gallery
from tests.games import LAG, Controls, Walk, run_until


class Greedy(arcade.View):
    def on_key_press(self, symbol, modifiers):
        return True


@pytest.fixture(scope="module")
def window():
    window = arcade.Window(400, 300)
    window._enable_event_queue = False  # As inside arcade.run().
    return window


@pytest.fixture
def match(window):
    window.show_view(Greedy())
    with Match(Logged, clients=1) as match:
        match.clients[0].read_input = True
        match.run(0.2)
        yield match


def seen(match, name):
    match.server.world.log.clear()
    match.run(0.3)
    return [getattr(controls, name) for controls in match.server.world.log]


def test_keys_work_across_view_changes(window, match):
    window.dispatch_event("on_key_press", key.RIGHT, 0)
    window.show_view(Greedy())
    window.dispatch_event("on_key_press", key.DOWN, 0)
    assert (seen(match, "x")[-1], seen(match, "y")[-1]) == (1, -1)
    window.dispatch_event("on_key_release", key.RIGHT, 0)
    assert seen(match, "x")[-1] == 0


@pytest.mark.parametrize("frame", [0.001, 0.1])
@pytest.mark.parametrize(("symbol", "name"), [(key.SPACE, "fire"), (key.LSHIFT, "run")])
def test_a_tap_shorter_than_a_frame_counts(window, match, frame, symbol, name):
    match.server.world.log.clear()
    window.dispatch_event("on_key_press", symbol, 0)
    window.dispatch_event("on_key_release", symbol, 0)
    for _ in range(round(0.5 / frame)):
        match.step(frame)
    ticks = sum(getattr(controls, name) for controls in match.server.world.log)
    assert ticks == 1 if name == "fire" else 1 <= ticks <= 7


def test_losing_focus_releases_the_keys(window, match):
    window.dispatch_event("on_key_press", key.LEFT, 0)
    assert seen(match, "x")[-1] == -1
    window.dispatch_event("on_deactivate")
    assert seen(match, "x")[-1] == 0


def test_the_pointer_looks_through_the_camera(window, match):
    window.dispatch_event("on_mouse_motion", 300, 150, 0, 0)
    assert seen(match, "aim")[-1] == (300, 150)
    window.current_view.camera = camera = arcade.Camera2D(position=(1000, -500), zoom=2)
    assert seen(match, "aim")[-1] == (1050, -500)
    camera.position = 0, 0
    assert seen(match, "aim")[-1] == (50, 0)


def test_a_pointer_starts_in_the_middle_of_the_view(window, match):
    assert seen(match, "aim")[-1] == (200, 150)
    window.current_view.camera = arcade.Camera2D(position=(1000, -500))
    assert seen(match, "aim")[-1] == (1000, -500)


def test_a_pointer_starts_where_the_mouse_has_entered(window, match):
    window.dispatch_event("on_mouse_enter", 30, 40)
    assert seen(match, "aim")[-1] == (30, 40)


def test_a_pointer_starts_where_the_mouse_was_before_the_match(window, monkeypatch):
    monkeypatch.setattr(window, "_mouse_x", 70)
    monkeypatch.setattr(window, "_mouse_y", 80)
    window.show_view(Greedy())
    with Match(Logged, clients=1) as match:
        match.clients[0].read_input = True
        assert seen(match, "aim")[-1] == (70, 80)


def test_a_pointer_that_the_game_assigns_stays_until_the_mouse_moves(window, match):
    match.clients[0].controls.aim = 5, 6
    window.current_view.camera = arcade.Camera2D(position=(1000, -500))
    assert seen(match, "aim")[-1] == (5, 6)
    window.dispatch_event("on_mouse_motion", 200, 150, 0, 0)
    assert seen(match, "aim")[-1] == (1000, -500)


def test_a_client_that_reads_no_input_has_its_pointer_at_the_origin(window):
    with Match(Logged, clients=1) as match:
        match.clients[0].read_input = True  # As `join` leaves it.
        match.clients[0].read_input = False
        assert set(seen(match, "aim")) == {(0, 0)}


def test_a_press_before_the_first_update_counts(window):
    with Match(Logged, clients=1) as match:
        match.clients[0].read_input = True
        window.dispatch_event("on_key_press", key.SPACE, 0)
        assert sum(seen(match, "fire")) == 1


def test_a_key_that_goes_down_before_the_connection_exists_is_held(window):
    with Match(Logged, clients=0) as match:
        client = match.join(wait=False)
        client.read_input = True
        window.dispatch_event("on_key_press", key.RIGHT, 0)
        run_until(match, lambda: client.connected)
        assert seen(match, "x")[-1] == 1


@pytest.mark.parametrize("link", [None, LAG])
def test_a_press_in_the_first_connected_frame_counts(window, link):
    with Match(Logged, clients=0, link=link) as match:
        client = match.join(wait=False)
        client.read_input = True
        run_until(match, lambda: client.connected)
        window.dispatch_event("on_key_press", key.SPACE, 0)
        assert sum(seen(match, "fire")) == 1


def test_a_pad_steers_and_presses(window, monkeypatch):
    class Pad(pyglet.event.EventDispatcher):
        device, leftx = SimpleNamespace(is_open=True), 0.1

    class Padded(Logged):
        class controls(Controls):
            x: float = net.axis(stick="leftx")
            fire: bool = net.pressed("a")

    Pad.register_event_type("on_button_press")
    monkeypatch.setattr(arcade, "get_controllers", lambda: [pad])
    with Match(Padded, clients=1) as match:
        pad, match.clients[0].read_input = Pad(), True
        assert set(seen(match, "x")) == {0}
        pad.leftx = -0.5
        pad.dispatch_event("on_button_press", pad, "a")
        assert sum(seen(match, "fire")) == 1
        assert set(seen(match, "x")) == {-0.5}


def test_closing_leaves_no_handler_behind(window, match):
    assert "dispatch_event" in vars(window)
    match.close()
    assert "dispatch_event" not in vars(window)


def test_the_overlay_draws_both_hit_boxes(window):

    match, _, _ = gallery(velocity=(0, 0))
    client = match.clients[0]
    client.camera = arcade.Camera2D(position=(-150, 1000))
    client.world.question = match.server.world.question = down_through(0)
    for frame in range(30):
        client.controls.fire = frame == 5
        match.step()
        window.clear()
        net.draw_overlay(client)
    colours = {colour[:3] for _, colour in arcade.get_image(330, 130, 40, 40).getcolors()}
    assert colours >= {(0, 220, 80), (255, 40, 170)}


class Hotbar(Controls):
    slot: int = net.choice(key.KEY_1, key.KEY_2, key.KEY_3)
    zoom: int = net.wheel()


def test_a_choice_stays_and_a_wheel_adds_up(window):
    with Match(type("Game", (Logged,), {"controls": Hotbar}), clients=1) as match:
        match.clients[0].read_input = True
        match.run(0.2)
        for event in ("on_key_press", "on_key_release"):
            window.dispatch_event(event, key.KEY_3, 0)
        for clicks in (1, 0.5, 0.5, 0.25):
            window.dispatch_event("on_mouse_scroll", 0, 0, 0, clicks)
        assert sum(seen(match, "zoom")) == 2
        assert set(seen(match, "slot")) == {2}
        window.dispatch_event("on_mouse_scroll", 0, 0, 0, -500)
        assert sum(seen(match, "zoom")) == -127


@pytest.mark.parametrize("wait", [0, 0.3])
def test_two_players_on_one_keyboard_have_their_own_keys(window, wait):
    class LeftHand(Controls):
        x: float = net.axis(key.A, key.D)

    with Match(Walk, clients=1) as match:
        match.clients[0].read_input = True
        match.clients[0].add_player(keys=LeftHand)
        match.run(wait)
        for symbol in (key.A, key.UP):
            window.dispatch_event("on_key_press", symbol, 0)
        match.run(0.5)
        first, second = match.server.world.players
        assert (first.center_x, second.center_y) == (400, 300)
        assert first.center_y > 350 > second.center_x


@pytest.mark.parametrize(("cap", "said"), [(0.5, False), (0.05, True)])
def test_the_overlay_says_when_a_shot_was_tested_at_the_cap(window, cap, said):
    match, _, _ = gallery(velocity=(0, 0), max_rewind=cap)
    client = match.clients[0]
    client.world.question = match.server.world.question = down_through(0)
    for frame in range(30):
        client.controls.fire = frame == 5
        match.step()
        net.draw_overlay(client)
    assert ("max_rewind" in client._overlay._capped.text) == said
