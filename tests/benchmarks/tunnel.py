"""Networks with no UDP: `python -m tests.benchmarks.tunnel [joins|moves|play|crowd]...`.

It needs root and the lab's packages. All of it runs in the lab, on the wall clock, with 40 ms there
and back between the two homes.
"""

import contextlib
import ctypes
import itertools
import os
import random
import resource
import socket
import statistics
import sys
import time
from unittest import mock

from websockets.frames import Opcode

import arcade_netsync as net
from arcade_netsync._relay import messages
from tests import scenarios
from tests.benchmarks.relay import cpu_seconds, resident_mb
from tests.benchmarks.release import RELEASE, unpacked
from tests.benchmarks.tables import print_table
from tests.connecting.lab import RELAY, ROLES, Lab, lacking
from tests.connecting.roles import report
from tests.connecting.school import RELAY_NAME, block_udp, start_proxy, start_rented_machine
from tests.connecting.strangers import Stranger, made_up_code
from tests.connecting.test_lab import code_of, wait_for_echoes
from tests.connecting.websockets_by_hand import REQUEST, frame

DELAY, TRIES, SETTLE = 10, 10, 7
SEEDS, SHOTS, WATCHED = range(1, 4), 100, 20
IDLE, DEAF, SLOW, ROUNDS, ROUND = 2000, 200, 500, 4, 15
RELEASED_RELAY = "from arcade_netsync._app.relay_command import main; main()"


def ready_to_join(lab, proxied=False):
    """Start a relay and a host. Returns a function that joins once, and gives the report."""
    env, relay = start_rented_machine(lab), RELAY
    if proxied:
        env["https_proxy"], env["no_proxy"], relay = start_proxy(lab, "b"), "", RELAY_NAME
    return joiner(lab, relay, env)


def joiner(lab, relay=RELAY, env=None):
    code = f"{lab.server('a', '--relay', RELAY).first_report()['code']}@{relay}"
    # A new process each time, since the first tunnel has imports to pay for.
    return lambda: lab.python("b", *ROLES, "join", code, env=env).finish()[0]


def join_row(name, tries):
    assert not any(each["error"] for each in tries), tries
    took = [each["seconds"] for each in tries]
    frames = [each["longest_frame"] for each in tries if "longest_frame" in each]
    frame = f"{statistics.median(frames) * 1000:.0f} ms" if frames else ""
    return name, f"{statistics.median(took):.2f} s", f"{max(took):.2f} s", frame


def print_joins():
    with (
        unpacked(["arcade_netsync", "tests"]) as released,
        Lab("cone", "cone", delay=DELAY, tree=released) as old_lab,
        Lab("cone", "cone", delay=DELAY) as lab,
    ):
        old_lab.python("net", "-c", RELEASED_RELAY).wait_for("Listening on")
        join_then, join_now = joiner(old_lab), ready_to_join(lab)
        # They take turns, so that both meet the same noise.
        then, now = zip(*((join_then(), join_now()) for _ in range(TRIES)), strict=True)
    rows = [join_row(f"UDP works, at commit {RELEASE}", then), join_row("UDP works", now)]
    cases = {
        "No UDP at the guest": ("cone", "no-udp"),
        "No UDP at the host": ("no-udp", "cone"),
        "No UDP at either": ("no-udp", "no-udp"),
        "The guest has only a proxy, to nginx on 443": ("cone", "proxied"),
    }
    for name, kinds in cases.items():
        with Lab(*kinds, delay=DELAY) as lab:
            join = ready_to_join(lab, "proxied" in kinds)
            rows.append(join_row(name, [join() for _ in range(TRIES)]))
    heads = "Network", "Median", "Slowest", "Longest frame until the relay answers, median"
    print_table(f"Joining by a code, {TRIES} times", heads, rows)


