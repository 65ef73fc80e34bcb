"""Two clients and their server side by side, all looking at the same spot at the same moment."""

import arcade

import arcade_netsync as net

from . import hud, lesson, maps
from .bots import Brain
from .play import VOLUME
from .rules import Shooter
from .scene import Scene
from .style import DIM, GOLD, NIGHT, Writer

GAP = 6
# A frame longer than this many seconds is cut short, so that no side takes it for a stall.
LONGEST_FRAME = 0.1
CAPTIONS = [
    ("You", "your tank is early, the other late"),
    ("Server", "what really happens"),
    ("Rival", "its tank is early, yours late"),
]


class Duel(Shooter):
    bots = 0


class SplitView(arcade.View):
    def __init__(self) -> None:
        super().__init__(background_color=NIGHT)
        self.writer = Writer()
        self.match = net.testing.Match[Shooter](Duel, clients=0, link=net.Link(rtt=0.15))
        self.you, self.rival = self.match.join(name="You"), self.match.join(name="Rival")
        self.brain = Brain(self.rival.world, seed=1)
        self.scenes = [Scene(each.world) for each in (self.you, self.match.server, self.rival)]
        self.scenes[0].volume = VOLUME
        self.cameras = [arcade.Camera2D() for _ in self.scenes]
        self.you.read_input, self.you.camera = True, self.cameras[0]
        self.focus: maps.Point = maps.WIDTH / 2, maps.HEIGHT / 2
        self.overlay = False

    def on_hide_view(self) -> None:
        self.match.close()

    def on_update(self, delta_time: float) -> None:
        rival = self.rival.world
        self.brain.steer(rival.tank_of(rival.net.me), self.rival.controls)
        self.match.step(min(delta_time, LONGEST_FRAME))
        for scene in self.scenes:
            scene.update(delta_time)
        if (tank := self.you.world.tank_of(self.you.world.net.me)) is not None:
            share = min(5 * delta_time, 1)
            self.focus = arcade.math.lerp_2d(self.focus, tank.position, share)

    def on_draw(self) -> None:
        width, height = self.window.size
        pane, tall = (width - 2 * GAP) // 3, height - hud.HEIGHT - lesson.HEIGHT
        zoom = tall / maps.HEIGHT
        if min(pane, tall) <= 0:
            return
        margin = min(pane / zoom, maps.WIDTH) / 2
        center = arcade.math.clamp(self.focus[0], margin, maps.WIDTH - margin), maps.HEIGHT / 2
        self.clear()
        for n, (camera, scene) in enumerate(zip(self.cameras, self.scenes, strict=True)):
            camera.update_values(arcade.LBWH(n * (pane + GAP), lesson.HEIGHT, pane, tall))
            camera.position, camera.zoom = center, zoom
            with camera.activate():
                scene.draw()
        for n, (title, remark) in enumerate(CAPTIONS):
            x, y = n * (pane + GAP) + 12.0, height - hud.HEIGHT / 2
            x += self.writer.write(title, x, y, GOLD, 15, title=True)
            self.writer.write(remark, x + 12, y, DIM)
        lesson.draw(self.writer, self.you, width, "Aim in the left pane   [O] overlay   [Esc] menu")
        self.writer.end_frame()
        if self.overlay:
            net.draw_overlay(self.you, position=(width - 260, height - hud.HEIGHT - 10))

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        if symbol == arcade.key.O:
            self.overlay = not self.overlay
        else:
            lesson.press(symbol, [self.you, self.rival])
