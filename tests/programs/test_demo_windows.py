import pytest

from tests.programs.running import spied, started

DEMO = "-m", "arcade_netsync_demo"
MATCH = """{
    "tanks": {net.owner(t).name: t.position for t in view.manager.world.tanks if net.owner(t)},
    "kills": {peer.name: kills for peer, kills, _ in view.manager.world.ranking()},
    "said": [notice.text for notice in view.scene.notices if notice.spoken],
}"""
# Small windows keep a software renderer fast. The arena is then drawn at this scale.
SIZE, SCALE = (810, 560), 810 / 1296


def test_a_player_moves_scores_and_chats_in_one_window_and_is_seen_in_another(display):
    with started(*DEMO, "--server", "127.0.0.1:0", "--bots", "0") as server:
        join = *DEMO, "--join", server.address, "--lag", "150", "--name"
        with spied(MATCH, *join, "Ada", env=display) as ada:
            ada.until(lambda state: state["tanks"])
            ada.xdotool("windowsize", "--sync", ada.window, *SIZE)
            with spied(MATCH, *join, "Bob", env=display) as bob:
                bob.until(lambda state: len(state["tanks"]) == 2)
                bob.xdotool("windowsize", "--sync", bob.window, *SIZE)
                bob.xdotool("windowmove", bob.window, SIZE[0], 0)
                ada.focus()
                # They start in opposite corners, and a lane runs along the top.
                ada.xdotool("keydown", "w")
                bob.until(lambda state: state["tanks"]["Ada"][1] > 645)
                ada.xdotool("keyup", "w")
                x, y = ada.state["tanks"]["Bob"]
                ada.point(x * SCALE, SIZE[1] / 2 - (y - 360) * SCALE)
                ada.xdotool("mousedown", "1")
                bob.until(lambda state: state["kills"] == {"Ada": 1, "Bob": 0})
                ada.xdotool("mouseup", "1", "key", "Return", "type", "gg <b>{}</b>")
                ada.xdotool("key", "Return")
                bob.until(lambda state: state["said"] == ["Ada: gg <b>{}</b>"])


MENU = """{
    "view": type(view).__name__,
    "message": hasattr(view, "message") and view.message.text,
    "places": {
        getattr(w, "text", ""): (w.center_x, view.window.height - w.center_y)
        for w in (view.ui.walk_widgets() if hasattr(view, "ui") else ())
    },
    "address": hasattr(view, "address") and (view.address.center_x, view.address.center_y),
    "peers": hasattr(view, "manager") and [peer.name for peer in view.manager.world.net.peers],
    "lesson": hasattr(view, "manager") and (repr(view.manager.features), repr(view.manager.link)),
}"""


def test_the_menu_explains_errors_and_starts_each_kind_of_match(display):
    def click(text):
        game.point(*game.until(lambda state: state["places"].get(text)))
        game.xdotool("click", "1")

    with spied(MENU, *DEMO, "--bots", "2", env=display) as game:
        game.until(lambda state: state["peers"] == ["Bot 1", "Bot 2", "Player 3"])
        game.focus()
        game.xdotool("key", "o", "1", "5", "5")
        game.until(lambda state: "prediction=False" in state["lesson"][0])
        game.until(lambda state: "rtt=0.15" in state["lesson"][1])
        game.xdotool("key", "Escape")
        click("Join")
        game.until(lambda state: "needs the server's address" in state["message"])
        click("Split view")
        game.until(lambda state: state["view"] == "SplitView")
        game.xdotool("key", "o", "3", "Escape")
        x, y = game.until(lambda state: state["address"])
        game.point(x, 790 - y)
        game.xdotool("click", "1", "type", "127.0.0.1:0")
        click("Host")
        game.until(lambda state: state["peers"] == ["Bot 1", "Bot 2", "Player 3"])


@pytest.mark.parametrize("name", ["maze", "platformer", "football", "hockey"])
def test_each_small_game_is_played_with_the_keys(display, name):
    place = "(own := view.manager.world.net.player) and own.position"
    with spied(place, "-m", f"arcade_netsync_demo.{name}", "--lag", "150", env=display) as game:
        x, y = game.until(lambda position: position)
        game.focus()
        game.xdotool("keydown", "Right", "keydown", "Up", "key", "space")
        game.until(lambda position: position[0] > x + 5 or position[1] > y + 5)


def test_the_menu_leads_to_air_hockey(display):
    with spied(MENU, *DEMO, env=display) as game:
        game.until(lambda state: state["peers"])
        game.focus()
        game.xdotool("key", "Escape")
        game.point(*game.until(lambda state: state["places"].get("Air hockey")))
        game.xdotool("click", "1")
        game.until(lambda state: state["peers"] == ["Player 1", "Bot"])
        assert game.state["view"] == "HockeyView"
