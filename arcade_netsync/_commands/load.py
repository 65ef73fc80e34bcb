"""`netsync-load`: joins headless bots to a server of your own, and reports how it held up."""

import argparse
import importlib
import importlib.util
import logging
import random
import statistics
import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._app.manager import NetworkManager
from .._app.stopping import stop_signals
from .._errors import UsageError
from .._game.world import World
from .._limits import MAX_PLAYERS
from .flags import add_connection_flags, check_destination, settings_from

FRAME = 1 / 60
# Seconds between two bots joining, and between two lines of progress.
JOIN_INTERVAL, PROGRESS_INTERVAL = 0.05, 1.0
# The chance each frame that a bot changes a control, and how far from its sprite it points.
RESTLESSNESS, POINTER_REACH = 1 / 30, 400


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="netsync-load", description=__doc__.partition(": ")[2])
    parser.add_argument("game", help="the game's file or module, with :World if it has several")
    parser.add_argument("address", help="your server, as host:port or its join code")
    parser.add_argument("--relay", dest="netsync_relay", metavar="ADDR", help="the code's relay")
    parser.add_argument("--bots", type=int, default=8, metavar="N", help="how many join (8)")
    parser.add_argument("--seconds", type=float, default=30, help="how long they play (30)")
    add_connection_flags(parser)
    flags = parser.parse_args(argv)
    if not 1 <= flags.bots <= MAX_PLAYERS or not 0 < flags.seconds < float("inf"):
        parser.error(f"--bots must be from 1 to {MAX_PLAYERS}, and --seconds above 0")
    settings = settings_from(flags, parser)
    check_destination(flags.address, settings.get("relay"), parser)
    try:
        world = find_world(flags.game)
    except UsageError as error:
        parser.error(str(error))
    logging.getLogger("arcade_netsync").setLevel(logging.ERROR)  # The summary counts the errors.
    bots: list[NetworkManager[Any]] = []
    try:
        seconds, frames = _play(world, flags, settings, bots)
        print(_summary(bots, seconds, frames))
        failed = not all(bot.connected for bot in bots)
    finally:
        for bot in bots:
            bot.close()
    sys.exit(int(failed))


def find_world(text: str) -> type[World]:
    source, colon, name = text.rpartition(":")
    if not colon or not name.isidentifier():  # A Windows drive has a colon too.
        source, name = text, ""
    path = Path(source)
    if path.suffix == ".py":
        if not path.is_file():
            raise UsageError(f"There is no file {source}.")
        sys.path.insert(0, str(path.resolve().parent))
        spec = importlib.util.spec_from_file_location("netsync_loaded_game", path)
        assert spec is not None and spec.loader is not None
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    else:
        sys.path.insert(0, "")
        try:
            module = importlib.import_module(source)
        except (ModuleNotFoundError, TypeError, ValueError) as error:
            raise UsageError(f"Cannot import {source}: {error}.") from None
    worlds = {
        n: v
        for n, v in vars(module).items()
        if isinstance(v, type) and issubclass(v, World) and v is not World
    }
    if name in worlds or (not name and len(worlds) == 1):
        return worlds[name or next(iter(worlds))]
    choices = ", ".join(f"{source}:{each}" for each in worlds)
    raise UsageError(
        f"Name one of {choices}." if worlds else f"{source} has no subclass of net.World."
    )


def _play(
    world: type[World], flags: argparse.Namespace, settings: Any, bots: list[NetworkManager[Any]]
) -> tuple[float, int]:
    dice, frames, reported = random.Random(0), 0, 0.0
    start = last = time.perf_counter()
    duration = flags.seconds + flags.bots * JOIN_INTERVAL
    with stop_signals() as stop:
        while not stop and (elapsed := last - start) < duration:
            now = time.perf_counter()
            while len(bots) < min(flags.bots, elapsed / JOIN_INTERVAL + 1):
                bots.append(
                    NetworkManager.join(
                        world, flags.address, name=f"bot {len(bots) + 1}", **settings
                    )
                )
            for bot in bots:
                _fidget(bot, dice)
                bot.update(now - last)
            last, frames = now, frames + 1
            if elapsed - reported >= PROGRESS_INTERVAL:
                reported, playing = elapsed, [bot for bot in bots if bot.connected]
                rtt = statistics.median([bot.stats.rtt for bot in playing] or [0]) * 1000
                print(
                    f"{elapsed:4.0f} s  {len(playing)}/{flags.bots} connected  "
                    f"round trip {rtt:.0f} ms",
                    flush=True,
                )
            if len(bots) == flags.bots and all(bot.error for bot in bots):
                break
            time.sleep(max(now + FRAME - time.perf_counter(), 0))
    return max(last - start, FRAME), frames


def _fidget(bot: NetworkManager[Any], dice: random.Random) -> None:
    for name, control in bot.controls._declared.items():
        if dice.random() >= RESTLESSNESS:
            continue
        value: Any = control.kind == "pressed" or dice.random() < 0.5
        if control.kind == "axis":
            value = dice.choice([-1, 0, 1])
        elif control.kind == "choice":
            value = dice.randrange(len(control.positive) or 1)
        elif control.kind == "wheel":
            value = dice.choice([-1, 1])
        elif control.kind == "pointer":
            middle = getattr(bot.world.net.player, "position", (0, 0))
            value = [each + dice.uniform(-POINTER_REACH, POINTER_REACH) for each in middle]
        setattr(bot.controls, name, value)


def _summary(bots: list[NetworkManager[Any]], seconds: float, frames: int) -> str:
    stats = [bot.stats for bot in bots if bot.connected]
    lines = [f"\n{len(stats)} of {len(bots)} bots were connected after {seconds:.0f} s."]
    if stats:
        trips = [each.rtt * 1000 for each in stats]
        down, up, corrections = (
            statistics.fmean(getattr(each, name) for each in stats) / seconds
            for name in ("bytes_received", "bytes_sent", "corrections")
        )
        lines += [
            f"Round trip: median {statistics.median(trips):.0f} ms, worst {max(trips):.0f} ms.",
            f"Loss: {statistics.fmean(each.loss for each in stats):.1%}.",
            f"Each bot: {down / 1000:.1f} kB/s down, {up / 1000:.1f} kB/s up, "
            f"{corrections:.1f} corrections/s.",
        ]
    reasons = Counter(str(bot.error or f"Still {bot.status}.") for bot in bots if not bot.connected)
    lines += [f"{count} x {reason}" for reason, count in reasons.items()]
    if frames / seconds < 0.8 / FRAME:
        lines.append(
            f"The bots themselves ran at only {frames / seconds:.0f} frames a second, "
            "which inflates "
            "these figures. Split them over several processes."
        )
    return "\n".join(lines)
