"""Coins, ladders and moving platforms on a Tiled map, on `arcade.PhysicsEnginePlatformer`.

Run it with `python -m arcade_netsync_demo.platformer`. The arrow keys or WASD walk and climb,
and the space bar jumps, once more in the air.
"""

from collections.abc import Callable

import arcade
from arcade import key

import arcade_netsync as net

MAP, SCALE = ":resources:tiled_maps/map_with_ladders.json", 0.5
WIDTH, HEIGHT = 960, 640
MAP_WIDTH, MAP_HEIGHT = 1280, 1088
START = 96, 160
# Pixels a tick, and a tick squared: Arcade's Platformer engine takes no account of time.
SPEED, JUMP_SPEED, GRAVITY = 5, 17, 1
LOOKS = [
    "female_adventurer/femaleAdventurer",
    "male_adventurer/maleAdventurer",
    "robot/robot",
    "zombie/zombie",
]


class Controls(net.Input):
    x: float = net.axis((key.LEFT, key.A), (key.RIGHT, key.D), stick="leftx")
    y: float = net.axis((key.DOWN, key.S), (key.UP, key.W), stick="lefty")
    jump: bool = net.pressed(key.SPACE, "a")


class Climber(arcade.Sprite):
    engine: arcade.PhysicsEnginePlatformer
    score = 0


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
        look = LOOKS[number % len(LOOKS)]
        climber = Climber(f":resources:images/animated_characters/{look}_idle.png", SCALE)
        climber.engine = arcade.PhysicsEnginePlatformer(
            climber,
            platforms=self.scene["Moving Platforms"],
            walls=self.scene["Platforms"],
            ladders=self.scene["Ladders"],
            gravity_constant=GRAVITY,
        )
        climber.engine.enable_multi_jump(2)
        self.scene.add_sprite("Climbers", climber)
        net.attach(climber, net.Predicted(self.move, state=["score"]), net.Interpolated())
        return climber

    def move(self, climber: Climber, controls: Controls, dt: float) -> None:
        engine = climber.engine
        climber.change_x = controls.x * SPEED
        if engine.is_on_ladder():
            climber.change_y = controls.y * SPEED
        elif controls.jump and engine.can_jump():
            engine.jump(JUMP_SPEED)
            self.net.once(self.play, "jump1")
        engine.update()
        for coin in arcade.check_for_collision_with_list(climber, self.scene["Coins"]):
            coin.kill()
            climber.score += 1
            self.net.once(self.play, "coin1")
        if climber.top < 0:
            climber.change_y = 0
            net.teleport(climber, START)

    def on_join(self, peer: net.Peer) -> None:
        self.spawn(self.climber(peer.id - 1), owner=peer, position=START)

    def on_tick(self, dt: float) -> None:
        if not self.scene["Coins"]:
            for place in self.coin_places:
                self.spawn(self.coin(), position=place)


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
