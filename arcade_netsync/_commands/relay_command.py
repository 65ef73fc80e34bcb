"""`netsync-relay`: gives matches join codes, and carries their traffic where routers demand it."""

import argparse
import contextlib
import gc
import ipaddress
import logging
import os
import socket
import sys
import time
from collections.abc import Sequence

from .._app.stopping import stop_signals
from .._errors import NetworkError
from .._relay.relay import Relay
from .._relay.rooms import Capacity
from .._transport.address import RELAY_PORT, Address, listening_on, parse_address
from .._transport.gate import MAX_PENDING, Gate, Subnet, open_door
from .._transport.udp import UdpNetwork, UdpSocket
from .flags import address_flag, number_flag

log = logging.getLogger("arcade_netsync")

# Seconds between status lines, and that the loop sleeps at most.
STATUS_INTERVAL, LONGEST_SLEEP = 60.0, 0.25
# Tunnels that may be open at once, by default: one for each room and each guest.
CONNECTIONS = Capacity.rooms + Capacity.guests
# Open files that the process needs beside its connections.
SPARE_FILES = 32
# Free UDP ports that are tried for port 0, until the TCP port of that number is free too.
PORT_TRIES = 10
_BYTES_PER_MEGABIT = 125_000
_WINDOWS_SELECT_LIMIT = 512


def main(argv: Sequence[str] | None = None) -> None:
    flags = _parser().parse_args(argv)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    address = parse_address(flags.address, RELAY_PORT)
    rate = round(flags.max_mbits * _BYTES_PER_MEGABIT)
    connections = _fit_open_files(int(flags.max_connections))
    try:
        udp, door = _listen(address)
        gate = Gate(udp, door, connections, flags.trust_proxy, lambda end: relay.circuits_at(end))
        relay: Relay = Relay(gate, Capacity(int(flags.max_rooms), int(flags.max_guests), rate))
    except NetworkError as error:
        sys.exit(str(error))
    try:
        with stop_signals() as stop:
            kinds = "UDP and TCP" if door else "UDP"
            log.info("Listening on %s (%s).", listening_on(address, gate.address), kinds)
            _serve(relay, gate, stop)
    finally:
        gate.close()
    log.info("Shutting down.")


def _listen(address: Address) -> tuple[UdpSocket, socket.socket | None]:
    """A relay whose TCP port is taken still serves those who have UDP."""
    tries = 1 if address[1] else PORT_TRIES
    while True:
        udp, tries = UdpNetwork().listen(address), tries - 1
        try:
            return udp, open_door(udp.address)
        except OSError as error:
            if not tries:
                cause = os.strerror(error.errno or 0)
                log.warning("No tunnels: cannot use TCP port %d (%s).", udp.address[1], cause)
                return udp, None
            udp.close()


def _fit_open_files(wanted: int) -> int:
    """As many of the wanted connections as this process may hold, beside their handshakes."""
    if sys.platform == "win32":
        files = _WINDOWS_SELECT_LIMIT
    else:
        import resource

        needed = wanted + MAX_PENDING + SPARE_FILES
        files, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if files == resource.RLIM_INFINITY or files >= needed:
            return wanted
        raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
            files = raised
    usable = files - SPARE_FILES
    most = max(usable - MAX_PENDING, usable // 2, 1)
    if most < wanted:
        log.warning("The system's limit on open files leaves room for %d connections.", most)
    return min(most, wanted)


def _serve(relay: Relay, gate: Gate, stop: list[int]) -> None:
    # Ended connections set off the collector, which would walk every module while matches wait.
    gc.freeze()
    reported, forwarded, dropped = time.perf_counter(), 0, 0
    while not stop:
        gate.wait(LONGEST_SLEEP)
        now = time.perf_counter()
        relay.update(now)
        if now - reported >= STATUS_INTERVAL:
            log.info(
                "rooms %d, guests %d, forwarded %.1f kB/s, dropped %d, connections %d",
                len(relay.directory.rooms),
                len(relay.directory.circuits),
                (relay.bytes_forwarded - forwarded) / (now - reported) / 1000,
                relay.dropped + gate.dropped - dropped,
                len(gate.connections),
            )
            reported, forwarded, dropped = now, relay.bytes_forwarded, relay.dropped + gate.dropped


def _subnet_flag(text: str) -> Subnet:
    try:
        return ipaddress.ip_network(text.strip().strip("[]"), strict=False)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not an IP address such as 127.0.0.1, or a subnet such as 10.0.0.0/8"
        ) from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="netsync-relay", description=__doc__.partition(": ")[2])
    parser.add_argument(
        "address",
        nargs="?",
        default=f":{RELAY_PORT}",
        metavar="ADDR",
        type=address_flag(parse_address),
        help=f"where to listen (UDP and TCP port {RELAY_PORT} on every interface)",
    )
    limits = {
        "--max-rooms": ("matches at once", Capacity.rooms),
        "--max-guests": ("guests who are joining or relayed at once", Capacity.guests),
        "--max-mbits": ("megabits a second", Capacity.bytes_per_second // _BYTES_PER_MEGABIT),
        "--max-connections": ("tunnels at once", CONNECTIONS),
    }
    for flag, (meaning, default) in limits.items():
        kind = number_flag(100_000)
        parser.add_argument(
            flag, type=kind, default=default, metavar="N", help=f"{meaning} ({default})"
        )
    parser.add_argument(
        "--trust-proxy",
        action="append",
        default=[],
        type=_subnet_flag,
        metavar="IP",
        help="a web server in front, or a subnet, whose X-Forwarded-For is believed (repeatable)",
    )
    return parser
