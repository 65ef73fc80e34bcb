"""The programs that run in the lab: `python -m tests.connecting.roles ROLE ...`.

Each reports in lines of JSON. None imports Arcade, so that they start quickly.
"""

import dataclasses
import json
import sys
import time

import arcade_netsync as net


@dataclasses.dataclass
class Count:
    number: int


class Echo(net.World):
    """The server sends each number back."""

    def setup(self):
        self.echoes = []

    @net.on_server(Count)
    def on_count(self, count, peer):
        self.net.send(count, to=peer)

    @net.on_client(Count)
    def on_echo(self, count):
        self.echoes.append(count.number)


def frames(thing, seconds):
    """Update a manager or a finder on the wall clock, and yield the time since the start."""
    start = last = time.perf_counter()
    while last - start < seconds:
        now = time.perf_counter()
        thing.update(now - last)
        last = now
        yield time.perf_counter() - start
        time.sleep(max(now + 1 / 60 - time.perf_counter(), 0))


def report(**facts):
    print(json.dumps(facts), flush=True)


def path(manager):
    return {"relayed": manager.stats.relayed, "tunnelled": manager.stats.tunnelled}


def serve(*flags):
    sys.argv[1:] = flags
    net.run(Echo, None)


def join(address, tries="1"):
    """Join, wait up to a second for a direct path, and leave."""
    for _ in range(int(tries)):
        with net.NetworkManager.join(Echo, address) as client:
            took = longest = 0.0
            for now in frames(client, 60):
                if took and not client.code:  # It is still seeking the relay.
                    longest = max(longest, now - took)
                took = now
                if client.connected or client.error:
                    break
            any(not client.stats.relayed for _ in frames(client, 1))
            report(
                seconds=took,
                longest_frame=longest,
                **path(client),
                error=client.error and str(client.error),
            )


def count(address):
    """Send a number in every frame, and report twice a second the longest pause in the echoes."""
    with net.NetworkManager.join(Echo, address) as client:
        sent, heard, last_echo, last_report, pause = 0, 0, None, 0.0, 0.0
        for now in frames(client, 120):
            assert client.error is None, client.error
            if client.connected or sent:
                client.world.net.send(Count(sent))
                sent += 1
            echoes = client.world.echoes
            if len(echoes) > heard:
                pause = max(pause, now - (last_echo or now))
                heard, last_echo = len(echoes), now
                if now - last_report > 0.5:
                    last_report, whole = now, echoes == list(range(heard))
                    report(pause=pause, whole=whole, **path(client))
                    pause = 0.0


def stay(address):
    """Report when it starts or stops playing or hosting, and each half second of play."""
    with net.NetworkManager.join(Echo, address) as client:
        last = None
        for _ in frames(client, 120):
            assert client.error is None, client.error
            state = client.connected, client.server is not None, client.world.tick // 30
            if state != last:
                last, names = state, ("connected", "hosts", "beat")
                report(**dict(zip(names, state, strict=True)), server=client.fingerprint)


def open_port():
    """Report the public address and the longest frame until then, and exit without `close`."""
    server, longest, last = net.NetworkManager.serve(Echo, open_port=True), 0.0, 0.0
    for now in frames(server, 30):
        longest, last = max(longest, now - last), now
        if server.public_address or server.problems:
            break
    report(address=server.public_address, seconds=last, longest_frame=longest)


def find(relay=None):
    """Report the list whenever it changes."""
    with net.GameFinder(Echo, relay) as finder:
        shown = []
        for now in frames(finder, 120):
            if finder.games != shown:
                shown = finder.games
                report(seconds=now, games={game.title: game.address for game in shown})


if __name__ == "__main__":
    {role.__name__: role for role in (serve, join, count, stay, open_port, find)}[sys.argv[1]](
        *sys.argv[2:]
    )
