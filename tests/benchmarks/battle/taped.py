"""A server at a true 60 Hz, with more real clients than one core can run at that pace.

The clients first play, as slowly as they must, against a forked copy of the server, and their
datagrams are taped. Then the tape is sent to a second copy at 60 Hz. Both start in the same state
and get the same bytes in the same ticks, so the server cannot tell, which the bytes that it sends
confirm. It uses only public names, so that it runs on any release. It needs `fork`.
"""

import contextlib
import multiprocessing
import socket
import time
from collections import Counter
from statistics import fmean, median
from unittest import mock

import arcade_netsync as net
from demo.bots import Brain
from tests.benchmarks.battle.game import Battle
from tests.benchmarks.processes import TICK, in_another_process, paced
from tests.benchmarks.tables import cpu_time, percentile

LOSSY = net.Link(rtt=0.15, jitter=0.02, loss=0.05)
# Ticks: of play before the copies are made, and of a copy's life before it is timed.
SETTLING, WARMING = 120, 60
REPLAYS = 3


class Clients:
    """Whole clients, which predict and reconcile. The demo's bots' brains are at the controls."""

    def __init__(self, address, count):
        self.tape = tape = [[]]
        self.sockets = sockets = set()

        class Taping(socket.socket):
            def sendto(self, data, to):
                sockets.add(self)
                tape[-1].append((self, data, to))
                return super().sendto(data, to)

        mock.patch("socket.socket", Taping).start()
        self.all = [net.NetworkManager.join(Battle, address, link=LOSSY) for _ in range(count)]
        self.brains = [Brain(client.world, number) for number, client in enumerate(self.all)]

    def play(self):
        self.tape.append([])
        for client, brain in zip(self.all, self.brains, strict=True):
            if client.connected:
                brain.steer(client.world.tank_of(client.world.net.me), client.controls)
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


def in_a_copy(work):
    """The result of `work()` in a fork of this process."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    copy = context.Process(target=lambda: theirs.send(work()))
    copy.start()
    theirs.close()
    result = ours.recv()
    copy.join()
    return result


def measure(players, seconds):
    ticks = WARMING + 60 * seconds
    server = net.NetworkManager.serve(Battle, "127.0.0.1:0", max_players=players)
    with server, in_another_process(Clients, server.address, players) as call:

        def step():
            joined = call("play")
            server.update(TICK)
            return joined

        def tape():
            news = Counter()
            for _ in range(ticks):
                step()
                news.update(type(each).__name__ for each in server.world.news)
                server.world.news.clear()
            return server.stats.bytes_sent, news

        def timed_tick(number):
            call.answer()
            spent = cpu_time(server.update, TICK)
            if number + 1 < ticks:
                call("replay", number + 1, wait=False)
            return spent

        def replay():
            call("replay", 0)
            start = time.perf_counter()
            times = paced(ticks, timed_tick)[WARMING:]
            return times, ticks / (time.perf_counter() - start), server.stats.bytes_sent

        while not step():
            pass
        for _ in range(SETTLING):
            step()
        call("start_tape")
        server.world.news.clear()
        before = server.stats.bytes_sent
        sent, news = in_a_copy(tape)
        times, paces, totals = zip(*(in_a_copy(replay) for _ in range(REPLAYS)), strict=True)
        assert set(totals) == {sent}, "the server has told the tape from the clients"
    return {
        "mean": median(map(fmean, times)),
        "worst": median(percentile(each, 0.99) for each in times),
        "pace": median(paces),
        "bytes": (sent - before) / (ticks * TICK) / players,
        "shots": news["Shot"] / (ticks * TICK),
        "blasts": news["Blast"] / (ticks * TICK),
    }
