import difflib

import pytest

from tests.programs.running import PATIENCE, ROOT, spied, started

FOLDER = ROOT / "docs" / "tutorial"
PLAYERS = "[(*player.position, player.score) for player in view.game.players]"


def test_going_multiplayer_changes_at_most_30_lines():
    before, after = ((FOLDER / f"step{n}.py").read_text().splitlines() for n in (0, 1))
    changes = difflib.SequenceMatcher(None, before, after).get_opcodes()
    assert 0 < sum(max(b - a, d - c) for tag, a, b, c, d in changes if tag != "equal") <= 30


@pytest.mark.parametrize("step", range(7))
def test_each_step_is_played_with_the_keys(display, step):
    flags = ["--lag", "150"] if step else []
    with spied(PLAYERS, FOLDER / f"step{step}.py", *flags, env=display) as game:
        game.until(lambda players: len(players) == (2 if step >= 4 else 1))
        game.focus()
        if step == 6:
            game.xdotool("key", "Tab")

            def shoot_the_bot(players):
                (_, _, score), (x, y, _) = sorted(players, key=lambda player: player[1])
                game.point(x, 600 - y)
                game.xdotool("click", "1")
                return score

            game.until(shoot_the_bot)
        game.xdotool("keydown", "d")
        game.until(lambda players: any(x > 550 for x, _, _ in players))
        if step < 5:
            game.until(lambda players: any(score for _, _, score in players))


def test_step_7_passes_and_names_a_forgotten_attribute(tmp_path):
    with started("step7.py", cwd=FOLDER) as tests:
        assert tests.process.wait(PATIENCE) == 0, tests.output
        assert tests.output == "All three tests passed.\n"
    for name in ("step6.py", "step7.py"):
        (tmp_path / name).write_text((FOLDER / name).read_text().replace('"recharge"', ""))
    with started("step7.py", cwd=tmp_path) as tests:
        assert tests.process.wait(PATIENCE) == 1
        assert "'recharge' of player" in tests.output
