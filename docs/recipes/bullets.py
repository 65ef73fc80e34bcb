"""Bullets that hit what they hit on the shooter's screen. The arrows move, and space fires."""

import arcade

import arcade_netsync as net


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)
    fire: bool = net.pressed(arcade.key.SPACE)


class Gallery(net.World):
    controls = Controls
    hits = net.field(0)

    def setup(self):
        self.players = arcade.SpriteList()
        self.bullets = arcade.SpriteList()
        self.targets = arcade.SpriteList()
        self.ding = arcade.load_sound(":resources:sounds/hit3.wav")

    @net.prefab
    def player(self):
        player = arcade.SpriteCircle(16, arcade.color.AQUA)
        self.players.append(player)
        net.attach(player, net.Predicted(self.move), net.Interpolated())
        return player

    @net.prefab
    def target(self):
        target = arcade.SpriteSolidColor(40, 40, color=arcade.color.RED)
        self.targets.append(target)
        net.attach(target, net.Interpolated())
        return target

    @net.prefab
    def bullet(self):
        bullet = arcade.SpriteSolidColor(4, 16, color=arcade.color.YELLOW)
        self.bullets.append(bullet)
        net.attach(bullet, net.Predicted(self.fly), net.Interpolated())
        return bullet

    def move(self, player, controls, dt):
        player.center_x += controls.x * 300 * dt
        player.center_y += controls.y * 300 * dt
        if controls.fire:
            self.spawn(self.bullet(), owner=net.owner(player), position=player.position)

    def fly(self, bullet, controls, dt):
        bullet.center_y += 600 * dt
        targets = net.check_for_collision_with_list(bullet, self.targets)
        for target in targets:
            target.kill()
            self.play_hit()
            if self.is_server:
                self.hits += 1
        if targets or bullet.bottom > 600:
            bullet.kill()

    @net.effect
    def play_hit(self):
        self.ding.play()

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(400, 300))

    def on_tick(self, dt):
        if not self.targets:
            self.spawn(self.target(), position=(0, 500))
        for target in self.targets:
            target.center_x = (target.center_x + 240 * dt) % 800


class GalleryView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        world = self.manager.world
        self.clear()
        world.targets.draw()
        world.bullets.draw()
        world.players.draw()
        self.window.set_caption(f"Hits: {world.hits}")


if __name__ == "__main__":
    net.run(Gallery, GalleryView)
