"""The adventure's rules. The cave has the key to the keep, and the keep has the Slime King.

All three maps have the same coordinates and share the World's lists. A client has only the map that
its hero is on, and no collision check finds anything on another.
"""

import math

import arcade
from arcade import key

import arcade_netsync as net

from .things import SPECIES, TILE, Hero, Level, Monster, Point, Prop, Stone, texture

MAP_NAMES = "village", "cave", "keep"
HEARTS = 5
# Pixels a tick.
HERO_SPEED, STONE_SPEED = 3.6, 9
# Ticks.
RELOAD, SHIELD = 16, 80
# Seconds.
GATE_TIME, REGROWTH_TIME, RESCUE_TIME, BROOD_TIME, FEAST_TIME = 6, 25, 6, 4, 8
MOST_BROOD = 5


class Controls(net.Input):
    x: float = net.axis((key.LEFT, key.A), (key.RIGHT, key.D), stick="leftx")
    y: float = net.axis((key.DOWN, key.S), (key.UP, key.W), stick="lefty")
    throw: bool = net.held(key.SPACE, "a")


class Adventure(net.World):
    controls = Controls
    # Each map's zone by its name. On a client, those that it does not have read None.
    zones: dict[str, Level] = net.field({})
    # The name of the map that each player is on.
    whereabouts: dict[net.Peer, str] = net.field({})
    # The next goal: "key", "lock", "king", "star", or "feast" once it is won.
    quest = net.field("key")
    coins = net.field(0)
    # Seconds for which the cave's gate stays open.
    gate_left = net.field(0)

    def setup(self) -> None:
        self.levels = arcade.SpriteList[Level]()
        self.heroes = arcade.SpriteList[Hero]()
        self.monsters = arcade.SpriteList[Monster]()
        self.stones = arcade.SpriteList[Stone]()
        self.pickups = arcade.SpriteList[Prop]()
        self.switches = arcade.SpriteList[Prop]()
        # On a client: what has happened and where, until the View has shown it.
        self.cues: list[tuple[str, Point]] = []
        self.barriers: dict[str, Prop] = {}
        self.gate_timer: net.Timer | None = None
        self.rescues: dict[Hero, net.Timer] = {}
        if self.is_server:
            for name in MAP_NAMES:
                self.zones[name] = self.spawn(self.level(name))
            self.begin_quest()
            self.net.every(BROOD_TIME, self.breed)
            self.net.every(REGROWTH_TIME, self.regrow)

    # What there is.

    @net.prefab
    def level(self, name: str) -> Level:
        level = Level(name)
        self.levels.append(level)
        net.attach(level, net.Zone())
        return level

    @net.prefab
    def hero(self, number: int) -> Hero:
        hero = Hero(number)
        hero.engine = arcade.PhysicsEngineSimple(hero, self.walls)
        self.heroes.append(hero)
        net.attach(
            hero,
            net.Predicted(self.move, state=["health", "reload", "shield", "facing"]),
            net.ServerAuthoritative(health=HEARTS),
            net.Interpolated(),
            net.Appearance(),
        )
        return hero

    @net.prefab
    def monster(self, name: str) -> Monster:
        monster = Monster(name)
        monster.engine = arcade.PhysicsEngineSimple(monster, self.walls)
        self.monsters.append(monster)
        net.attach(
            monster,
            net.Predicted(self.prowl),  # It has no owner, so only the server steps it.
            net.ServerAuthoritative(health=SPECIES[name].health),
            net.Interpolated(),
            net.Appearance(),
        )
        return monster

    @net.prefab
    def stone(self, way: Point) -> Stone:
        stone = Stone()
        stone.velocity = way[0] * STONE_SPEED, way[1] * STONE_SPEED
        self.stones.append(stone)
        net.attach(stone, net.Predicted(self.fly, state=["flight"]), net.Interpolated())
        return stone

    @net.prefab
    def pickup(self, name: str) -> Prop:
        self.pickups.append(pickup := Prop(name))
        return pickup

    @net.prefab
    def barrier(self, name: str) -> Prop:
        self.walls.append(barrier := Prop(name))
        return barrier

    @net.prefab
    def switch(self) -> Prop:
        self.switches.append(switch := Prop("switch"))
        net.attach(switch, net.Appearance(textures=texture("pressed switch")))
        return switch

    @net.effect
    def cue(self, about: arcade.Sprite | None, name: str, position: Point) -> None:
        """Only those on the same map as `about` see and hear it."""
        self.cues = [*self.cues[-20:], (name, position)]

    # Step functions.

    def move(self, hero: Hero, controls: Controls, dt: float) -> None:
        way = _unit(controls.x, controls.y) if hero.health else (0, 0)
        hero.velocity = way[0] * HERO_SPEED, way[1] * HERO_SPEED
        hero.reload, hero.shield = max(hero.reload - 1, 0), max(hero.shield - 1, 0)
        if any(way):
            hero.facing = way
            hero.engine.update()
        hero.animate(self.tick)
        if not hero.health:
            return
        if controls.throw and not hero.reload:
            hero.reload = RELOAD
            self.spawn(self.stone(hero.facing), position=hero.feet)
            self.cue(hero, "throw", hero.feet)
        for pickup in net.check_for_collision_with_list(hero, self.pickups):
            self.pick_up(hero, pickup)
        if not hero.shield and net.check_for_collision_with_list(hero, self.monsters):
            self.hurt(hero)
        level = net.zone(hero)
        for door in level.doors:
            if math.dist(hero.feet, door.position) < TILE * 0.6:
                self.go_to(hero, door.name, level.name)

    def fly(self, stone: Stone, controls: None, dt: float) -> None:
        stone.position = stone.center_x + stone.change_x, stone.center_y + stone.change_y
        stone.flight -= 1
        if hits := net.check_for_collision_with_list(stone, self.monsters):
            self.cue(stone, "hit", stone.position)
            if self.is_server:
                self.wound(hits[0])
        if hits or not stone.flight or arcade.check_for_collision_with_list(stone, self.walls):
            stone.kill()

    def prowl(self, monster: Monster, controls: None, dt: float) -> None:
        species, level = SPECIES[monster.name], net.zone(monster)
        # A loop over one of the server's lists meets the sprites of every map.
        prey = [hero for hero in self.heroes if hero.health and net.zone(hero) is level]
        if not prey:
            return
        if self.tick % 45 == 0:
            angle = self.net.random.uniform(0, math.tau)
            monster.heading = math.cos(angle) / 2, math.sin(angle) / 2
        x, y = min((hero.feet for hero in prey), key=lambda at: math.dist(at, monster.position))
        way = monster.heading
        if 4 < math.dist((x, y), monster.position) < species.sight:
            way = _unit(x - monster.center_x, y - monster.center_y)
        monster.velocity = way[0] * species.speed, way[1] * species.speed
        monster.texture = monster.sides[way[0] > 0]
        before = monster.position
        monster.engine.update()
        doorsteps = (*level.entries.values(), *(door.position for door in level.doors))
        if any(math.dist(monster.position, each) < 1.5 * TILE for each in doorsteps):
            monster.position = before  # Nobody should arrive in a monster's mouth.

    # What step functions do, on the server and on the hero's own client.

    def go_to(self, hero: Hero, name: str, entry: str) -> None:
        there = self.zones[name]
        x, y = there.entries[entry] if there else hero.feet
        self.net.set_zone(hero, there, (x, y + hero.center_y - hero.feet[1]))

    def pick_up(self, hero: Hero, pickup: Prop) -> None:
        if pickup.name == "mushroom" and hero.health == HEARTS:
            return
        self.cue(hero, pickup.name, pickup.position)
        pickup.kill()
        if pickup.name == "mushroom":
            hero.health = min(hero.health + 2, HEARTS)
        elif self.is_server and pickup.name == "coin":
            self.coins += 1
        elif self.is_server and pickup.name == "key":
            self.quest = "lock"
        elif self.is_server:
            self.quest = "feast"
            self.net.after(FEAST_TIME, self.begin_quest)

    def hurt(self, hero: Hero) -> None:
        hero.health, hero.shield = hero.health - 1, SHIELD
        self.cue(hero, "hurt", hero.position)
        if self.is_server and not hero.health:
            self.rescues[hero] = self.net.after(RESCUE_TIME, self.wake_at_home, hero)

    # The server's own rules.

    def on_join(self, peer: net.Peer) -> None:
        home = self.zones["village"]
        x, y = home.entries["start"]
        place = x + 30 * ((peer.id - 1) % 3 - 1), y
        self.spawn(self.hero(peer.id - 1), owner=peer, position=place, zone=home)

    def on_leave(self, peer: net.Peer) -> None:
        self.rescues.pop(self.net.player_of(peer), None)

    def on_tick(self, dt: float) -> None:
        self.gate_left = math.ceil(self.gate_timer.remaining) if self.gate_timer else 0
        self.whereabouts = {peer: net.zone(e).name for e in self.heroes if (peer := net.owner(e))}
        for hero in self.heroes:
            if not hero.health:
                continue
            for switch in net.check_for_collision_with_list(hero, self.switches):
                self.open_gate(switch)
            for friend in net.check_for_collision_with_list(hero, self.heroes):
                if not friend.health:
                    self.revive(friend, health=2)
            if self.quest == "lock" and _is_beside(hero, self.barriers["lock"]):
                self.quest = "king"
                self.remove_barrier("lock")

    def begin_quest(self) -> None:
        self.quest = "key"
        for sprite in (*self.monsters, *self.pickups, *self.switches, *self.barriers.values()):
            sprite.kill()
        for hero in self.heroes:
            self.revive(hero, HEARTS)
            self.go_to(hero, "village", "start")
        for level in self.zones.values():
            self.stock(level, "monster", "pickup", "barrier", "switch")

    def stock(self, level: Level, *kinds: str) -> None:
        for kind, name, position in level.spots:
            if kind in kinds:
                recipe = self.switch() if kind == "switch" else getattr(self, kind)(name)
                sprite = self.spawn(recipe, position=position, zone=level)
                if kind == "barrier":
                    self.barriers[name] = sprite

    def regrow(self) -> None:
        """A map that has been cleared fills up again while nobody is there."""
        busy = {net.zone(each) for each in (*self.heroes, *self.monsters)}
        for level in self.zones.values():
            if level not in busy and level.name != "keep":
                self.stock(level, "monster")

    def breed(self) -> None:
        brood = sum(monster.name == "brood" for monster in self.monsters)
        if "keep" in self.whereabouts.values() and brood < MOST_BROOD:
            for king in [monster for monster in self.monsters if monster.name == "king"]:
                self.spawn(self.monster("brood"), position=king.position, zone=net.zone(king))

    def wound(self, monster: Monster) -> None:
        monster.health -= 1
        if monster.health:
            return
        self.cue(monster, "defeat", monster.position)
        if monster.name == "king":
            self.quest = "star"
        if monster.name != "brood":  # The loot lands on the map of the stone that is stepped.
            loot = "star" if monster.name == "king" else "coin"
            self.spawn(self.pickup(loot), position=monster.position)
        monster.kill()

    def open_gate(self, switch: Prop) -> None:
        """It stays open for as long as someone stands there, and a little longer."""
        if self.gate_timer is not None:
            self.gate_timer.cancel()
        self.gate_timer = self.net.after(GATE_TIME, self.close_gate, switch)
        switch.texture = texture("pressed switch")
        self.remove_barrier("gate")

    def close_gate(self, switch: Prop) -> None:
        cave = self.zones["cave"]
        [(x, y)] = (spot.position for spot in cave.spots if spot.name == "gate")
        inside = (e for e in self.heroes if net.zone(e) is cave and e.center_y > y - TILE)
        if any(abs(hero.center_x - x) < 3.5 * TILE for hero in inside):
            self.gate_timer = self.net.after(1, self.close_gate, switch)  # It shuts nobody in.
        elif "gate" not in self.barriers:
            self.gate_timer, switch.texture = None, texture("switch")
            self.stock(cave, "barrier")

    def remove_barrier(self, name: str) -> None:
        if (barrier := self.barriers.pop(name, None)) is not None:
            self.cue(net.zone(barrier), "open", barrier.position)
            barrier.kill()

    def revive(self, hero: Hero, health: int) -> None:
        if (rescue := self.rescues.pop(hero, None)) is not None:
            rescue.cancel()
            self.cue(hero, "mushroom", hero.position)
        hero.health, hero.shield = health, SHIELD

    def wake_at_home(self, hero: Hero) -> None:
        self.revive(hero, HEARTS)
        self.go_to(hero, "village", "start")


def _unit(x: float, y: float) -> Point:
    length = math.hypot(x, y) or 1
    return x / length, y / length


def _is_beside(hero: Hero, prop: Prop) -> bool:
    return net.zone(hero) is net.zone(prop) and math.dist(hero.feet, prop.position) < 1.2 * TILE
