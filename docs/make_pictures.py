"""Draws the docs' pictures from matches on the virtual clock: `python docs/make_pictures.py`."""

import math
from pathlib import Path

import arcade
from arcade_netsync_demo import __main__ as demo
from arcade_netsync_demo import play, rules, split, style
from arcade_netsync_demo.adventure import view as adventure
from arcade_netsync_demo.adventure.rules import Adventure
from arcade_netsync_demo.bots import Brain
from arcade_netsync_demo.things import Blast, Shot
from PIL import Image
from tutorial import step6

import arcade_netsync as net
from arcade_netsync._app.matches import Matches
from arcade_netsync._relay.relay import Relay
from arcade_netsync._relay.rooms import Capacity
from arcade_netsync._transport.udp import UdpNetwork
from arcade_netsync._ui.menu.view import MenuView

FOLDER = Path(__file__).with_name("pictures")
BAD_WIFI = net.Link(rtt=0.15, jitter=0.02, loss=0.05)
FRAME = 1 / 60


def picture_of(view: arcade.View) -> Image.Image:
    view.on_draw()
    return arcade.get_image().convert("RGB")


def save(view: arcade.View, name: str) -> None:
    picture_of(view).quantize(256, Image.Quantize.FASTOCTREE).save(FOLDER / name, optimize=True)


class Fight:
    """The demo, with a bot's brain at the keyboard."""

    def __init__(self, window: arcade.Window) -> None:
        rules.Shooter.bots = 5
        self.match = net.testing.Match(rules.Shooter, clients=0, link=BAD_WIFI)
        self.client = self.match.join(name="Ada")
        self.view, self.brain = play.PlayView(self.client), Brain(self.client.world, 0)
        self.view.scene.volume = 0
        window.show_view(self.view)

    def run(self, frames: int) -> None:
        world = self.client.world
        for _ in range(frames):
            self.brain.steer(world.tank_of(world.net.me), self.client.controls)
            self.match.step()
            self.view.scene.update(FRAME)

    def run_until(self, *kinds: type) -> None:
        """Until the player has just hit someone, with these on screen too."""
        world, scene = self.client.world, self.view.scene
        while not (
            world.tank_of(world.net.me)
            and {type(event) for at, event in scene.showing if scene.time - at < 0.3} >= {*kinds}
            and any(
                isinstance(shot, Shot) and shot.on_target and shot.shooter is world.net.me
                for at, shot in scene.showing
                if scene.time - at < 0.05
            )
        ):
            self.run(1)
            if self.view.overlay and round(scene.time / FRAME) % 6 == 0:
                self.view.on_draw()


def draw_demo(window: arcade.Window) -> None:
    fight, frames = Fight(window), []
    fight.run(600)
    for _ in range(75):
        fight.run(4)
        frames.append(picture_of(fight.view).resize((648, 395), Image.Resampling.LANCZOS))
    palette = frames[len(frames) // 2].quantize(128, Image.Quantize.FASTOCTREE)
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in frames)
    first.save(FOLDER / "demo.gif", save_all=True, append_images=rest, duration=70, loop=0)
    fight.run_until(Blast)
    save(fight.view, "fight.png")
    fight.view.overlay = True
    for _ in range(100):
        fight.run(6)
        fight.view.on_draw()
    fight.run_until()
    fight.run(14)
    save(fight.view, "overlay.png")
    draw_menu()


def draw_menu() -> None:
    """A host's menu, with a code from a relay in this process."""
    socket = UdpNetwork().listen(("127.0.0.1", 0))
    relay, address = Relay(socket, Capacity()), f"127.0.0.1:{socket.address[1]}"
    matches = Matches(rules.Shooter, {"name": "Ada", "relay": address})
    matches.host("127.0.0.1:0")
    menu = MenuView("Crate Yard", demo.MENU, matches, play.PlayView)
    menu.open()
    for frame in range(60):
        relay.update(frame * FRAME)
        matches.manager.update(FRAME)
    menu.on_update(0)
    save(menu, "menu.png")
    matches.leave()
    socket.close()


def draw_split(window: arcade.Window) -> None:
    view = split.SplitView()
    view.scenes[0].volume, view.you.read_input = 0, False
    window.show_view(view)
    world, brain = view.you.world, Brain(view.you.world, 5)
    for _ in range(3600):
        brain.steer(world.tank_of(world.net.me), view.you.controls)
        view.on_update(FRAME)
        tanks = view.match.server.world.tanks
        near = len(tanks) == 2 and abs(tanks[0].center_x - tanks[1].center_x) < 130
        if near and view.scenes[0].showing[2:] and all(t.body.velocity.length > 180 for t in tanks):
            break
    save(view, "split.png")


def draw_adventure(window: arcade.Window) -> None:
    """Two clients' screens at one moment, side by side."""
    match = net.testing.Match(Adventure, clients=0, link=BAD_WIFI)
    both = Image.new("RGB", (1440, 440))
    for name, place in (("Ada", "cave"), ("Bob", "keep")):
        client, server = match.join(name=name), match.server.world
        server.go_to(server.heroes[-1], place, "village")
        client.controls.x, client.controls.y = (1, 0) if place == "cave" else (0, 1)
        client.controls.throw = True
    server.quest = "king"
    match.run(1.2)
    for number, client in enumerate(match.clients):
        view = adventure.AdventureView(client)
        window.show_view(view)
        both.paste(picture_of(view).resize((720, 440), Image.Resampling.LANCZOS), (720 * number, 0))
    both.quantize(256, Image.Quantize.FASTOCTREE).save(FOLDER / "adventure.png", optimize=True)


def draw_tutorial(window: arcade.Window) -> None:
    match = net.testing.Match(step6.Game, clients=1, link=net.Link(rtt=0.15))
    client = match.clients[0]
    view = step6.GameView(client)
    window.show_view(view)
    client.controls.x, client.controls.y = 1, 0.15
    match.run(0.95)
    client.controls.x = client.controls.y = 0
    match.run(math.pi - 1)
    picture_of(view).crop((0, 190, 800, 790)).quantize(128).save(FOLDER / "crates.png")


if __name__ == "__main__":
    shared_window = arcade.Window(*play.SIZE)
    style.load_fonts()
    draw_demo(shared_window)
    draw_split(shared_window)
    draw_adventure(shared_window)
    draw_tutorial(shared_window)
