"""The shooter's rules. Nothing here draws, so the same code is the dedicated server."""

import math
from collections import deque

import arcade
import pymunk
from pymunk import Vec2d

import arcade_netsync as net

from . import maps
from .bots import Brain
from .things import (
    COLORS,
    FULL_GRENADES,
    FULL_HEALTH,
    GRENADE_RADIUS,
    IMAGES,
    MAX_CHAT,
    TANK_RADIUS,
    Blast,
    Chat,
    Controls,
    Crate,
    Drone,
    Grenade,
    Notice,
    Shot,
    Tank,
)

# Pixels, pixels a second and points of health. The space's damping eats a part of SPEED.
SPEED, GRIP, RIFLE_RANGE, RIFLE_DAMAGE = 290, 80, 1500, 20
THROW_SPEED, BLAST_RADIUS, BLAST_DAMAGE, BLAST_PUSH = 1300, 140, 90, 2200
# Ticks.
SECOND = 60
RELOAD, RESPAWN, DRONE_RETURN, CHAT_PAUSE = 14, 2 * SECOND, 12 * SECOND, SECOND // 2
ROUND, INTERMISSION = 180 * SECOND, 6 * SECOND
KILLS_TO_WIN = 10


class Shooter(net.World):
    controls = Controls
    space: pymunk.Space
    bots = 3

    # A peer's id to its kills and deaths.
    scores = net.field(dict[int, tuple[int, int]]())
    seconds_left = net.field(0)
    winner = net.field("")

    def setup(self) -> None:
        self.space = pymunk.Space()
        self.space.damping = 0.02
        # Sleeping crates cost no time in a replay and no bytes.
        self.space.sleep_time_threshold, self.space.idle_speed_threshold = 0.2, 8
        self.stones = arcade.SpriteList[arcade.Sprite]()
        self.crates = arcade.SpriteList[Crate]()
        self.tanks = arcade.SpriteList[Tank]()
        self.grenades = arcade.SpriteList[Grenade]()
        self.drones = arcade.SpriteList[Drone]()
        # What has happened lately, for a View to take and show.
        self.news: deque[Shot | Blast | Notice] = deque(maxlen=100)
        if self.is_server:
            self.brains: list[tuple[net.Peer, Brain]] = []
            self.respawn_at: dict[net.Peer, int] = {}
            self.last_spoke: dict[net.Peer, int] = {}
            self.rounds = self.drone_at = 0
            self.start_round()
            for number in range(1, self.bots + 1):
                self.brains.append((self.net.add_bot(f"Bot {number}"), Brain(self, number)))

    # Prefabs run on every peer.

    @net.prefab
    def arena(self, name: str) -> arcade.Sprite:
        self.map_name = name
        for cell in maps.cells(name, "#"):
            image, place = f"{IMAGES}/tiles/brickGrey.png", maps.center_of(cell)
            self.stones.append(arcade.Sprite(image, maps.TILE / 128, *place))
        self.stones.color = 165, 170, 190, 255
        for box in maps.wall_runs(name):
            wall = pymunk.Poly.create_box_bb(self.space.static_body, pymunk.BB(*box))
            wall.elasticity = 0.8
            self.space.add(wall)
        for cell in maps.cells(name, "c"):
            crate = Crate(maps.center_of(cell))
            self.crates.append(crate)
            self.space.add(crate.body, crate.shape)
            net.attach(crate, net.Predicted(everyone=True), body=crate.body)
        return arcade.Sprite()

    @net.prefab
    def tank(self, color: str) -> Tank:
        tank = Tank(color)
        self.tanks.append(tank)
        self.space.add(tank.body, tank.shape)
        net.attach(
            tank,
            net.Predicted(self.drive, state=["reloading", "grenades"]),
            net.Interpolated(),
            net.LagCompensated(),
            net.ServerAuthoritative(
                health=FULL_HEALTH,
                grenades=net.field(FULL_GRENADES, owner_only=True),
                reloading=net.field(0, owner_only=True),
            ),
            body=tank.body,
        )
        return tank

    @net.prefab
    def grenade(self) -> Grenade:
        grenade = Grenade()
        self.grenades.append(grenade)
        self.space.add(grenade.body, grenade.shape)
        net.attach(
            grenade, net.Predicted(self.burn, state=["fuse"]), net.Interpolated(), body=grenade.body
        )
        return grenade

    @net.prefab
    def drone(self) -> Drone:
        drone = Drone()
        self.drones.append(drone)
        net.attach(drone, net.Extrapolated(), net.LagCompensated())
        return drone

    # Step functions run on the server and on the owner's client.

    def drive(self, tank: Tank, controls: Controls, dt: float) -> None:
        heading = Vec2d(controls.x, controls.y)
        if heading.length or tank.body.velocity.length > 5:  # A force would keep it awake.
            wanted = heading * SPEED / max(heading.length, 1)
            tank.body.force = (wanted - tank.body.velocity) * GRIP
        aim = Vec2d(*controls.aim) - tank.position
        # The texture points down.
        tank.angle = round(-90 - aim.angle_degrees)
        tank.reloading = max(tank.reloading - 1, 0)
        if controls.fire and not tank.reloading and aim.length:
            tank.reloading = RELOAD
            self.shoot(tank, aim.normalized())
        if controls.throw and tank.grenades and aim.length:
            tank.grenades -= 1
            hand = aim.normalized() * (TANK_RADIUS + GRENADE_RADIUS + 1) + tank.position
            grenade = self.spawn(self.grenade(), owner=net.owner(tank), position=hand)
            grenade.body.velocity = aim.scale_to_length(min(4 * aim.length, THROW_SPEED))

    def shoot(self, tank: Tank, direction: Vec2d) -> None:
        shooter, end = net.owner(tank), direction * RIFLE_RANGE + tank.position
        with self.rewind(shooter) as past:
            hit = past.raycast(tank.position, end, ignore=tank)
        target = hit.sprite if hit else None
        muzzle = direction * TANK_RADIUS + tank.position
        on_target = isinstance(target, Tank | Drone)
        self.announce(Shot(shooter, muzzle, hit.point if hit else end, on_target))
        if self.is_server and isinstance(target, Tank):
            self.hurt(target, RIFLE_DAMAGE, shooter)
        elif self.is_server and isinstance(target, Drone):
            self.announce(Blast(target.position, 45), target)
            target.kill()
            self.drone_at = self.tick + DRONE_RETURN
            tank.health, tank.grenades = FULL_HEALTH, FULL_GRENADES

    def burn(self, grenade: Grenade, controls: Controls, dt: float) -> None:
        grenade.fuse -= 1
        if grenade.fuse > 0:
            return
        center, thrower = grenade.body.position, net.owner(grenade)
        self.announce(Blast(center, BLAST_RADIUS))
        grenade.kill()
        for crate in self.crates:
            away = crate.body.position - center
            if away.length < BLAST_RADIUS:
                push = away.normalized() * BLAST_PUSH * (1.3 - away.length / BLAST_RADIUS)
                crate.body.apply_impulse_at_world_point(push, crate.body.local_to_world((4, 0)))
        for tank in list(self.tanks) if self.is_server else ():
            closeness = 1 - center.get_distance(tank.position) / BLAST_RADIUS
            if closeness > 0 and not self.wall_between(center, tank.position):
                self.hurt(tank, math.ceil(BLAST_DAMAGE * closeness), thrower)

    def wall_between(self, start: maps.Point, end: maps.Point) -> bool:
        crossed = self.space.segment_query(start, end, 0, pymunk.ShapeFilter())
        return any(each.shape and each.shape.body is self.space.static_body for each in crossed)

    def announce(self, event: Shot | Blast, sprite: arcade.Sprite | None = None) -> None:
        self.net.emit(event, sprite)
        if self.is_server:  # The split view draws the server too.
            self.news.append(event)

    @net.on_client(Shot)
    def on_shot(self, shot: Shot) -> None:
        self.news.append(shot)

    @net.on_client(Blast)
    def on_blast(self, blast: Blast) -> None:
        self.news.append(blast)

    @net.on_client(Notice)
    def on_notice(self, notice: Notice) -> None:
        self.news.append(notice)

    # The rest runs on the server alone.

    @net.on_server(Chat)
    def on_chat(self, chat: Chat, peer: net.Peer) -> None:
        text = "".join(filter(str.isprintable, chat.text[:MAX_CHAT])).strip()
        if text and self.tick >= self.last_spoke.get(peer, -CHAT_PAUSE) + CHAT_PAUSE:
            self.last_spoke[peer] = self.tick
            self.net.send(Notice(f"{peer.name}: {text}", spoken=True))

    def on_join(self, peer: net.Peer) -> None:
        self.scores[peer.id] = 0, 0
        self.respawn(peer)
        self.net.send(Notice(f"{peer.name} joined"))

    def on_leave(self, peer: net.Peer) -> None:
        del self.scores[peer.id]
        self.respawn_at.pop(peer, None)
        self.last_spoke.pop(peer, None)
        self.net.send(Notice(f"{peer.name} left"))

    def on_tick(self, dt: float) -> None:
        for peer, brain in self.brains:
            brain.steer(self.tank_of(peer), peer.controls)
        for peer, tick in list(self.respawn_at.items()):
            if tick <= self.tick:
                self.respawn(peer)
        if not self.drones and self.tick >= self.drone_at:
            self.spawn(self.drone())
        for drone in self.drones:
            turn = 0.45 * self.tick * dt
            drone.center_x = maps.WIDTH * (0.5 + 0.4 * math.sin(turn))
            drone.center_y = maps.HEIGHT * (0.5 + 0.35 * math.sin(2 * turn))
            drone.angle = 90 - Vec2d(math.cos(turn), math.cos(2 * turn)).angle_degrees
        self.seconds_left = math.ceil((self.ends_at - self.tick) / SECOND)
        if self.winner and self.tick >= self.ends_at:
            self.level.kill()
            self.start_round()
        elif self.tick >= self.ends_at:
            self.end_round()

    def tank_of(self, peer: net.Peer | None) -> Tank | None:
        return next((tank for tank in self.tanks if net.owner(tank) is peer), None)

    def respawn(self, peer: net.Peer) -> None:
        def room_around(place: maps.Point) -> float:
            return min((math.dist(place, tank.position) for tank in self.tanks), default=0)

        self.respawn_at.pop(peer, None)
        place = max(map(maps.center_of, maps.cells(self.map_name, "S")), key=room_around)
        tank = self.spawn(self.tank(COLORS[peer.id % len(COLORS)]), owner=peer, position=place)
        tank.born = self.tick

    def hurt(self, tank: Tank, damage: int, attacker: net.Peer | None) -> None:
        victim = net.owner(tank)
        if self.winner or victim is None or attacker is None:
            return
        tank.health = max(tank.health - damage, 0)
        if tank.health:
            return
        self.announce(Blast(tank.position, 55), tank)
        tank.kill()
        self.respawn_at[victim] = self.tick + RESPAWN
        self.add_score(victim, deaths=1)
        if attacker is victim:
            self.net.send(Notice(f"{victim.name} blew up"))
        else:
            self.net.send(Notice(f"{attacker.name} destroyed {victim.name}"))
            self.add_score(attacker, kills=1)

    def add_score(self, peer: net.Peer, kills: int = 0, deaths: int = 0) -> None:
        old_kills, old_deaths = self.scores[peer.id]
        self.scores[peer.id] = old_kills + kills, old_deaths + deaths
        if old_kills + kills >= KILLS_TO_WIN:
            self.end_round()

    def ranking(self) -> list[tuple[net.Peer, int, int]]:
        """Each peer with its kills and deaths, the leader first. It works on clients too."""
        rows = [(peer, *self.scores.get(peer.id, (0, 0))) for peer in self.net.peers]
        return sorted(rows, key=lambda row: (-row[1], row[2]))

    def end_round(self) -> None:
        self.winner = next((peer.name for peer, kills, _ in self.ranking() if kills), "Nobody")
        self.ends_at = self.tick + INTERMISSION

    def start_round(self) -> None:
        names = list(maps.MAPS)
        self.level = self.spawn(self.arena(names[self.rounds % len(names)]))
        self.rounds += 1
        self.ends_at, self.winner = self.tick + ROUND, ""
        for sprite in (*self.tanks, *self.grenades):
            sprite.kill()
        for peer in self.net.peers:
            self.scores[peer.id] = 0, 0
            self.respawn(peer)
