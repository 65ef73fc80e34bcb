"""Homes behind routers, a relay and the internet between them, all on the virtual clock.

Managers and finders are made through the public API, with a `Machine` for the real network.
"""

import dataclasses
import errno
import heapq
import ipaddress
import itertools
import random
from concurrent.futures import Future
from unittest import mock
from urllib.parse import urlsplit

import arcade_netsync as net
from arcade_netsync._relay.relay import Relay
from arcade_netsync._relay.rooms import Capacity
from arcade_netsync._transport.address import is_literal
from arcade_netsync._transport.network import TunnelFailure
from tests.games import Walk

RELAY_NAME, RELAY = "relay.example", ("198.51.100.1", 7778)
# Another name of the relay, whose first address leads nowhere.
HALF_DEAD_NAME = "two-addresses.example"
# A name that only a proxy can look up.
HIDDEN_NAME = "hidden.example"
# The routers on the way out of each kind of home, as in natlab.sh.
ROUTERS = {
    "public": [],
    "cone": ["keeps ports"],
    "symmetric": ["symmetric"],
    "cgnat": ["keeps ports", "renumbers"],
    "cgnat-sym": ["keeps ports", "symmetric"],
    "no-udp": ["closed"],
}


class Router:
    """Translates addresses, and admits only answers. It does not loop its own address back."""

    def __init__(self, habit, ip, dice):
        self.habit, self.ip, self._dice = habit, ip, dice
        self._ports, self._expected = {}, {}

    def forget(self, renumber):
        self._ports, self._expected = {}, {}
        if renumber and self.habit == "keeps ports":
            self.habit = "renumbers"

    def outwards(self, source, to):
        if self.habit == "closed":
            return None
        flow = (source, to) if self.habit == "symmetric" else source
        if flow not in self._ports:
            kept = self.habit == "keeps ports" and source[1] not in self._ports.values()
            self._ports[flow] = source[1] if kept else self._dice.randrange(10_000, 30_000)
        self._expected[self._ports[flow], to] = source
        return self.ip, self._ports[flow]

    def inwards(self, source, to):
        return self._expected.get((to[1], source))


class Home:
    """One line to the internet, with `delay` and `loss` each way, and the machines behind it."""

    def __init__(self, internet, kind, number, delay, loss):
        self.internet, self.delay, self.loss = internet, delay, loss
        self.ip = f"198.51.{100 + number // 250}.{number % 250 + 1}"
        habits = ROUTERS[kind]
        outsides = ["100.64.0.2", self.ip][2 - len(habits) :]
        self.routers = [Router(*each, internet.dice) for each in zip(habits, outsides, strict=True)]
        self.machines = []
        # Whether its UDP gets out, and in.
        self.udp_out = self.udp_in = True

    def machine(self):
        ip = f"192.168.1.{len(self.machines) + 2}" if self.routers else self.ip
        self.machines.append(Machine(self, ip))
        return self.machines[-1]

    def forget_mappings(self, renumber=True):
        for router in self.routers:
            router.forget(renumber)


class Socket:
    send_error = None

    def __init__(self, machine, port, may_broadcast=False):
        self.machine, self.may_broadcast = machine, may_broadcast
        self.address = machine.ip, port or next(machine.ports)
        self.waiting = []
        machine.sockets.append(self)

    def receive(self, now):
        clock, waiting, self.waiting = self.machine.internet.time, self.waiting, []
        return [(data, sender, now - (clock - due)) for data, sender, due in waiting]

    def send(self, data, to, delay=0.0):
        if self.machine.refuses(to):
            self.send_error = OSError(errno.EHOSTUNREACH, "No route to host")
        else:
            self.machine.internet.carry(self, data, to, delay)

    def close(self):
        if self in self.machine.sockets:
            self.machine.sockets.remove(self)


