"""The same motion through msgpack alone, and through mpgameserver if it is installed."""

import contextlib
import functools
import socket
import threading
import time
from unittest import mock

import msgpack

from tests.benchmarks.crowd.games import Motion
from tests.benchmarks.processes import TICK, in_another_process, paced
from tests.benchmarks.tables import cpu_time
from tests.games import box


def measure_msgpack(count, clients, seconds):
    """Bytes in a dict of everything, and CPU seconds to encode it once for all clients."""
    motion, sizes = Motion([box() for _ in range(count)]), []

    def encode():
        state = {
            n: {"x": s.center_x, "y": s.center_y, "angle": s.angle, "health": s.health}
            for n, s in enumerate(motion.sprites)
        }
        sizes.append(len(msgpack.packb(state)))

    def tick(number):
        if number % 3:
            return 0
        motion.sample()
        return cpu_time(encode)

    spent = sum(paced(60 * seconds, tick))
    return sum(sizes) / len(sizes), spent / len(sizes)


class MpgClients:
    def __init__(self, address, clients):
        from mpgameserver import UdpClient

        self.all = [UdpClient() for _ in range(clients)]
        for client in self.all:
            client.connect(address)
        self.received = 0

    def play(self, seconds):
        def frame(number):
            for client in self.all:
                if client.connected():
                    client.send(bytes(4), retry=0)
                client.update()
                client.update()  # It reads one datagram a call.
                self.received += len(client.getMessages())

        self.received = 0
        paced(60 * seconds, frame)
        return self.received


@functools.cache
def _changes_class():
    from mpgameserver import Serializable

    class Changes(Serializable):
        rows: list = None

    return Changes


def measure_mpgameserver(count, clients, seconds, plain_sleep):
    """Changed entities only, in its own serialiser, encoded once and sent with no retries."""
    import mpgameserver as mpg
    from mpgameserver.connection import PacketHeader

    # Its own sleep wakes every half millisecond, for precision.
    sleep = mock.patch.object(mpg.server, "sleep", time.sleep if plain_sleep else mpg.server.sleep)
    motion, known = Motion([box() for _ in range(count)]), {}
    totals = {"ticks": 0, "snapshots": 0, "bytes": 0, "game": 0.0}

    class Handler(mpg.EventHandler):
        def connect(self, client):
            client.send_interval = 0  # Or it skips ticks, and its queue grows without end.

        def update(self, delta_time):
            totals["ticks"] += 1
            if totals["ticks"] % 3:
                return
            totals["game"] += cpu_time(motion.sample)
            totals["snapshots"] += 1
            now = {n: (n, *s.position, s.angle, s.health) for n, s in enumerate(motion.sprites)}
            data = _changes_class()(
                rows=[row for n, row in now.items() if known.get(n) != row]
            ).dumpb()
            known.update(now)
            for client in context.connections.values():
                client.send(data)

    class Counting(socket.socket):
        def sendto(self, data, address):
            totals["bytes"] += len(data)
            return super().sendto(data, address)

    def listen():
        with contextlib.suppress(OSError):
            while True:
                data, sender = udp.recvfrom(2048)
                thread.append(sender, PacketHeader.from_bytes(True, data), data)

    context = mpg.ServerContext(Handler(), mpg.EllipticCurvePrivateKey.new())
    context.setInterval(TICK)
    udp = Counting(type=socket.SOCK_DGRAM)
    udp.bind(("127.0.0.1", 0))
    with udp, sleep, in_another_process(MpgClients, udp.getsockname(), clients) as call:
        thread = mpg.server.UdpServerThread(udp, context)
        thread.start()
        threading.Thread(target=listen, daemon=True).start()
        call("play", 3)
        assert len(context.connections) == clients
        totals.update(snapshots=0, bytes=0, game=0.0)
        start = time.process_time()
        received = call("play", seconds)
        spent, found = time.process_time() - start - totals["game"], dict(totals)
        context._active = False
        thread.join()
    snapshots = found["snapshots"]
    assert received > 0.95 * snapshots * clients, "it fell behind"
    return found["bytes"] / snapshots / clients, spent / snapshots
