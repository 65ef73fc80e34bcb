"""A browser's keys and mouse, as a window's events."""

from types import SimpleNamespace

import pytest
from arcade import MOUSE_BUTTON_LEFT as LEFT
from arcade import MOUSE_BUTTON_RIGHT as RIGHT
from arcade import key

from arcade_netsync._browser.events import PageEvents, symbol_for

SHIFT, CONTROL = 1, 2


@pytest.fixture
def page():
    seen = []
    window = SimpleNamespace(width=800, height=600, dispatch_event=lambda *each: seen.append(each))
    return PageEvents(window), seen


@pytest.mark.parametrize(
    ("code", "text", "symbol"),
    [
        ("KeyW", "W", key.W),
        ("KeyQ", "a", key.A),  # A French keyboard.
        ("KeyW", "ц", key.W),  # A Russian one.
        ("Digit1", "!", key.KEY_1),
        ("Numpad4", "4", key.NUM_4),
        ("NumpadEnter", "Enter", key.NUM_ENTER),
        ("ArrowLeft", "ArrowLeft", key.LEFT),
        ("ShiftRight", "Shift", key.RSHIFT),
        ("Space", " ", key.SPACE),
        ("BracketLeft", "[", key.BRACKETLEFT),
        ("F3", "F3", key.F3),
        ("", "Unidentified", 0),
    ],
)
def test_keys_have_a_desktops_symbols(code, text, symbol):
    assert symbol_for(code, text) == symbol


def test_a_held_key_repeats_its_text_and_is_released_with_the_focus(page):
    events, seen = page
    events.key_down("KeyW", "w", 0)
    events.key_down("KeyW", "W", SHIFT)
    events.key_down("KeyW", "w", CONTROL)
    events.focus(False)
    events.key_up("KeyW", 0)
    assert seen == [
        *(("on_key_press", key.W, 0), ("on_text", "w"), ("on_text", "W")),
        *(("on_key_release", key.W, 0), ("on_deactivate",)),
    ]


def test_the_mouse_is_in_the_windows_pixels_from_the_bottom(page):
    events, seen = page
    for across, buttons in ((0.25, 0), (0.25, 1), (0.5, 1), (0.5, 2)):
        events.pointer(across, 0.1, buttons, 0)
    assert seen == [
        ("on_mouse_motion", 200, 540, 0, 0),
        ("on_mouse_press", 200, 540, LEFT, 0),
        ("on_mouse_drag", 400, 540, 200, 0, LEFT, 0),
        ("on_mouse_release", 400, 540, LEFT, 0),
        ("on_mouse_press", 400, 540, RIGHT, 0),
    ]