class Tunnel:
    """A WebSocket to the relay. It has its line's delay, and loses nothing until it is `cut`."""

    def __init__(self, machine, url):
        self.internet, self.home, self.url = machine.internet, machine.home, url
        self.address = self.home.ip, 0, next(self.internet.serials)
        self.failure, self.cut, self.waiting = None, False, []
        self.internet.tunnels[self.address] = self
        self._relay = None
        self.internet.later(4 * self.home.delay + machine.tunnel_wait, lambda: self._open(machine))

    def _open(self, machine):
        self._relay, self.failure = self.internet.relay, machine.tunnel_failure(self.url)
        if self._relay is None:
            self.failure = self.failure or TunnelFailure("Connection refused.")

    def receive(self, now):
        if self._relay not in (None, self.internet.relay):
            self.failure = self.failure or TunnelFailure("The connection was closed.")
        waiting, self.waiting = self.waiting, []
        return [(data, now - (self.internet.time - due)) for data, due in waiting]

    def send(self, data, delay=0.0):
        if self._relay is not None and not (self.failure or self.cut):
            self.internet.later(delay + self.home.delay, lambda: self._reach_relay(data))

    def _reach_relay(self, data):
        if self._relay is self.internet.relay:
            self.internet._relay_socket.waiting.append((data, self.address, self.internet.time))
            self._relay.update(self.internet.time)

    def answer(self, data):
        if not self.cut:
            due = self.internet.time + self.home.delay
            self.internet.later(self.home.delay, lambda: self.waiting.append((data, due)))

    def close(self):
        self.internet.tunnels.pop(self.address, None)


class Machine:
    """A `LocalNetwork` that has tunnels."""

    def __init__(self, home, ip):
        self.home, self.internet, self.ip = home, home.internet, ip
        self.sockets, self.ports = [], itertools.count(40_000)
        self.interface = ipaddress.IPv4Interface((ip, 24 if home.routers else 32))
        # Each URL that it has dialled, and the seconds that its proxy adds to that.
        self.dialled, self.tunnel_wait = [], 0.0

    def tunnel_failure(self, url):
        """Tests replace this."""
        if not any(name in url for name in (RELAY_NAME, HIDDEN_NAME, RELAY[0])):
            return TunnelFailure(f"Unknown host {urlsplit(url).hostname!r}.")
        return None if self.internet.takes_tunnels else TunnelFailure("Connection refused.")

    def open_tunnel(self, url):
        self.dialled.append(url)
        return Tunnel(self, url)

    def refuses(self, to):
        """Whether the system refuses to send there. Tests replace this."""
        return False

    def listen(self, address):
        return Socket(self, address[1])

    def open(self, towards=None):
        return Socket(self, 0)

    def open_broadcast(self, port=0):
        return Socket(self, port, may_broadcast=True)

    def subnets(self):
        return [self.interface]

    def resolve(self, address):
        future = Future()
        if address[0] == RELAY_NAME:
            future.set_result([(RELAY[0], address[1])])
        elif address[0] == HALF_DEAD_NAME:
            future.set_result([("198.51.100.250", address[1]), RELAY])
        elif is_literal(address[0]):
            future.set_result([address])
        else:
            future.set_exception(net.NetworkError(f"Unknown host {address[0]!r}."))
        return future

    def serve(self, world=Walk, address=":7777", **settings):
        return self._start(net.NetworkManager.serve, world, address, **settings)

    def host(self, world=Walk, address=":7777", **settings):
        return self._start(net.NetworkManager.host, world, f"{self.ip}{address}", **settings)

    def join(self, address, world=Walk, **settings):
        return self._start(net.NetworkManager.join, world, address, **settings)

    def find(self, world=Walk, **settings):
        return self._start(net.GameFinder, world, **settings)

    def _start(self, make, *arguments, **settings):
        with (
            mock.patch("arcade_netsync._app.manager.UdpNetwork", lambda: self),
            mock.patch("arcade_netsync._discovery.finder.UdpNetwork", lambda: self),
        ):
            self.internet.running.append(make(*arguments, **settings))
        return self.internet.running[-1]


