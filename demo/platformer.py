"""Coins, ladders and moving platforms on a Tiled map, on `arcade.PhysicsEnginePlatformer`.

Run it with `python -m arcade_netsync_demo.platformer`. The arrow keys or WASD walk and climb,
and the space bar jumps, once more in the air. E picks the flag up and puts it down, and coins
count double for whoever carries it.
"""

import functools
from collections.abc import Callable

import arcade
from arcade import key

import arcade_netsync as net

MAP, SCALE = ":resources:tiled_maps/map_with_ladders.json", 0.5
WIDTH, HEIGHT = 960, 640
MAP_WIDTH, MAP_HEIGHT = 1280, 1088
START, FLAG_START = (96, 160), (240, 88)
FLAG_OFFSET = 20, 24
# Pixels a tick, and a tick squared: Arcade's Platformer engine takes no account of time.
SPEED, JUMP_SPEED, GRAVITY = 5, 17, 1
LOOKS = [
    "female_adventurer/femaleAdventurer",
    "male_adventurer/maleAdventurer",
    "robot/robot",
    "zombie/zombie",
]
# The images of each action. Each is shown for FRAME_TICKS.
ACTIONS = {
    "idle": ["idle"],
    "jump": ["jump"],
    "fall": ["fall"],
    "walk": [f"walk{n}" for n in range(8)],
    "climb": ["climb0", "climb0", "climb1", "climb1"],
}
FRAME_TICKS = 4

load_texture = functools.cache(arcade.load_texture)


class Controls(net.Input):
    x: float = net.axis((key.LEFT, key.A), (key.RIGHT, key.D), stick="leftx")
    y: float = net.axis((key.DOWN, key.S), (key.UP, key.W), stick="lefty")
    jump: bool = net.pressed(key.SPACE, "a")
    grab: bool = net.pressed(key.E, "x")


