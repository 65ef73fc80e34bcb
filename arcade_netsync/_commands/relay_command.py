"""`netsync-relay`: gives matches join codes, and carries their traffic where routers demand it."""

import argparse
import logging
import sys
import time
from collections.abc import Sequence

from .._app.stopping import stop_signals
from .._errors import NetworkError
from .._relay.relay import Relay
from .._relay.rooms import Capacity
from .._transport.address import RELAY_PORT, listening_on, parse_address
from .._transport.udp import UdpNetwork, UdpSocket
from .flags import address_flag, number_flag

log = logging.getLogger("arcade_netsync")

# Seconds between status lines, and that the loop sleeps at most.
STATUS_INTERVAL, LONGEST_SLEEP = 60.0, 0.25
_BYTES_PER_MEGABIT = 125_000


def main(argv: Sequence[str] | None = None) -> None:
    flags = _parser().parse_args(argv)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    address = parse_address(flags.address, RELAY_PORT)
    rate = round(flags.max_mbits * _BYTES_PER_MEGABIT)
    try:
        socket = UdpNetwork().listen(address)
        relay = Relay(socket, Capacity(int(flags.max_rooms), int(flags.max_guests), rate))
    except NetworkError as error:
        sys.exit(str(error))
    try:
        with stop_signals() as stop:
            log.info("Listening on %s (UDP).", listening_on(address, socket.address))
            _serve(relay, socket, stop)
    finally:
        socket.close()
    log.info("Shutting down.")


def _serve(relay: Relay, socket: UdpSocket, stop: list[int]) -> None:
    reported, forwarded, dropped = time.perf_counter(), 0, 0
    while not stop:
        socket.wait(LONGEST_SLEEP)
        now = time.perf_counter()
        relay.update(now)
        if now - reported >= STATUS_INTERVAL:
            log.info(
                "rooms %d, guests %d, forwarded %.1f kB/s, dropped %d",
                len(relay.directory.rooms),
                len(relay.directory.circuits),
                (relay.bytes_forwarded - forwarded) / (now - reported) / 1000,
                relay.dropped - dropped,
            )
            reported, forwarded, dropped = now, relay.bytes_forwarded, relay.dropped


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="netsync-relay", description=__doc__.partition(": ")[2])
    parser.add_argument(
        "address",
        nargs="?",
        default=f":{RELAY_PORT}",
        metavar="ADDR",
        type=address_flag(parse_address),
        help=f"where to listen (UDP port {RELAY_PORT} on every interface)",
    )
    limits = {
        "--max-rooms": ("matches at once", Capacity.rooms),
        "--max-guests": ("guests who are joining or relayed at once", Capacity.guests),
        "--max-mbits": ("megabits a second", Capacity.bytes_per_second // _BYTES_PER_MEGABIT),
    }
    for flag, (meaning, default) in limits.items():
        kind = number_flag(100_000)
        parser.add_argument(
            flag, type=kind, default=default, metavar="N", help=f"{meaning} ({default})"
        )
    return parser