class Internet:
    """Steps like a `Match`. The relay wakes for each datagram, as the real one does.

    Attributes:
        running: The managers and finders that `step` updates. Remove one to crash it.
        log: While it is a list, it gets each datagram sent, as its data, source and target.
        only_relayed: While it is true, nothing passes straight from one home to another.
        tunnels: Those that are open or opening, each under the address that the relay sees.
    """

    def __init__(self, seed=0, takes_tunnels=False, **capacity):
        self.takes_tunnels, self.tunnels = takes_tunnels, {}
        self.time, self.dice = 0.0, random.Random(seed)
        self.running, self.homes, self.log = [], {}, None
        self.only_relayed = False
        self._events, self.serials = [], itertools.count()
        self._relay_machine = self.machine("public", delay=0)
        self._capacity, self.relay, self._relay_socket = Capacity(**capacity), None, None
        self.start_relay()

    def machine(self, kind="cone", delay=0.01, loss=0.0):
        """A machine in a new home. The default makes 40 ms there and back between two."""
        home = Home(self, kind, len(self.homes), delay, loss)
        self.homes[home.ip] = home
        return home.machine()

    def start_relay(self):
        self._relay_socket = self._relay_machine.listen(RELAY)
        self.relay = Relay(self._relay_socket, self._capacity)

    def stop_relay(self):
        self._relay_socket.close()
        self.relay = None

    def host(self, machine, world=Walk, **settings):
        """A server that has its code."""
        server = machine.serve(world, **{"relay": RELAY_NAME, **settings})
        self.until(lambda: server.code)
        return server

    def guest(self, machine, server, world=Walk, **settings):
        """A client that has joined by the server's code."""
        client = machine.join(server.code, world, relay=RELAY_NAME, **settings)
        self.until(lambda: client.connected or client.error)
        assert client.connected, client.error
        return client

    def step(self, dt=1 / 60):
        end = self.time + dt
        while self._events and self._events[0][0] <= end + 1e-9:
            self.time, _, happen = heapq.heappop(self._events)
            happen()
        self.time = end
        if self.relay is not None:
            self.relay.update(end)
        for each in list(self.running):
            each.update(dt)

    def run(self, seconds, dt=1 / 60):
        for _ in range(round(seconds / dt)):
            self.step(dt)

    def until(self, condition, seconds=15):
        """How many seconds it took for the condition to hold."""
        start = self.time
        while not condition():
            assert self.time - start < seconds, "the condition never came to hold"
            self.step()
        return self.time - start

    def carry(self, socket, data, to, delay):
        home, source, interface = socket.machine.home, socket.address, socket.machine.interface
        if self.log is not None:
            self.log.append((data, source, to))
        if to in self.tunnels:
            return self.tunnels[to].answer(data)
        if ipaddress.ip_address(to[0]) in interface.network:
            everyone = socket.may_broadcast and to[0] == str(interface.network.broadcast_address)
            self.later(delay, lambda: self._deliver(home, data, source, to, everyone))
            return
        if not home.udp_out or (self.only_relayed and RELAY not in (source, to)):
            return
        for router in home.routers:
            source = source and router.outwards(source, to)
        target = self.homes.get(to[0])
        if source and target not in (None, home) and not self._is_lost(home, target):
            delay += home.delay + target.delay
            self.later(delay, lambda: self._enter(target, data, source, to))

    def _is_lost(self, *homes):
        return any(self.dice.random() < home.loss for home in homes if home.loss)

    def later(self, delay, happen):
        heapq.heappush(self._events, (self.time + delay, next(self.serials), happen))

    def _enter(self, home, data, source, to):
        for router in reversed(home.routers):
            to = to and router.inwards(source, to)
        if to and home.udp_in:
            self._deliver(home, data, source, to)

    def _deliver(self, home, data, source, to, everyone=False):
        for socket in (each for machine in home.machines for each in machine.sockets):
            if socket.address == to or (everyone and socket.address[1] == to[1]):
                socket.waiting.append((data, source, self.time))
        if to == RELAY and self.relay is not None:
            self.relay.update(self.time)


def two_homes(relayed):
    """A stand-in for `Match` with one client, for `tests.scenarios`.

    The link's delay lies on the homes' lines. Its jitter and loss are the client's own.
    """

    kinds = ("symmetric" if relayed else "public"), "cone"

    def make(world, clients, link, seed):
        assert clients == 1
        match = Internet(seed)
        home, away = (match.machine(kind, link.rtt / 4 - link.jitter / 2) for kind in kinds)
        rest = dataclasses.replace(link, rtt=2 * link.jitter)
        match.server = match.host(home, world)
        client = match.guest(away, match.server, world) if relayed else away.join(home.ip, world)
        client._conditioner.random.seed(seed)
        client.link = rest
        match.clients = [client]
        match.until(lambda: client.connected)
        assert client.stats.relayed == relayed
        return match

    return make
