"""A server at a true 60 Hz, with more real clients than one core can run at that pace.

The clients first play, as slowly as they must, against a forked copy of the server, and their
datagrams are taped. Then the tape is sent to further copies at 60 Hz. All start in the same state
and get the same bytes in the same ticks, so the server cannot tell, which the bytes that it sends
confirm. This needs `fork`, and uses only public names, so that it runs on any release.
"""

import contextlib
import multiprocessing
import socket
import time
from unittest import mock

import arcade_netsync as net
from tests.benchmarks.processes import TICK, in_another_process, paced
from tests.benchmarks.tables import cpu_time

LOSSY = net.Link(rtt=0.15, jitter=0.02, loss=0.05)
# Ticks: of play before the copies are made, and of a copy's life before it is timed.
SETTLING, WARMING = 120, 30


class Clients:
    """Whole clients, which predict, reconcile and place sprites. A subclass steers them."""

    world: type

    def __init__(self, address, count):
        self.tape = tape = [[]]
        self.sockets = sockets = set()

        class Taping(socket.socket):
            def sendto(self, data, to):
                sockets.add(self)
                tape[-1].append((self, data, to))
                return super().sendto(data, to)

        mock.patch("socket.socket", Taping).start()
        self.all = [net.NetworkManager.join(self.world, address, link=LOSSY) for _ in range(count)]

    def steer(self, number, client):
        raise NotImplementedError

    def play(self):
        self.tape.append([])
        for number, client in enumerate(self.all):
            if client.connected:
                self.steer(number, client)
            client.update(TICK)
            assert client.error is None, client.error
        return all(client.connected for client in self.all)

    def start_tape(self):
        self.tape.clear()

    def replay(self, frame):
        for udp in self.sockets:
            with contextlib.suppress(OSError):
                while udp.recv(2048):
                    pass
        for udp, data, to in self.tape[frame]:
            super(type(udp), udp).sendto(data, to)


class Tape:
    """`watch(world)` is called after each taped tick, and its results are kept in `watched`."""

    def __init__(self, clients_class, players, seconds, watch=lambda world: None):
        self._ticks = WARMING + 60 * seconds
        self._resources = contextlib.ExitStack()
        server = net.NetworkManager.serve(clients_class.world, "127.0.0.1:0", max_players=players)
        self._server = self._resources.enter_context(server)
        clients = in_another_process(clients_class, server.address, players)
        self._call = self._resources.enter_context(clients)
        while not self._step():
            pass
        for _ in range(SETTLING):
            self._step()
        watch(server.world)
        self._call("start_tape")
        self.watched, self._sent = _in_a_copy(lambda: self._record(watch))
        self.bytes_a_second = (self._sent - server.stats.bytes_sent) / self._ticks / TICK / players

    def replay(self):
        """Each tick's CPU seconds, with what the World counts as its `own_time`, and the pace."""
        ticks, pace, sent = _in_a_copy(self._replay)
        assert sent == self._sent, "the server has told the tape from the clients"
        return ticks, pace

    def close(self):
        self._resources.close()

    def _step(self):
        joined = self._call("play")
        self._server.update(TICK)
        return joined

    def _record(self, watch):
        watched = []
        for _ in range(self._ticks):
            self._step()
            watched.append(watch(self._server.world))
        return watched[WARMING:], self._server.stats.bytes_sent

    def _replay(self):
        self._call("replay", 0)
        start = time.perf_counter()
        ticks = paced(self._ticks, self._timed_tick)[WARMING:]
        return ticks, self._ticks / (time.perf_counter() - start), self._server.stats.bytes_sent

    def _timed_tick(self, number):
        self._call.answer()
        world = self._server.world
        world.own_time = 0.0
        spent = cpu_time(self._server.update, TICK)
        if number + 1 < self._ticks:
            self._call("replay", number + 1, wait=False)
        return spent, world.own_time


def _in_a_copy(work):
    """The result of `work()` in a fork of this process."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    copy = context.Process(target=lambda: theirs.send(work()))
    copy.start()
    theirs.close()
    result = ours.recv()
    copy.join()
    return result
