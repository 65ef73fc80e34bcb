"""Enemy bullets that vanish as they hit you, and a health bar over each player. The arrows move."""

import arcade

import arcade_netsync as net

FULL_HEALTH = 5
TICKS_BETWEEN_SHOTS = 60
BAR_WIDTH = 40


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)


class Barrage(net.World):
    controls = Controls

    def setup(self):
        self.players = arcade.SpriteList()
        self.bullets = arcade.SpriteList()

    @net.prefab
    def player(self):
        player = arcade.SpriteCircle(16, arcade.color.AQUA)
        player.health = FULL_HEALTH
        self.players.append(player)
        net.attach(player, net.Predicted(self.move, state=["health"]), net.Interpolated())
        return player

    @net.prefab
    def bullet(self):
        bullet = arcade.SpriteCircle(5, arcade.color.RED)
        self.bullets.append(bullet)
        net.attach(bullet, net.Interpolated())
        return bullet

    def move(self, player, controls, dt):
        player.center_x += controls.x * 300 * dt
        player.center_y += controls.y * 300 * dt
        for bullet in net.check_for_collision_with_list(player, self.bullets):
            bullet.kill()
            player.health -= 1
        if player.health <= 0:
            player.health = FULL_HEALTH
            net.teleport(player, (400, 100))

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(300 + 100 * peer.id % 400, 300))

    def on_tick(self, dt):
        if self.tick % TICKS_BETWEEN_SHOTS == 0:
            for player in self.players:
                self.spawn(self.bullet(), position=(player.center_x, 620))
        for bullet in list(self.bullets):
            bullet.center_y -= 240 * dt
            # Players see it in the past, so it must outlive its last moment on their screens.
            if bullet.top < -150:
                bullet.kill()


def draw_health_bar(player):
    left, y = player.center_x - BAR_WIDTH / 2, player.top + 10
    filled = BAR_WIDTH * player.health / FULL_HEALTH
    arcade.draw_line(left, y, left + BAR_WIDTH, y, arcade.color.GRAY, 4)
    arcade.draw_line(left, y, left + filled, y, arcade.color.GREEN, 4)


class BarrageView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        world = self.manager.world
        self.clear()
        world.bullets.draw()
        world.players.draw()
        for player in world.players:
            draw_health_bar(player)


if __name__ == "__main__":
    net.run(Barrage, BarrageView)
