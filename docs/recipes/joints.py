"""A ball on a rope, in pymunk. The arrows move, and space cuts the rope or ties it again."""

import arcade
import pymunk

import arcade_netsync as net

ROPE = 100


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)
    tie: bool = net.pressed(arcade.key.SPACE)


class Towing(net.World):
    controls = Controls

    def setup(self):
        self.space = pymunk.Space()
        self.space.damping = 0.02
        self.players = arcade.SpriteList()
        self.balls = arcade.SpriteList()

    def disc(self, radius, color, x):
        disc = arcade.SpriteCircle(radius, color)
        disc.body = pymunk.Body(1, float("inf"))
        disc.position = disc.body.position = x, 0
        self.space.add(disc.body, pymunk.Circle(disc.body, radius))
        return disc

    @net.prefab
    def player(self):
        player = self.disc(16, arcade.color.AQUA, 0)
        player.ball = ball = self.disc(12, arcade.color.ORANGE, -60)
        self.players.append(player)
        self.balls.append(ball)
        player.rope = pymunk.SlideJoint(player.body, ball.body, (0, 0), (0, 0), 0, ROPE)
        player.tied = True
        self.space.add(player.rope)
        net.attach(
            player, net.Predicted(self.move, state=["tied"]), net.Interpolated(), body=player.body
        )
        net.attach(ball, net.Predicted(), net.Interpolated(), body=ball.body)
        return player

    def move(self, player, controls, dt):
        player.body.force = controls.x * 2000, controls.y * 2000
        if controls.tie:
            player.tied = not player.tied
        player.rope.max_force = 5000 if player.tied else 0

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(400, 100 + peer.id % 8 * 50))


class TowingView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        world = self.manager.world
        self.clear()
        for player in world.players:
            if player.tied:
                arcade.draw_line(*player.position, *player.ball.position, arcade.color.WHITE, 2)
        world.balls.draw()
        world.players.draw()


if __name__ == "__main__":
    net.run(Towing, TowingView)
