"""A robot that walks and turns round on every screen. Left and right walk."""

import arcade

import arcade_netsync as net

ROBOT = ":resources:images/animated_characters/robot/robot"


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)


class Robot(arcade.Sprite):
    def __init__(self):
        super().__init__(f"{ROBOT}_idle.png")
        self.standing = self.texture
        self.walking = [arcade.load_texture(f"{ROBOT}_walk{n}.png") for n in range(8)]
        self.faces_left = False


class Walkers(net.World):
    controls = Controls

    def setup(self):
        self.players = arcade.SpriteList()

    @net.prefab
    def player(self):
        robot = Robot()
        self.players.append(robot)
        net.attach(
            robot,
            net.Predicted(self.walk, state=["faces_left"]),
            net.Interpolated(),
            net.Appearance(),
        )
        return robot

    def walk(self, robot, controls, dt):
        robot.center_x += controls.x * 200 * dt
        if controls.x:
            robot.faces_left = controls.x < 0
        frame = robot.walking[self.tick // 4 % 8] if controls.x else robot.standing
        robot.texture = frame.flip_left_right() if robot.faces_left else frame

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(400, 300))


class WalkersView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        world = self.manager.world
        self.clear()
        world.players.draw()


if __name__ == "__main__":
    net.run(Walkers, WalkersView)
