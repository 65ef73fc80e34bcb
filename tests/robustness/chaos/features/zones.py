"""Zones that share their coordinates, with doors between them. They are killed and made anew."""

import contextlib

import arcade

import arcade_netsync as net
from arcade_netsync._simulation.entity import entity_or_none

from ..feature import PLACE, SPRITE, TRAITS, Feature, action
from ..world import Chaos, is_alive, named
from .owners import names_on

ROOMS = "east", "west"
# Sprites of a room's own prefab that nothing else touches, by which a frame shows it whole.
PILLARS = 3


class Rules(Chaos):
    precedence = 2
    rooms = net.field({})
    # Whether the rooms have spaces of their own, between which no rope can be tied.
    walled = net.field(False)
    # Where the server's own code spawns.
    spawns_in = None

    def setup(self):
        self.room_list, self.pillars = arcade.SpriteList(), arcade.SpriteList()
        super().setup()

    def spawn(self, recipe, **options):
        if self.is_server and self.net._simulation.stepping is None and self.spawns_in:
            options.setdefault("zone", self.rooms[self.spawns_in])
        return super().spawn(recipe, **options)

    @net.prefab
    def room(self, name, number, traits, has_space):
        room = arcade.Sprite()
        room.name = name
        self.room_list.append(room)
        net.attach(room, net.Zone(self.new_space() if has_space else None))
        if has_space:
            getattr(self.space, "space", self.space).damping = 0.001
        for _ in range(PILLARS):
            pillar = arcade.SpriteSolidColor(4, 4)
            pillar.name = name
            self.pillars.append(pillar)
            net.attach(pillar, net.Interpolated())
        self.make(f"{name}{number}.chest", "shared", traits)
        return room

    @net.prefab
    def rope(self, name, first, second):
        return self.make(name, "plain", "") if self.walled else super().rope(name, first, second)

    def pick_up(self, sprite, parent):
        with _unless_part():
            super().pick_up(sprite, parent)

    def trick_go_through_a_door(self, sprite, controls):
        here = named(net.zone(sprite))
        with _unless_part():
            self.net.set_zone(sprite, self.rooms.get(ROOMS[here == ROOMS[0]]), controls.aim)


@contextlib.contextmanager
def _unless_part():
    try:
        yield
    except net.UsageError as error:
        if "cannot go to another zone without" not in str(error):
            raise


class Zones(Feature):
    rules = Rules
    share = 0.3

    def __init__(self, game):
        super().__init__(game)
        self.built = 0

    @staticmethod
    def is_available():
        return hasattr(net, "Zone")

    @action(4, sprite=SPRITE, room=[*ROOMS, *ROOMS, None], place=PLACE)
    def set_zone(self, sprite, room, place=(0, 0)):
        with _unless_part():
            self.world.net.set_zone(sprite, room and self._room(room), place)

    @action(2, room=[*ROOMS, None], other=[*ROOMS, None])
    def send_players_to(self, room, other=None):
        for number, peer in enumerate(self.world.net.peers):
            if (player := self.world.net.player_of(peer)) is not None:
                self.set_zone(player, other if number % 2 else room, player.position)

    @action(room=[*ROOMS, None])
    def spawn_in(self, room):
        self.world.spawns_in = room and self._room(room).name

    @action(0.6, room=ROOMS, traits=TRAITS)
    def rebuild(self, room, traits=""):
        old, new = self._room(room), self._build(room, traits)
        for peer in self.world.net.peers:
            player = self.world.net.player_of(peer)
            if player is not None and net.zone(player) is old:
                self.set_zone(player, room, player.position)
        try:
            old.kill()
        except net.UsageError as error:
            if "cannot be killed while" not in str(error):
                raise
        self.world.rooms[room] = new

    def may_see(self, client, sprite):
        if (zone := net.zone(sprite)) is None:
            return True
        peers = [self.game.peers().get(name) for name in names_on(client)]
        players = [self.world.net.player_of(peer) for peer in peers if peer]
        if any(net.zone(player) is zone for player in players):
            # With its owner elsewhere, it goes by the interest of the screen's other players.
            owner = net.owner(sprite)
            player = self.world.net.player_of(owner) if owner and owner in peers else None
            return True if player is None or net.zone(player) is zone else None
        return None if None in players else False  # One between two lives sees where it was.

    def watch(self):
        for name, client in self.game.connected_clients().items():
            world = client.world
            rooms, pillars = list(world.room_list), list(world.pillars)
            if sorted(named(rooms) * PILLARS) != sorted(named(pillars)):
                yield f"On {name}, a frame has the rooms {named(rooms)} and {named(pillars)}"
            for sprite in world.listed():
                if (zone := net.zone(sprite)) is not None and not is_alive(zone):
                    life = entity_or_none(sprite).life.name
                    yield f"On {name}, {sprite.name} is {life} in {zone.name}, which is not shown"

    def describe(self, sprite, client):
        return {"zone": named(net.zone(sprite))}

    def _room(self, name):
        return self.world.rooms.get(name) or self._build(name, "")

    def _build(self, name, traits):
        world, self.built = self.world, self.built + 1
        if not world.rooms:
            has_ropes = self.game.has("bodies") and world.pymunk.constraints
            world.walled = self.game.has("bodies") and not has_ropes and self.game.script.seed % 2
        recipe = world.room(name, self.built, traits, bool(world.walled))
        world.rooms[name] = world.spawn(recipe, zone=None)
        return world.rooms[name]
