"""What a relay costs and what it changes: `python -m tests.benchmarks.relay`. It needs Linux.

Its traffic is on loopback, between this process and a relay that it starts.
"""

import contextlib
import random
import signal
import socket
import statistics
import time
from pathlib import Path
from unittest import mock

import arcade_netsync as net
from arcade_netsync._relay import messages
from tests import scenarios
from tests.benchmarks.tables import print_table, print_versions
from tests.connecting.internet import Internet, two_homes
from tests.connecting.lab import RELAY_COMMAND
from tests.connecting.roles import Count, Echo, frames
from tests.connecting.strangers import Stranger, made_up_code
from tests.programs.running import started

BARE_LOOP = """
import socket
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.bind(("127.0.0.1", 0))
print("Listening on 127.0.0.1:%d" % udp.getsockname()[1])
while True:
    udp.sendto(*udp.recvfrom(2048))
"""
# A relay on every interface also asks which of its addresses each datagram was sent to.
AS_ON_EVERY_INTERFACE = """
from arcade_netsync._transport.udp import UdpNetwork
listen = UdpNetwork.listen
def listen_with_destinations(network, address):
    udp = listen(network, address)
    udp.answer_from_called_address()
    return udp
UdpNetwork.listen = listen_with_destinations
"""
GUESTS, PAYLOAD, SECONDS, ROUNDS = 64, bytes(150), 1.5, 5
BACKLOG = 128
SEEDS = range(1, 5)


class LoopbackStranger(Stranger):
    """The same, on a real socket with a loopback address of its own."""

    def __init__(self, stack, number, relay):
        self.socket = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        self.socket.bind((f"127.1.{number // 250}.{number % 250 + 1}", 0))
        self.socket.connect(relay)
        self.socket.settimeout(5)
        self.secret, self.cookie = number.to_bytes(8, "big"), messages.NO_COOKIE

    def ask(self, message):
        self.socket.send(messages.encode(message))
        return [messages.decode(self.socket.recv(2048))]


def relay_process():
    return started(
        "-c", AS_ON_EVERY_INTERFACE + RELAY_COMMAND[1], "127.0.0.1:0", "--max-mbits=1000"
    )


def address_of(program):
    return "127.0.0.1", int(program.address.rpartition(":")[2])


def cpu_seconds(program):
    return int(Path(f"/proc/{program.process.pid}/schedstat").read_text().split()[0]) / 1e9


