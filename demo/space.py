"""A space shooter: rocks split when they are shot, and everything wraps round the screen.

Run it with `python -m arcade_netsync_demo.space`. The arrow keys fly and the space bar fires.
The key 2 lets a second player in, or out again, who flies with W, A and D and fires with S.
P pauses and R restarts, for everyone.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import arcade
from arcade import key
from arcade.particles import Emitter, make_burst_emitter

import arcade_netsync as net

WIDTH, HEIGHT = 960, 640
IMAGES = ":resources:images/space_shooter"
COLORS = ["blue", "orange", "green"]
# A rock's size is its place here. One of size 0 does not split.
ROCKS = ["small", "med", "big"]
LIVES = 3
# Degrees and pixels a tick, and the share of its speed that a ship keeps each tick.
TURN, THRUST, BULLET_SPEED, DRAG = 4, 0.15, 11, 0.985
# Ticks: between two shots, that a bullet flies, and that a new ship takes to fade in.
RELOAD, BULLET_LIFE, FADE = 14, 45, 150
HINT = "Arrows fly, space fires.   [2] second player: W, A, D and S   [P] pause   [R] restart"


class Controls(net.Input):
    turn: float = net.axis(key.LEFT, key.RIGHT, stick="leftx")
    thrust: bool = net.held(key.UP, "b")
    fire: bool = net.held(key.SPACE, "a")


class SecondKeys(Controls):
    turn: float = net.axis(key.A, key.D)
    thrust: bool = net.held(key.W)
    fire: bool = net.held(key.S)


@dataclass
class Pause:
    paused: bool


@dataclass
class Restart:
    pass


class Ship(arcade.Sprite):
    lives = LIVES
    reloading = 0
    # Nothing can hit it until this has run down.
    fading = FADE
    home: tuple[float, float]


class Bullet(arcade.Sprite):
    life = BULLET_LIFE


class Rock(arcade.Sprite):
    splits = 0


def push(sprite: arcade.Sprite, angle: float, speed: float) -> None:
    """Add to a sprite's velocity. An angle of 0 is up, and it grows clockwise."""
    sprite.change_x += speed * math.sin(math.radians(angle))
    sprite.change_y += speed * math.cos(math.radians(angle))


def drift(sprite: arcade.Sprite) -> None:
    """Move a sprite by its velocity. It leaves the screen on one side, and enters on the other."""
    sprite.update()
    margin = sprite.height / 2
    sprite.center_x = (sprite.center_x + margin) % (WIDTH + 2 * margin) - margin
    sprite.center_y = (sprite.center_y + margin) % (HEIGHT + 2 * margin) - margin


