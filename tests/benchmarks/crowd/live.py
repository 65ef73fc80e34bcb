"""A server in this process and real clients in another, over loopback with encryption on.

The server sleeps until each 60 Hz tick is due. It also waits for the clients' last frame, so that
where they are too many for the other core it runs slower than real time, but never warmer. Once
loaded, all clients but the first stop unpacking and drawing, which the server cannot tell.
"""

import math
import random
import time
import types
from typing import NamedTuple

import numpy as np

import arcade_netsync as net
from arcade_netsync._replication.replica import News
from tests.benchmarks.crowd.games import sized, wander
from tests.benchmarks.processes import TICK, in_another_process, paced
from tests.benchmarks.tables import cpu_time
from tests.games import BAD_WIFI


class Clients:
    def __init__(self, world, count, address, clients):
        world, self.dice = sized(world, count), random.Random(1)
        self.all = [net.NetworkManager.join(world, address, link=BAD_WIFI) for _ in range(clients)]

    def frame(self):
        for client in self.all:
            wander(client.controls, self.dice)
            client.update(TICK)
            assert client.error is None, client.error
            if client.connected and client is not self.all[0]:
                _stop_drawing(client._client.session.receiver)
        return all(client.connected for client in self.all)

    def poses(self):
        return [(*thing.position, thing.angle) for thing in self.all[0].world.things]

    def bare_frame(self, sizes):
        """For the floor: send these packets, by port, and throw away what has arrived."""
        for client in self.all:
            line = client._client.dialer.line
            udp = line.socket.inner
            udp.receive(0)
            for size in sizes.get(udp.address[1], ()):
                udp.send(line.channel.encrypt(bytes(size)), line.server)


def _stop_drawing(receiver):
    replica = receiver.replica
    if "read" not in vars(replica):
        nothing = np.zeros(0, int), np.zeros((0, 4), int), [], [], []
        replica.read = lambda index, section: News(index, slice(0), *nothing, index)
        replica.apply = lambda news: replica.advance(news.index)
        receiver.screen.interpolator.draw = lambda view: None  # The last release's.
        receiver.screen.interpolator.poses = lambda view: types.SimpleNamespace(
            poses={}, positions=(), angles=()
        )


class Result(NamedTuple):
    # CPU seconds: the library's share of each tick, each whole tick, and each tick of the floor.
    library: list
    ticks: list
    floor: list
    bytes_per_snapshot: float
    ticks_a_second: float
    # Pixels and degrees between drawn and true poses, once motion has stopped.
    errors: tuple


def measure(world, count, clients, seconds):
    server = net.NetworkManager.serve(sized(world, count), "127.0.0.1:0", max_players=clients)
    with server, in_another_process(Clients, world, count, server.address, clients) as call:

        def tick(number):
            before = server.world.own_time
            whole = cpu_time(server.update, TICK)
            return whole - (server.world.own_time - before), whole, call("frame", wait=False)

        while not paced(30, tick)[-1][2]:
            pass
        paced(120, tick)
        sent, start = server.stats.bytes_sent, time.perf_counter()
        library, ticks, _ = zip(*paced(60 * seconds, tick), strict=True)
        pace = 60 * seconds / (time.perf_counter() - start)
        size = (server.stats.bytes_sent - sent) / (20 * seconds * clients)
        if world.sight:
            return Result(library, ticks, [], size, pace, ())
        traffic = _overhear(server, tick)
        server.world.moving = False
        paced(90, tick)
        errors = _errors(server.world.things, call("poses"))
        return Result(library, ticks, _floor(server, call, traffic, seconds), size, pace, errors)


def _errors(things, drawn):
    pixels = degrees = 0
    assert len(drawn) == len(things)
    for thing in things:
        x, y, angle = min(drawn, key=lambda pose: math.dist(pose[:2], thing.position))
        pixels = max(pixels, abs(thing.center_x - x), abs(thing.center_y - y))
        degrees = max(degrees, abs((thing.angle - angle + 180) % 360 - 180))
    return pixels, degrees


def _overhear(manager, tick):
    """For each of 120 ticks: the packets' sizes that came in by port, and went out by route."""
    server, traffic = manager._server, []
    take, sessions = server.take_packet, server.sessions.values()

    def note_in(route, packet, arrived):
        traffic[-1][0].setdefault(route.address[1], []).append(len(packet))
        take(route, packet, arrived)

    def noting_out(session, transmit):
        def note_out(packet):
            traffic[-1][1].append((session.route, bytes(len(packet))))
            transmit(packet)

        return note_out

    server.take_packet = note_in
    for session in sessions:
        session.connection._transmit = noting_out(session, session.connection._transmit)
    paced(120, lambda number: (traffic.append(({}, [])), tick(number)))
    traffic.append(({}, []))
    return traffic[:-1]


def _floor(manager, call, traffic, seconds):
    """Receive, decrypt, encrypt and send the same datagrams, and do nothing else."""
    udp = manager._server.socket.inner._socket
    sessions = {
        address: route.channel.ssl for address, route in manager._server.endpoint.routes.items()
    }

    def exchange(outgoing):
        try:
            while True:
                data, sender = udp.recvfrom(2048)
                ssl = sessions[sender]
                ssl.bio_write(data)
                ssl.recv(2048)
        except BlockingIOError:
            pass
        for route, packet in outgoing:
            ssl = route.channel.ssl
            ssl.send(packet)
            udp.sendto(ssl.bio_read(2048), route.address)

    def tick(number):
        spent = cpu_time(exchange, traffic[number % len(traffic)][1])
        call("bare_frame", traffic[(number + 1) % len(traffic)][0], wait=False)
        return spent

    return paced(60 * seconds, tick)
