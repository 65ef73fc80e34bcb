"""pyglet's own `Controller` on made-up hardware. `test_pads` runs this where there is a display."""

import arcade
import pytest
from pyglet.event import EventDispatcher
from pyglet.input import base
from pyglet.input.controller import _parse_mapping

import arcade_netsync as net
from arcade_netsync._input.window_input import WindowInput
from arcade_netsync.testing import Match
from tests.core.test_inputs import Logged
from tests.games import Controls

MAPPING = (
    "0,Pad,a:b0,b:b1,leftstick:b2,lefttrigger:b3,leftx:a0,lefty:a1,rightx:a2,righty:a3,"
    "righttrigger:a4,dpup:h0.1,dpright:h0.2,dpdown:h0.4,dpleft:h0.8"
)
# As in USB's standard for pads: up is the low end of an axis, and the first of a hat's eight ways.
UP, DOWN = -100, 100
HAT_UP, HAT_UP_RIGHT, HAT_CENTRE = 0, 1, 8


class Device(base.Device):
    """A pad that reports only while it is open."""

    def __init__(self):
        super().__init__(None, "Pad")
        self.controls = {name: base.Button(name) for name in ("a", "b", "click", "switch")}
        for name in ("leftx", "lefty", "rightx", "righty"):
            self.controls[name] = base.AbsoluteAxis(name, -100, 100)
        self.controls["trigger"] = base.AbsoluteAxis("trigger", 0, 100)
        self.controls["hat"] = base.AbsoluteAxis("hat", 0, 7)

    def get_controls(self):
        return list(self.controls.values())

    def move(self, **values):
        for name, value in values.items():
            if self.is_open:
                self.controls[name].value = value


class System(EventDispatcher):
    """Hands pads out as pyglet does on Windows: a new Controller each time, on the same device."""

    def __init__(self):
        self.devices = []

    def get_controllers(self):
        return [base.Controller(device, _parse_mapping(MAPPING)) for device in self.devices]

    def new_manager(self):
        manager = base.ControllerManager()
        known = {each.device: each for each in self.get_controllers()}
        manager.get_controllers = lambda: list(known.values())

        @self.event
        def on_connect(device):
            known[device] = base.Controller(device, _parse_mapping(MAPPING))
            manager.dispatch_event("on_connect", known[device])

        @self.event
        def on_disconnect(device):
            manager.dispatch_event("on_disconnect", known.pop(device))

        return manager

    def plug(self):
        self.devices.append(device := Device())
        self.dispatch_event("on_connect", device)
        return device

    def unplug(self, device):
        self.devices.remove(device)
        device.close()
        self.dispatch_event("on_disconnect", device)


System.register_event_type("on_connect")
System.register_event_type("on_disconnect")


class PadControls(Controls):
    x: float = net.axis("dpleft", "dpright", stick="leftx")
    y: float = net.axis(stick="lefty")
    look: float = net.axis(stick="righty")
    throttle: float = net.axis(stick="righttrigger")
    fire: bool = net.pressed("a", "righttrigger", "leftstick")
    run: bool = net.held("b", "dpup", "lefttrigger", "leftthumb")


class Padded(Logged):
    controls = PadControls


@pytest.fixture(scope="module")
def window():
    return arcade.Window(200, 100)


@pytest.fixture
def system(window, monkeypatch):
    system = System()
    monkeypatch.setattr(arcade, "ControllerManager", system.new_manager)
    monkeypatch.setattr(arcade, "get_controllers", system.get_controllers)
    return system


@pytest.fixture
def match(system):
    with Match(Padded, clients=1) as match:
        yield match


def start_reading(match):
    match.clients[0].read_input = True
    match.run(0.1)


@pytest.fixture
def pad(system, match):
    pad = system.plug()
    start_reading(match)
    return pad


def seen(match):
    """The controls that the server has, once the last change has arrived."""
    match.run(0.3)
    return match.server.world.log[-1]


def presses(match):
    match.run(0.3)
    return sum(controls.fire for controls in match.server.world.log)


def test_up_is_up_on_both_sticks(match, pad):
    pad.move(leftx=-50, lefty=UP, righty=DOWN)
    controls = seen(match)
    assert (controls.x, controls.y, controls.look) == (-0.5, 1, -1)


def test_a_stick_that_rests_off_centre_reads_zero(match, pad):
    pad.move(leftx=12, lefty=UP)
    controls = seen(match)
    assert (controls.x, controls.y) == (0, 1)


def test_the_d_pad_is_four_buttons(match, pad):
    for hat, expected in [(HAT_UP, (True, 0)), (HAT_UP_RIGHT, (True, 1)), (HAT_CENTRE, (False, 0))]:
        pad.move(hat=hat)
        controls = seen(match)
        assert (controls.run, controls.x) == expected


