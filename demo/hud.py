"""What is drawn over the arena: health, the clock, the feed, chat and the scoreboard."""

import arcade

from . import lesson
from .rules import KILLS_TO_WIN, Shooter
from .scene import Scene
from .style import BAD, DIM, GOLD, GOOD, INK, NIGHT, PANEL, Writer
from .things import FULL_GRENADES, FULL_HEALTH

HEIGHT = 40
# Lines in the feed, in the chat and on the scoreboard.
FEED, CHAT, BOARD = 5, 6, 12


def draw_top_bar(writer: Writer, world: Shooter, width: float, height: float) -> None:
    y, tank, ranking = height - HEIGHT / 2, world.tank_of(world.net.me), world.ranking()
    arcade.draw_lbwh_rectangle_filled(0, height - HEIGHT, width, HEIGHT, NIGHT)
    if tank is not None:
        share = tank.health / FULL_HEALTH
        arcade.draw_lbwh_rectangle_filled(14, y - 8, 150, 16, (60, 66, 80))
        arcade.draw_lbwh_rectangle_filled(14, y - 8, 150 * share, 16, GOOD if share > 0.4 else BAD)
        writer.write(str(tank.health), 174, y, size=14, title=True)
        for n in range(FULL_GRENADES):
            color = GOLD if n < tank.grenades else (60, 66, 80)
            arcade.draw_circle_filled(242 + 22 * n, y, 8, color)
    minutes, seconds = divmod(max(world.seconds_left, 0), 60)
    writer.write(f"{minutes}:{seconds:02}", width / 2, y, size=18, anchor="center", title=True)
    if ranking:
        leader, most, _ = ranking[0]
        own = "".join(f"You {kills}     " for peer, kills, _ in ranking if peer is world.net.me)
        lead = f"{leader.name[:16]} leads with {most} of" if most else "First to"
        writer.write(f"{own}{lead} {KILLS_TO_WIN}", width - 14, y, size=13, anchor="right")


def draw_notices(writer: Writer, scene: Scene, draft: str | None, w: float, h: float) -> None:
    feed = [notice.text for notice in scene.notices if not notice.spoken]
    for n, text in enumerate(feed[-FEED:]):
        writer.write(text, w - 16, h - HEIGHT - 20 - 26 * n, anchor="right", backed=True)
    said = [notice.text for notice in scene.notices if notice.spoken]
    for n, text in enumerate(reversed(said[-CHAT:])):
        writer.write(text, 16, lesson.HEIGHT + 50 + 28 * n, size=13, backed=True)
    if draft is not None:
        writer.write(f"Say: {draft}_", 16, lesson.HEIGHT + 20, GOLD, 13, backed=True)


def draw_scoreboard(writer: Writer, world: Shooter, x: float, y: float) -> None:
    rows = world.ranking()[:BOARD]
    top = y + 50 + 14 * len(rows)
    arcade.draw_lrbt_rectangle_filled(x - 260, x + 260, 2 * y - top - 10, top, PANEL)
    heading = f"{world.winner[:16]} wins" if world.winner else "Scores"
    writer.write(heading, x, top - 30, GOLD, 20, "center", title=True)
    lines = [("", "Kills", "Deaths", DIM)] + [
        (peer.name[:24], str(kills), str(deaths), GOLD if peer is world.net.me else INK)
        for peer, kills, deaths in rows
    ]
    for n, (name, kills_text, deaths_text, color) in enumerate(lines):
        line = top - 68 - 28 * n
        writer.write(name, x - 230, line, color, 14)
        writer.write(kills_text, x + 140, line, color, 14, "right")
        writer.write(deaths_text, x + 230, line, color, 14, "right")