def resident_mb(program):
    status = Path(f"/proc/{program.process.pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) / 1024


@contextlib.contextmanager
def held_back(program):
    """Lets datagrams queue up, as they do for a process that uses its whole core."""
    program.process.send_signal(signal.SIGSTOP)
    yield
    program.process.send_signal(signal.SIGCONT)


def cost_of_a_datagram(program, burst, relayed):
    """Bursts go in, and each must have come out before the next. Half go each way."""
    with contextlib.ExitStack() as stack:
        host, *guests = (LoopbackStranger(stack, n, address_of(program)) for n in range(GUESTS + 1))
        if relayed:
            host.prove_address().ask(host.register("AAAAA-AAAAA"))
            for guest in guests:
                guest.prove_address().ask(guest.connect("AAAAA-AAAAA"))
                host.socket.recv(2048)
        legs = []
        for guest in guests:
            for sender, receiver in ((guest, host), (host, guest)):
                ends = sender.socket, (receiver if relayed else sender).socket
                legs.append((*ends, guest.data(PAYLOAD)))
        count, before, end = 0, cpu_seconds(program), time.monotonic() + SECONDS
        while time.monotonic() < end:
            chosen = [legs[(count + n) % len(legs)] for n in range(burst)]
            with held_back(program) if burst == BACKLOG else contextlib.nullcontext():
                for sender, _, data in chosen:
                    sender.send(data)
            for _, receiver, _ in chosen:
                receiver.recv(2048)
            count += burst
            time.sleep(0.0005)
        return (cpu_seconds(program) - before) / count


def datagrams_of_a_player():
    """Each second, in both directions together, for a player who moves."""
    internet = Internet()
    client = internet.guest(internet.machine(), internet.host(internet.machine("symmetric")))
    internet.run(5)
    internet.log = []
    for frame in range(600):
        client.controls.x = frame // 10 % 3 - 1
        internet.step()
    return sum(source[1] == 7778 for _, source, _ in internet.log) / 10


def print_cpu():
    rate, rows = datagrams_of_a_player(), []
    for burst, arrival in ((1, "one by one"), (32, "in bursts"), (BACKLOG, "as a backlog")):
        costs = []
        for _ in range(ROUNDS):
            with relay_process() as relay, started("-c", BARE_LOOP) as bare:
                costs.append(
                    [cost_of_a_datagram(each, burst, each is relay) for each in (relay, bare)]
                )
        ours, floor = (statistics.median(column) for column in zip(*costs, strict=True))
        times = f"{ours * 1e6:.1f} µs", f"{floor * 1e6:.1f} µs"
        rows.append((arrival, *times, f"{ours / floor:.2f}", f"{1 / ours / rate:,.0f}"))
    heads = "Datagrams come", "Relay", "Bare loop", "Ratio", "Players for one core"
    print_table(f"CPU for each datagram. A player has {rate:.0f} a second.", heads, rows)


def print_play():
    rows = []
    for lossy in (False, True):
        link = net.Link(0.15, 0.02 * lossy, 0.05 * lossy)
        for relayed in (False, True):
            with mock.patch.object(scenarios, "Match", two_homes(relayed)):
                shots = [scenarios.shoot_at_the_edge(link, 60, seed, 250) for seed in SEEDS]
                motion = [scenarios.watch_constant_speed(link, 60, seed, 15) for seed in SEEDS]
            hit = sum(each.inside_hit for each in shots) / 1000
            missed = sum(each.outside_missed for each in shots) / 1000
            even = sum(each.even for each in motion) / sum(each.frames for each in motion)
            names = "lossy" if lossy else "clean", "relayed" if relayed else "direct"
            rows.append((*names, f"{hit:.1%}", f"{missed:.1%}", f"{even:.2%}"))
    heads = "Link", "Path", "Inside: hit", "Outside: missed", "Even frames"
    print_table("Play at 150 ms", heads, rows)


def print_flood():
    """Junk and signed registrations from 500 proven addresses, beside a relayed match."""
    dice = random.Random(1)
    with contextlib.ExitStack() as stack:
        relay = stack.enter_context(relay_process())
        # On loopback every guest would go direct.
        stack.enter_context(mock.patch("arcade_netsync._relay.guest.GuestSocket._probe"))
        server = net.NetworkManager.serve(Echo, "127.0.0.1:0", relay=relay.address)
        stack.enter_context(server)
        any(server.code for _ in frames(server, 5))
        client = stack.enter_context(
            net.NetworkManager.join(Echo, server.code, relay=relay.address)
        )
        crowd = [LoopbackStranger(stack, n, address_of(relay)).prove_address() for n in range(500)]
        any(server.update(1 / 60) or client.connected for _ in frames(client, 5))
        rows = [(0, 0, f"{resident_mb(relay):.1f} MB", "", "")]
        for step in range(1, 4):
            behind = 0
            for number, _ in zip(range(400), frames(client, 60), strict=False):
                server.update(1 / 60)
                client.world.net.send(Count(number))
                behind = max(behind, (step - 1) * 400 + number - len(client.world.echoes))
                for each in dice.sample(crowd, 25):
                    each.secret = dice.randbytes(8)
                    claim = messages.encode(each.register(made_up_code(dice), bytes(200)))
                    for data in (claim, claim[:3] + dice.randbytes(60), each.data(PAYLOAD)):
                        each.socket.send(data)
            assert client.connected and client.stats.relayed
            state = f"{resident_mb(relay):.1f} MB", f"{client.stats.loss:.0%}", behind
            rows.append((f"{10_000 * step:,}", f"{20_000 * step:,}", *state))
    heads = "False registrations", "Junk", "Relay's memory", "Match's loss", "Slowest echo (frames)"
    print_table("A flood beside a relayed match", heads, rows)


if __name__ == "__main__":
    print_versions()
    print_cpu()
    print_flood()
    print_play()
