"""Pong for two. The up and down arrows move your paddle."""

import arcade

import arcade_netsync as net

WIDTH, HEIGHT = 800, 600
SERVE_SPEED = 420


class Controls(net.Input):
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)


class Pong(net.World):
    controls = Controls
    scores = net.field([0, 0])

    def setup(self):
        self.paddles = arcade.SpriteList()
        self.ball = arcade.SpriteSolidColor(14, 14, WIDTH / 2, HEIGHT / 2)
        self.ball.wait = 0
        net.attach(self.ball, net.Predicted(self.fly, state=["wait"], everyone=True))

    @net.prefab
    def paddle(self):
        paddle = arcade.SpriteSolidColor(16, 90)
        self.paddles.append(paddle)
        net.attach(paddle, net.Predicted(self.move), net.Interpolated())
        return paddle

    def move(self, paddle, controls, dt):
        paddle.center_y = min(max(paddle.center_y + controls.y * 360 * dt, 45), HEIGHT - 45)

    def fly(self, ball, controls, dt):
        if ball.wait:
            ball.wait -= 1
            return
        ball.center_x += ball.change_x * dt
        ball.center_y += ball.change_y * dt
        if ball.top > HEIGHT:
            ball.change_y = -abs(ball.change_y)
        if ball.bottom < 0:
            ball.change_y = abs(ball.change_y)
        for paddle in net.check_for_collision_with_list(ball, self.paddles):
            if (paddle.center_x > WIDTH / 2) == (ball.change_x > 0):
                ball.change_x = -ball.change_x
                ball.change_y = (ball.center_y - paddle.center_y) * 6

    def on_join(self, peer):
        free = {40, WIDTH - 40} - {paddle.center_x for paddle in self.paddles}
        if free:  # Anyone else watches.
            self.spawn(self.paddle(), owner=peer, position=(min(free), HEIGHT / 2))
            self.serve(-1)

    def on_tick(self, dt):
        if self.ball.right < 0:
            self.scores[1] += 1
            self.serve(-1)
        if self.ball.left > WIDTH:
            self.scores[0] += 1
            self.serve(1)

    def serve(self, direction):
        self.ball.velocity = direction * SERVE_SPEED, 0
        self.ball.wait = 45
        net.teleport(self.ball, (WIDTH / 2, HEIGHT / 2))


class PongView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager
        self.score = arcade.Text("", WIDTH / 2, HEIGHT - 60, font_size=32, anchor_x="center")

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        world = self.manager.world
        self.clear()
        self.score.text = "{} : {}".format(*world.scores)
        self.score.draw()
        world.paddles.draw()
        arcade.draw_sprite(world.ball)


if __name__ == "__main__":
    net.run(Pong, PongView)
