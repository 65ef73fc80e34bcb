"""Pong for two on one keyboard, with no network. W and S, and the arrows, move the paddles."""

import arcade

WIDTH, HEIGHT = 800, 600
SERVE_SPEED = 420
KEYS = (arcade.key.S, arcade.key.W), (arcade.key.DOWN, arcade.key.UP)


class PongView(arcade.View):
    def __init__(self):
        super().__init__()
        self.held = set()
        self.scores = [0, 0]
        self.score = arcade.Text("", WIDTH / 2, HEIGHT - 60, font_size=32, anchor_x="center")
        self.paddles = arcade.SpriteList()
        for x in (40, WIDTH - 40):
            self.paddles.append(arcade.SpriteSolidColor(16, 90, x, HEIGHT / 2))
        self.ball = arcade.SpriteSolidColor(14, 14)
        self.serve(-1)

    def on_key_press(self, symbol, modifiers):
        self.held.add(symbol)

    def on_key_release(self, symbol, modifiers):
        self.held.discard(symbol)

    def on_update(self, delta_time):
        for paddle, (down, up) in zip(self.paddles, KEYS, strict=True):
            y = (up in self.held) - (down in self.held)
            paddle.center_y = min(max(paddle.center_y + y * 360 * delta_time, 45), HEIGHT - 45)
        self.fly(self.ball, delta_time)
        if self.ball.right < 0:
            self.scores[1] += 1
            self.serve(-1)
        if self.ball.left > WIDTH:
            self.scores[0] += 1
            self.serve(1)

    def fly(self, ball, dt):
        if ball.wait:
            ball.wait -= 1
            return
        ball.center_x += ball.change_x * dt
        ball.center_y += ball.change_y * dt
        if ball.top > HEIGHT:
            ball.change_y = -abs(ball.change_y)
        if ball.bottom < 0:
            ball.change_y = abs(ball.change_y)
        for paddle in arcade.check_for_collision_with_list(ball, self.paddles):
            if (paddle.center_x > WIDTH / 2) == (ball.change_x > 0):
                ball.change_x = -ball.change_x
                ball.change_y = (ball.center_y - paddle.center_y) * 6

    def serve(self, direction):
        self.ball.velocity = direction * SERVE_SPEED, 0
        self.ball.wait = 45
        self.ball.position = WIDTH / 2, HEIGHT / 2

    def on_draw(self):
        self.clear()
        self.score.text = "{} : {}".format(*self.scores)
        self.score.draw()
        self.paddles.draw()
        arcade.draw_sprite(self.ball)


if __name__ == "__main__":
    arcade.Window(WIDTH, HEIGHT, "Pong").run(PongView())
