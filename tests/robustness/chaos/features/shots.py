"""Predicted spawns and kills, rays and collisions as a player saw them."""

import arcade_netsync as net

from ..feature import PLACE, PLAYER, Feature, action
from ..world import Chaos


class Rules(Chaos):
    def components(self, sprite):
        components = [*super().components(sprite), net.LagCompensated()]
        if sprite.kind == "shell":
            sprite.fuse = 0.35
            components += net.Predicted(self.burn, state=["fuse"]), net.Interpolated()
        return components

    def trick_fire(self, sprite, controls):
        name, place = f"{sprite.name}/{self.tick}", (sprite.center_x + 17, sprite.center_y)
        owner = net.owner(sprite) if controls.aim[0] % 2 else None
        self.spawn(self.single(name, "shell", " ".join(sprite.traits)), owner=owner, position=place)

    def trick_zap(self, sprite, controls):
        with self.rewind(net.owner(sprite)) as past:
            hit = past.raycast(sprite.position, controls.aim, ignore=sprite)
        if hit and hit.sprite in self.sprites and self.net.random.random() < 0.5:
            hit.sprite.kill()

    def burn(self, shell, controls, dt):
        shell.fuse -= dt
        if shell.body is None:
            shell.center_x += 120 * dt
        other = self.touched_by(shell)
        if other is not None and self.is_server:
            other.mark += 1
        if other is not None and other.kind == "gliding":
            other.kill()
        if other is not None or shell.fuse <= 0:
            shell.kill()


class Shots(Feature):
    rules = Rules
    share = 0.5

    @action(2.5, in_tick=False, player=PLAYER, aim=PLACE)
    def fire(self, player, aim=(0, 0)):
        self.game.actions["press"](player, "fire", aim)

    def motion(self):
        return [sprite.fuse for sprite in self.world.listed() if sprite.kind == "shell"]