def print_moves():
    rows = []
    for path, host_kind in {"direct": "cone", "relayed": "symmetric"}.items():
        for side, homes in {"guest": "b", "host": "a", "both": "ab"}.items():
            with Lab(host_kind, "cone", delay=DELAY) as lab:
                lab.relay()
                guest = lab.python("b", *ROLES, "count", code_of(lab.server("a", "--relay", RELAY)))
                wait_for_echoes(guest, relayed=path == "relayed")
                pauses = []
                for blocked in (True, False):
                    seen = len(guest.reports())
                    for home in homes:
                        block_udp(lab, home, blocked)
                    time.sleep(SETTLE)
                    echoes = guest.reports()[seen:]
                    assert echoes[-1]["whole"]
                    assert echoes[-1]["tunnelled"] == (blocked and "b" in homes)
                    assert echoes[-1]["relayed"] == (blocked or path == "relayed")
                    pauses.append(f"{max(each['pause'] for each in echoes):.2f} s")
            rows.append((path, side, *pauses))
    heads = "Path", "UDP changes for", "It stops", "It works again"
    print_table("The longest pause in reliable echoes, none of which is lost", heads, rows)


class LabMatch:
    """A stand-in for `Match`, for `tests.scenarios`. Each manager works in its home's namespace."""

    def __init__(self, lab, world):
        self._places = {
            machine: lab.enter_context(open(f"/run/netns/{lab.namespace(machine)}"))  # noqa: SIM115
            for machine in ("net", "b")
        }
        self._places["outside"] = lab.enter_context(open("/proc/self/ns/net"))  # noqa: SIM115
        self._running, self.time, self._start = {}, 0.0, time.perf_counter()
        self.server = self._add("net", net.NetworkManager.serve, world, relay=RELAY)
        while not self.server.code:
            self.step()
        client = self._add("b", net.NetworkManager.join, world, self.server.code, relay=RELAY)
        self.clients = [client]
        while not client.connected:
            self.step()

    def step(self, dt=1 / 60):
        assert self.time < 120
        self.time += dt
        time.sleep(max(self._start + self.time - time.perf_counter(), 0))
        for machine, manager in self._running.items():
            with self._inside(machine):
                manager.update(dt)

    def run(self, seconds, dt=1 / 60):
        for _ in range(round(seconds / dt)):
            self.step(dt)

    def close(self):
        for machine, manager in self._running.items():
            with self._inside(machine):
                manager.close()

    def _add(self, machine, start, *arguments, **settings):
        with self._inside(machine):
            self._running[machine] = start(*arguments, **settings)
        return self._running[machine]

    @contextlib.contextmanager
    def _inside(self, machine):
        assert _LIBC.setns(self._places[machine].fileno(), 0) == 0
        try:
            yield
        finally:
            _LIBC.setns(self._places["outside"].fileno(), 0)


def play(guest_kind, loss, seed):
    """The host is beside the relay, so that all the delay and loss lie on the guest's line."""
    matches = []

    def new_match(world, **_):
        for earlier in matches:
            earlier.close()
        matches.append(LabMatch(lab, world))
        return matches[-1]

    with Lab("cone", guest_kind, delay=2 * DELAY) as lab:
        lab.relay()
        chain = (
            f"type filter hook forward priority -10; numgen random mod 100 < {loss} counter drop;"
        )
        lab.run("rb", "nft", f"table ip line {{ chain lose {{ {chain} }}; }}")
        with mock.patch.object(scenarios, "Match", new_match):
            shots = scenarios.shoot_at_the_edge(None, 60, seed, SHOTS)
            motion = scenarios.watch_constant_speed(None, 60, seed, WATCHED)
        stats = matches[-1].clients[0].stats
        matches[-1].close()
        assert "packets 0" not in lab.run("rb", "nft", "list", "table", "ip", "line")
    assert stats.tunnelled == (guest_kind == "no-udp")
    return shots, motion, stats.interpolation_delay


def print_play():
    rows, paths = [], {"UDP": "cone", "Tunnel": "no-udp"}
    for loss in (1, 5):
        # The paths take turns, so that both meet the same noise.
        runs = [[play(kind, loss, seed) for kind in paths.values()] for seed in SEEDS]
        for path, results in zip(paths, zip(*runs, strict=True), strict=True):
            shots, motion, delays = zip(*results, strict=True)
            hit = statistics.mean(each.inside_hit for each in shots) / SHOTS
            missed = statistics.mean(each.outside_missed for each in shots) / SHOTS
            even = statistics.mean(each.even / each.frames for each in motion)
            figures = f"{hit:.1%}", f"{missed:.1%}", f"{even:.2%}"
            rows.append((f"{loss}%", path, *figures, f"{statistics.mean(delays) * 1000:.0f} ms"))
    heads = "Loss", "Path", "Inside: hit", "Outside: missed", "Even frames", "Interpolation delay"
    print_table("Play at 40 ms", heads, rows)


