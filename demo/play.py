"""The View in which the shooter is played."""

import arcade
from arcade import key

import arcade_netsync as net

from . import hud, lesson, maps
from .rules import Shooter
from .scene import Scene
from .style import GOLD, INK, NIGHT, Writer
from .things import MAX_CHAT, Chat

SIZE = maps.WIDTH, maps.HEIGHT + hud.HEIGHT + lesson.HEIGHT
VOLUME = 0.5
HINT = "[O] overlay   [Tab] scores   [Enter] chat   [M] mute   [Esc] menu"
HOW_TO_PLAY = (
    "WASD drives, the left button fires, the right button throws a grenade. "
    "Shoot the drone for repairs."
)
# Seconds for which that is shown.
INTRODUCTION = 8


class PlayView(arcade.View):
    def __init__(self, manager: net.NetworkManager[Shooter]) -> None:
        super().__init__(background_color=NIGHT)
        self.manager = manager
        self.scene, self.writer = Scene(manager.world, VOLUME), Writer()
        # The library finds the mouse's place in the world through the View's `camera`.
        self.camera = arcade.Camera2D(position=(maps.WIDTH / 2, maps.HEIGHT / 2))
        self.overlay = self.scoreboard = False
        self.draft: str | None = None

    def on_show_view(self) -> None:
        self.draft, self.scoreboard = None, False

    def on_update(self, delta_time: float) -> None:
        # This also runs behind the menu.
        self.manager.read_input = self.draft is None and self.window.current_view is self
        self.manager.update(delta_time)
        self.scene.update(delta_time)

    def draw_arena(self) -> None:
        width, height = self.window.size
        self.camera.match_window()
        self.camera.zoom = min(width / SIZE[0], height / SIZE[1])
        with self.camera.activate():
            self.scene.draw()

    def on_draw(self) -> None:
        manager, writer, (width, height) = self.manager, self.writer, self.window.size
        self.clear()
        self.draw_arena()
        hud.draw_top_bar(writer, manager.world, width, height)
        hud.draw_notices(writer, self.scene, self.draft, width, height)
        lesson.draw(writer, manager, width, HINT)
        if self.scoreboard or manager.world.winner:
            hud.draw_scoreboard(writer, manager.world, width / 2, height / 2)
        elif banner := self.banner():
            writer.write(banner, width / 2, height / 2, GOLD, 22, "center", title=True, backed=True)
        if self.scene.time < INTRODUCTION and manager.playback is None:
            writer.write(HOW_TO_PLAY, width / 2, lesson.HEIGHT + 24, INK, 13, "center", backed=True)
        writer.end_frame()
        if self.overlay:
            net.draw_overlay(manager, position=(10, height - hud.HEIGHT - 10))

    def banner(self) -> str:
        manager = self.manager
        if manager.playback is not None:
            return "Paused" if manager.playback.paused else ""
        if not manager.connected:
            return f"{manager.status}..."
        return "" if manager.world.tank_of(manager.world.net.me) else "Respawning"

    def on_key_press(self, symbol: int, modifiers: int) -> bool | None:
        if symbol in (key.ENTER, key.NUM_ENTER) and self.manager.playback is None:
            if self.draft and self.manager.error is None:
                self.manager.world.net.send(Chat(self.draft))
            self.draft = "" if self.draft is None else None
        elif self.draft is not None:
            if symbol == key.ESCAPE:
                self.draft = None
                return True  # Or the menu would open.
        elif symbol == key.TAB:
            self.scoreboard = True
        elif symbol == key.O:
            self.overlay = not self.overlay
        elif symbol == key.M:
            self.scene.volume = VOLUME - self.scene.volume
        else:
            lesson.press(symbol, [self.manager])
        return None

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        if symbol == key.TAB:
            self.scoreboard = False

    def on_text(self, text: str) -> None:
        if self.draft is not None and text.isprintable():
            self.draft = (self.draft + text)[:MAX_CHAT]

    def on_text_motion(self, motion: int) -> None:
        if self.draft and motion == key.MOTION_BACKSPACE:
            self.draft = self.draft[:-1]
