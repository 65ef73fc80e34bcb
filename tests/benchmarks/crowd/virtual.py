"""What is measured in a `Match`, with no socket."""

import gc
import tracemalloc
import weakref

from arcade_netsync.testing import Match
from docs.hello import Arena
from tests.benchmarks.crowd.games import Crowd, Motion, sized
from tests.benchmarks.tables import cpu_time
from tests.games import BAD_WIFI, run_until, wander


class Stampede(Crowd):
    """Every sprite moves, so the client has none to skip."""

    def setup(self):
        super().setup()
        if self.is_server:
            self.motion = Motion(list(self.things))
            self.motion.strides = [(thing, 5 + n / 20) for n, thing in enumerate(self.things)]


def client_frame(world, frames=1800):
    """CPU seconds a frame for a client of 200 sprites, and for assigning their poses."""
    match = Match(world, clients=1, link=BAD_WIFI)
    client, times = match.clients[0], [0.0, 0.0]
    match.run(2)
    bare, update = Match(world, clients=1).clients[0].world.things, client.update

    def timed(dt):
        times[0] += cpu_time(update, dt)

    def assign(poses):
        for sprite, (position, angle) in zip(bare, poses, strict=True):
            sprite.position = position
            sprite.angle = angle

    client.update = timed
    for _ in range(frames):
        match.step()
        times[1] += cpu_time(assign, [(t.position, t.angle) for t in client.world.things])
    return times[0] / frames, times[1] / frames


def server_memory(count, clients):
    """Bytes that the server frees when it goes: its sprites, history and connections."""
    tracemalloc.start()
    match = Match(sized(Crowd, count), clients=0, link=BAD_WIFI)
    joined = [match.join(wait=False) for _ in range(clients)]
    run_until(match, lambda: all(client.connected for client in joined), 30)
    match.run(4)
    gc.collect()
    before = tracemalloc.get_traced_memory()[0]
    world = weakref.ref(match.server.world)
    match.crash()  # A goodbye would run the clients on, and change what they hold.
    match.server = match._dedicated = None
    gc.collect()
    assert world() is None, "something still holds the server"
    freed = before - tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return freed


def idle_bytes(count):
    """Bytes in a snapshot when nothing moves."""
    match = Match(sized(Crowd, count), clients=0)
    match.server.world.moving = False
    client = match.join()
    match.run(1)
    before = client.stats.bytes_received
    match.run(2)
    return (client.stats.bytes_received - before) / 40


def hello_upload(fps):
    match = Match(Arena, link=BAD_WIFI)
    before = match.clients[0].stats.bytes_sent
    wander(match, 20, dt=1 / fps)
    return (match.clients[0].stats.bytes_sent - before) / 20
