"""The game that `format-3-names.netsync` and `format-4.netsync` are of. None may change."""

import enum

import arcade

import arcade_netsync as net
from arcade_netsync.testing import Match


class Door:
    class State(enum.Enum):
        SHUT, OPEN = 1, 2


class Guard:
    class State(enum.Enum):
        ASLEEP, ALERT = 1, 2


class Team:
    def __init__(self, name):
        self.name = name

    def __repr__(self):
        return f"Team({self.name})"


class Castle(net.World):
    def setup(self):
        self.hall, self.yard, self.scene = arcade.SpriteList(), arcade.SpriteList(), arcade.Scene()
        self.current = self.yard
        self.teams = {Team("red"): arcade.SpriteList()}

    @net.prefab
    def thing(self, is_door):
        self.hall.append(sprite := arcade.SpriteSolidColor(8, 8))
        state = (Door if is_door else Guard).State(1)
        net.attach(sprite, net.ServerAuthoritative(state=state), *self.more_components())
        return sprite

    def more_components(self):
        return ()


def record(file, game=Castle):
    with Match(game, clients=0, record=file) as match:
        world = match.server.world
        guard, door = world.spawn(world.thing(False)), world.spawn(world.thing(True))
        match.run(0.2)
        guard.state, door.state, door.depth = Guard.State.ALERT, Door.State.OPEN, 5
        world.hall.remove(guard)
        world.yard.append(guard)
        next(iter(world.teams.values())).append(door)
        world.scene.add_sprite_list("Late", sprite_list=world.yard)
        match.run(0.3)