class Caller(Stranger):
    """One connection of the crowd, which calls again whenever the relay has hung up."""

    def __init__(self, number):
        self._source = f"127.1.{number // 250}.{number % 250 + 1}", 0
        self._kind = "idle" if number < IDLE else "deaf" if number < IDLE + DEAF else "slow"
        self.secret, self._stream = number.to_bytes(8, "big"), None

    def is_connected(self):
        established = b"\x01"
        stream = self._stream
        return bool(stream) and stream.getsockopt(socket.SOL_TCP, socket.TCP_INFO, 1) == established

    def act(self):
        with contextlib.suppress(OSError):
            if not self.is_connected():
                self._call()
            elif self._kind == "deaf":
                self._stream.send(self._demands)

    def ask(self, message):
        self._stream.sendall(frame(messages.encode(message)))
        answer = self._stream.recv(4096)
        return [messages.decode(answer[2 : 2 + answer[1]])]

    def _call(self):
        if self._stream:
            self._stream.close()
        self._stream = socket.create_connection(("127.0.0.1", 7778), 5, self._source)
        self._stream.sendall(REQUEST[:20] if self._kind == "slow" else REQUEST)
        if self._kind == "deaf":
            self._stream.recv(4096)
            self.cookie = messages.NO_COOKIE
            self.prove_address()
            # Each lists a match and asks for the whole list, which is 50 kB.
            requests = self.register(made_up_code(random), bytes(240)), self.browse()
            self._demands = b"".join(frame(messages.encode(each)) for each in requests)
            self._demands += frame(bytes(125), Opcode.PING) * 10
        self._stream.setblocking(False)


def be_the_crowd():
    """On the relay's own machine, in the lab. Each caller acts once a second."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
    crowd, start = [Caller(number) for number in range(IDLE + DEAF + SLOW)], time.monotonic()
    random.Random(1).shuffle(crowd)
    print("Calling", flush=True)
    for turn, caller in enumerate(itertools.chain(*[crowd] * (ROUNDS * ROUND + 5))):
        time.sleep(max(start + turn / len(crowd) - time.monotonic(), 0))
        caller.act()
        if caller is crowd[-1]:
            report(connected=sum(each.is_connected() for each in crowd))


def print_crowd():
    with Lab("symmetric", "no-udp", delay=DELAY) as lab:
        relay = lab.relay()
        guest = lab.python("b", *ROLES, "count", code_of(lab.server("a", "--relay", RELAY)))
        wait_for_echoes(guest, relayed=True)
        rows, crowd = [], None
        for number in range(ROUNDS + 1):
            seen, cpu = len(guest.reports()), cpu_seconds(relay)
            time.sleep(ROUND)
            echoes = guest.reports()[seen:]
            assert echoes[-1]["whole"] and echoes[-1]["tunnelled"]
            assert crowd is None or crowd.process.poll() is None, crowd.output
            counts = crowd.reports()[-5:] if crowd else []
            callers = max((each["connected"] for each in counts), default=0)
            load = f"{resident_mb(relay):.1f} MB", f"{(cpu_seconds(relay) - cpu) / ROUND:.0%}"
            pause = f"{max(each['pause'] for each in echoes) * 1000:.0f} ms"
            rows.append((number * ROUND, callers, *load, pause))
            if crowd is None:
                crowd = lab.python("net", "-c", f"import {__spec__.name} as t; t.be_the_crowd()")
                crowd.wait_for("Calling")
    heads = "Seconds", "Connections", "Relay's memory", "Its CPU", "Longest pause in echoes"
    title = f"A match beside {IDLE:,} idle connections, {DEAF} that never read and {SLOW} slow ones"
    print_table(title, heads, rows)


_LIBC = ctypes.CDLL(None)

if __name__ == "__main__":
    parts = {"joins": print_joins, "moves": print_moves, "play": print_play, "crowd": print_crowd}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    if lacking():
        sys.exit(f"The lab needs {', '.join(lacking())}.")
    os.environ["no_proxy"] = "*"
    for part in sys.argv[1:] or parts:
        parts[part]()