class Space(net.World):
    controls = Controls
    wave = net.field(0)
    # By the peer's id.
    scores = net.field(dict[int, int]())

    def setup(self) -> None:
        self.ships = arcade.SpriteList[Ship]()
        self.bullets = arcade.SpriteList[Bullet]()
        self.rocks = arcade.SpriteList[Rock]()
        self.bursts: list[Emitter] = []
        # The View puts its own here, so a World with no View stays silent.
        self.play: Callable[[str], object] = lambda name: None

    # Prefabs run on every peer.

    @net.prefab
    def ship(self, number: int) -> Ship:
        ship = Ship(f"{IMAGES}/playerShip1_{COLORS[number % len(COLORS)]}.png", 0.45)
        ship.position = ship.home = WIDTH / 2 + (-50, 50, -150, 150)[number % 4], HEIGHT / 2
        ship.alpha = 0
        self.ships.append(ship)
        net.attach(
            ship,
            net.Predicted(self.fly, state=["lives", "reloading", "fading"]),
            net.Interpolated(),
            net.Appearance(),
        )
        return ship

    @net.prefab
    def bullet(self, angle: float) -> Bullet:
        # The texture points to the right.
        bullet = Bullet(f"{IMAGES}/laserBlue01.png", 0.6, angle=angle - 90)
        push(bullet, angle, BULLET_SPEED)
        self.bullets.append(bullet)
        net.attach(bullet, net.Predicted(self.streak, state=["life"]), net.Interpolated())
        return bullet

    @net.prefab
    def rock(self, size: int) -> Rock:
        dice = self.net.random
        rock = Rock(f"{IMAGES}/meteorGrey_{ROCKS[size]}{dice.choice('12')}.png")
        rock.splits, rock.change_angle = size, dice.uniform(-1, 1)
        push(rock, dice.uniform(0, 360), dice.uniform(2, 4) / (size + 1))
        self.rocks.append(rock)
        net.attach(rock, net.Interpolated())
        return rock

    # Step functions run on the server and on the owner's client.

    def fly(self, ship: Ship, controls: Controls, dt: float) -> None:
        ship.angle = (ship.angle + controls.turn * TURN) % 360
        ship.velocity = ship.change_x * DRAG, ship.change_y * DRAG
        if controls.thrust:
            push(ship, ship.angle, THRUST)
        drift(ship)
        ship.reloading = max(ship.reloading - 1, 0)
        if controls.fire and not ship.reloading:
            ship.reloading = RELOAD
            self.spawn(self.bullet(ship.angle), owner=net.owner(ship), position=ship.position)
            self.zap()
        if ship.fading:
            ship.fading -= 1
        elif net.check_for_collision_with_list(ship, self.rocks):
            self.crash(ship)
        ship.alpha = round(255 * (1 - ship.fading / FADE))

    def crash(self, ship: Ship) -> None:
        self.explode(ship.position, 24)
        ship.lives -= 1
        if ship.lives:
            ship.fading, ship.velocity, ship.angle = FADE, (0, 0), 0
            net.teleport(ship, ship.home)
        else:
            ship.kill()

    def streak(self, bullet: Bullet, controls: Controls, dt: float) -> None:
        drift(bullet)
        bullet.life -= 1
        if rocks := net.check_for_collision_with_list(bullet, self.rocks):
            self.split(rocks[0], net.owner(bullet))
            self.explode(bullet.position, 10)
        if rocks or not bullet.life:
            bullet.kill()

    def split(self, rock: Rock, shooter: net.Peer | None) -> None:
        rock.kill()
        if rock.splits:
            self.spawn(self.rock(rock.splits - 1), position=rock.position)
            self.spawn(self.rock(rock.splits - 1), position=rock.position)
        if self.is_server and shooter is not None:
            self.scores[shooter.id] += 10 * (len(ROCKS) - rock.splits)

    # Effects run once on every client.

    @net.effect
    def zap(self) -> None:
        self.play("laser2")

    @net.effect
    def explode(self, place: tuple[float, float], pieces: int) -> None:
        dust = [f"{IMAGES}/meteorGrey_tiny1.png"]
        self.bursts.append(make_burst_emitter(place, dust, pieces, 3, 0.3, 0.7, 0.5))
        self.play("explosion2")

    # The rest runs on the server alone.

    def on_join(self, peer: net.Peer) -> None:
        self.scores[peer.id] = 0
        self.spawn(self.ship(peer.id - 1), owner=peer)

    def on_leave(self, peer: net.Peer) -> None:
        del self.scores[peer.id]

    def on_tick(self, dt: float) -> None:
        for rock in self.rocks:
            drift(rock)
        if not self.rocks:
            self.start_wave()

    def start_wave(self) -> None:
        self.wave += 1
        for _ in range(2 + self.wave):
            # Out of sight, above the screen.
            place = self.net.random.uniform(0, WIDTH), HEIGHT + 40
            self.spawn(self.rock(len(ROCKS) - 1), position=place)

    @net.on_server(Pause)
    def on_pause(self, message: Pause, peer: net.Peer) -> None:
        self.net.paused = message.paused

    @net.on_server(Restart)
    def on_restart(self, message: Restart, peer: net.Peer) -> None:
        for sprite in (*self.ships, *self.bullets, *self.rocks):
            sprite.kill()
        self.wave, self.net.paused = 0, False
        for each in self.net.peers:
            self.on_join(each)


class SpaceView(arcade.View):
    def __init__(self, manager: net.NetworkManager[Space]) -> None:
        super().__init__(background_color=(12, 12, 28))
        self.manager = manager
        self.second: net.LocalPlayer | None = None
        self.scores = arcade.Text("", 12, HEIGHT - 26, font_size=14, multiline=True, width=WIDTH)
        self.banner = arcade.Text("", WIDTH / 2, HEIGHT * 0.65, font_size=32, anchor_x="center")
        self.hint = arcade.Text(HINT, WIDTH / 2, 12, arcade.color.GRAY, anchor_x="center")
        names = "laser2", "explosion2"
        sounds = {name: arcade.load_sound(f":resources:sounds/{name}.wav") for name in names}
        manager.world.play = lambda name: sounds[name].play(0.3)

    def on_update(self, delta_time: float) -> None:
        self.manager.update(delta_time)
        world = self.manager.world
        for burst in world.bursts:
            burst.update(delta_time)
        world.bursts = [burst for burst in world.bursts if not burst.can_reap()]

    def on_draw(self) -> None:
        world = self.manager.world
        self.clear()
        for sprites in (world.rocks, world.bullets, world.ships):
            sprites.draw()
        for burst in world.bursts:
            burst.draw()  # type: ignore[no-untyped-call]
        lives = {net.owner(ship): ship.lives for ship in world.ships}
        rows = [
            f"{peer.name}: {world.scores.get(peer.id, 0)}, lives {lives.get(peer, 0)}"
            for peer in world.net.peers
        ]
        self.scores.text = "\n".join([f"Wave {world.wave}", *rows])
        game_over = world.scores and not world.ships
        self.banner.text = "Paused" if world.net.paused else "Game over" if game_over else ""
        for text in (self.scores, self.banner, self.hint):
            text.draw()

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        manager, world = self.manager, self.manager.world
        if manager.playback is not None or not manager.connected:
            return
        if symbol == key.P:
            world.net.send(Pause(not world.net.paused))
        elif symbol == key.R:
            world.net.send(Restart())
        elif symbol == key.KEY_2 and self.second is None:
            self.second = manager.add_player(keys=SecondKeys)
        elif symbol == key.KEY_2 and self.second is not None:
            self.second.leave()
            self.second = None


if __name__ == "__main__":
    net.run(Space, SpaceView, size=(WIDTH, HEIGHT))