def test_a_trigger_is_an_axis_and_a_button_that_does_not_chatter(match, pad):
    for depth in (10, 31, 28, 32, 27, 80):
        pad.move(trigger=depth)
        match.run(0.05)
    assert (presses(match), seen(match).throttle) == (1, 0.8)
    pad.move(trigger=0)
    pad.move(trigger=100, switch=True)
    assert (presses(match), seen(match).run) == (2, True)


def test_a_click_of_the_stick_has_both_its_names(match, pad):
    pad.move(click=True)
    assert (presses(match), seen(match).run) == (1, True)


def test_pads_come_and_go_during_play(system, match):
    start_reading(match)
    for _ in range(2):
        pad = system.plug()
        pad.move(leftx=100, b=True)
        assert (seen(match).x, seen(match).run) == (1, True)
        system.unplug(pad)
        assert (seen(match).x, seen(match).run) == (0, False)


def test_a_button_is_held_while_any_pad_holds_it(system, match, pad):
    other = system.plug()
    pad.move(b=True)
    other.move(b=True)
    other.move(b=False)
    assert seen(match).run


@pytest.mark.parametrize("given", [0, 1])
def test_two_players_each_steer_with_their_own_pad(system, match, given):
    pads = [system.plug(), system.plug()]
    theirs, ours = pads[given], pads[1 - given]
    start_reading(match)
    guest = match.clients[0].add_player(pad=given)
    match.run(0.3)
    first, second = match.server.world.players
    theirs.move(leftx=-100)
    ours.move(lefty=UP)
    match.run(0.5)
    assert (first.center_x, second.center_y) == (400, 300)
    assert first.center_y > 400 and second.center_x < 300
    for pad, expected in (theirs, [(-1, 0)]), (ours, [(0, 1)]):
        match.server.world.log.clear()
        pad.move(a=True)
        match.run(0.3)
        assert [(each.x, each.y) for each in match.server.world.log if each.fire] == expected
    guest.leave()
    match.run(0.3)
    assert seen(match).x == -1


def test_a_pad_that_cannot_be_opened_is_passed_over(system, match):
    def refuse(*_):
        raise PermissionError

    system.plug().open = refuse
    pad = system.plug()
    start_reading(match)
    pad.move(leftx=100)
    assert seen(match).x == 1


@pytest.mark.parametrize("game_first", [True, False])
def test_the_game_can_use_the_same_pad(system, match, game_first):
    pad, heard = system.plug(), []
    if not game_first:
        start_reading(match)
    [own] = arcade.get_controllers()
    own.open()
    own.push_handlers(on_button_press=lambda _, button: heard.append(button) or True)
    start_reading(match)
    pad.move(a=True)
    assert (heard, presses(match)) == (["a"], 1)
    match.close()
    pad.move(b=True)
    assert heard == ["a", "b"]


@pytest.mark.parametrize("game_first", [True, False])
def test_the_game_can_have_a_manager_of_its_own(system, match, game_first):
    heard = []

    def on_connect(controller):
        controller.open()
        controller.push_handlers(on_button_press=lambda _, button: heard.append(button))

    if not game_first:
        start_reading(match)
    arcade.ControllerManager().push_handlers(on_connect)
    start_reading(match)
    system.plug().move(a=True)
    assert (heard, presses(match)) == (["a"], 1)


def test_a_pad_that_the_game_closes_is_still_read(match, pad):
    arcade.get_controllers()[0].close()
    match.step()
    pad.move(a=True)
    assert presses(match) == 1


def test_closing_lets_go_of_the_pad(system, match, pad):
    match.close()
    assert not pad.is_open
    assert not system.plug().is_open


def test_each_pad_keeps_its_number_and_a_freed_one_is_used_again(window, system):
    def start_players():
        players = [PadControls() for _ in range(3)]
        inputs = [
            WindowInput(window, controls, lambda: None, lambda: None, number.__eq__)
            for number, controls in enumerate(players)
        ]
        return players, inputs

    def read_and_close(players, inputs):
        for each in inputs:
            each.poll()
        tilts = [round(controls.x, 2) for controls in players]
        for each in inputs:
            each.close()
        return tilts

    playing = start_players()
    first, second = system.plug(), system.plug()
    system.unplug(first)
    third = system.plug()
    second.move(leftx=20)
    third.move(leftx=30)
    assert read_and_close(*playing) == [0.3, 0.2, 0]
    playing = start_players()
    second.move(leftx=-20)
    third.move(leftx=-30)
    assert read_and_close(*playing) == [-0.3, -0.2, 0]