class Climber(arcade.Sprite):
    engine: arcade.PhysicsEnginePlatformer
    score = 0
    faces_left = carrying = False

    def __init__(self, look: str) -> None:
        path = f":resources:images/animated_characters/{look}"
        super().__init__(f"{path}_idle.png", SCALE)
        # net.Appearance finds the textures here, and knows their flipped copies too.
        self.frames = {
            action: [load_texture(f"{path}_{name}.png") for name in names]
            for action, names in ACTIONS.items()
        }

    def animate(self, action: str, tick: int) -> None:
        if self.change_x:
            self.faces_left = self.change_x < 0
        frames = self.frames[action]
        frame = frames[tick // FRAME_TICKS % len(frames)]
        self.texture = frame.flip_left_right() if self.faces_left else frame


class Platformer(net.World):
    controls = Controls

    def setup(self) -> None:
        hashed = {layer: {"use_spatial_hash": True} for layer in ("Platforms", "Ladders")}
        self.scene = arcade.Scene.from_tilemap(arcade.load_tilemap(MAP, SCALE, hashed))
        self.scene.add_sprite_list("Climbers")
        # The map's own platform goes up and down. This one goes from side to side.
        ferry = arcade.Sprite(":resources:images/tiles/grassHalf.png", SCALE, 100, 224)
        ferry.boundary_left, ferry.boundary_right, ferry.change_x = 32, 448, 2
        self.scene.add_sprite("Moving Platforms", ferry)
        for platform in self.scene["Moving Platforms"]:
            net.attach(platform, net.Predicted(everyone=True))
        self.flag = arcade.Sprite(":resources:images/items/flagRed1.png", 0.4, *FLAG_START)
        self.scene.add_sprite("Flag", self.flag)
        net.attach(self.flag, net.Interpolated())
        # The server puts the coins back when all are gone, so the map only says where.
        self.coin_places = [coin.position for coin in self.scene["Coins"]]
        self.scene["Coins"].clear()
        # The View puts its own here, so a World with no View stays silent.
        self.play: Callable[[str], object] = lambda name: None

    @net.prefab
    def coin(self) -> arcade.Sprite:
        coin = arcade.Sprite(":resources:images/items/coinGold.png", SCALE)
        self.scene.add_sprite("Coins", coin)
        return coin

    @net.prefab
    def climber(self, number: int) -> Climber:
        climber = Climber(LOOKS[number % len(LOOKS)])
        climber.engine = arcade.PhysicsEnginePlatformer(
            climber,
            platforms=self.scene["Moving Platforms"],
            walls=self.scene["Platforms"],
            ladders=self.scene["Ladders"],
            gravity_constant=GRAVITY,
        )
        climber.engine.enable_multi_jump(2)
        self.scene.add_sprite("Climbers", climber)
        net.attach(
            climber,
            net.Predicted(self.move, state=["score", "faces_left", "carrying"]),
            net.Interpolated(),
            net.Appearance(),
            engine=climber.engine,
        )
        return climber

    def move(self, climber: Climber, controls: Controls, dt: float) -> None:
        engine = climber.engine
        climber.change_x = controls.x * SPEED
        free_fall = climber.change_y - GRAVITY
        if on_ladder := engine.is_on_ladder():
            climber.change_y = controls.y * SPEED
        elif controls.jump and engine.can_jump():
            engine.jump(JUMP_SPEED)
            self.net.once(self.play, "jump1")
        engine.update()
        if on_ladder:
            climber.animate("climb", self.tick if controls.y else 0)
        elif climber.change_y > 0:
            climber.animate("jump", self.tick)
        elif climber.change_y == free_fall:
            climber.animate("fall", self.tick)
        else:
            climber.animate("walk" if controls.x else "idle", self.tick)
        if controls.grab:
            self.grab(climber)
        for coin in net.check_for_collision_with_list(climber, self.scene["Coins"]):
            coin.kill()
            climber.score += 2 if climber.carrying else 1
            self.net.once(self.play, "coin1")
        if climber.top < 0:
            climber.change_y = 0
            net.teleport(climber, START)

    def grab(self, climber: Climber) -> None:
        if climber.carrying:
            climber.carrying = False
            self.net.set_parent(self.flag, None)
        elif not self.flag_is_carried() and net.check_for_collision(climber, self.flag):
            climber.carrying = True
            self.net.set_parent(self.flag, climber, offset=FLAG_OFFSET)

    def flag_is_carried(self) -> bool:
        return any(climber.carrying for climber in self.scene["Climbers"])

    def on_join(self, peer: net.Peer) -> None:
        self.spawn(self.climber(peer.id - 1), owner=peer, position=START)

    def on_tick(self, dt: float) -> None:
        if not self.scene["Coins"]:
            for place in self.coin_places:
                self.spawn(self.coin(), position=place)
        if not self.flag_is_carried():
            self.let_flag_fall()

    def let_flag_fall(self) -> None:
        if not arcade.check_for_collision_with_list(self.flag, self.scene["Platforms"]):
            self.flag.center_y -= SPEED
        if self.flag.top < 0:
            net.teleport(self.flag, FLAG_START)


class PlatformerView(arcade.View):
    def __init__(self, manager: net.NetworkManager[Platformer]) -> None:
        super().__init__(background_color=arcade.color.CORNFLOWER_BLUE)
        self.manager = manager
        self.camera = arcade.Camera2D()
        self.scores = arcade.Text("", 12, HEIGHT - 26, font_size=14)
        names = "jump1", "coin1"
        sounds = {name: arcade.load_sound(f":resources:sounds/{name}.wav") for name in names}
        manager.world.play = lambda name: sounds[name].play()

    def on_update(self, delta_time: float) -> None:
        self.manager.update(delta_time)
        if (climber := self.manager.world.net.player) is not None:
            self.camera.position = (
                arcade.math.clamp(climber.center_x, WIDTH / 2, MAP_WIDTH - WIDTH / 2),
                arcade.math.clamp(climber.center_y, HEIGHT / 2, MAP_HEIGHT - HEIGHT / 2),
            )

    def on_draw(self) -> None:
        scene = self.manager.world.scene
        self.clear()
        with self.camera.activate():
            scene.draw()
        self.scores.text = "     ".join(
            f"{peer.name}: {each.score}" for each in scene["Climbers"] if (peer := net.owner(each))
        )
        self.scores.draw()


if __name__ == "__main__":
    net.run(Platformer, PlatformerView, size=(WIDTH, HEIGHT))
