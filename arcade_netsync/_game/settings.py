"""The settings that a manager takes as keywords."""

import dataclasses
import math
import os
from collections.abc import Callable, Mapping
from typing import Any, TypedDict

from .._errors import UsageError, printable, suggestion
from .._limits import MAX_INPUT_DELAY, MAX_PLAYERS, MAX_SECRET_BYTES, MAX_TITLE_LENGTH
from .._transport.address import page_url, parse_address, parse_relay_address
from .._transport.link import Link
from .._transport.secure import parse_fingerprint


class Settings(TypedDict, total=False):
    """The keywords of `serve`, `join`, `host`, `run` and `Match`. See the page on settings."""

    tick_rate: int
    snapshot_rate: int
    interpolation_delay: float | None
    input_delay: float
    max_rewind: float
    max_players: int
    send_budget: float
    position_precision: float
    angle_precision: float
    teleport_distance: float
    reconnect_grace: float
    connect_timeout: float
    name: str
    password: str | None
    token: str | None
    check_token: Callable[[str], object] | None
    key_file: str | os.PathLike[str] | None
    fingerprint: str | None
    link: Link | None
    record: str | os.PathLike[str] | None
    check_determinism: bool
    relay: str | None
    listed: str | None
    open_port: bool
    identity_file: str | os.PathLike[str] | None
    keep_seats: bool | None
    save: str | os.PathLike[str] | None
    migrate: bool | None
    web: bool | str | None
    web_url: str | None
    web_pyodide: str | os.PathLike[str] | None


_RANGES = {
    "tick_rate": (1, 240, "ticks a second"),
    "snapshot_rate": (1, 120, "snapshots a second"),
    "interpolation_delay": (0, 1, "seconds"),
    "input_delay": (0, MAX_INPUT_DELAY, "seconds"),
    "max_rewind": (0, 1, "seconds"),
    "max_players": (1, MAX_PLAYERS, "players"),
    "send_budget": (2000, 1e9, "bytes a second"),
    "position_precision": (1e-6, 1024, "pixels"),
    "angle_precision": (0.001, 90, "degrees"),
    "teleport_distance": (0, 1e9, "pixels"),
    "reconnect_grace": (0, 3600, "seconds"),
    "connect_timeout": (0.1, 3600, "seconds"),
}
_TYPES: dict[str, tuple[Any, str]] = {
    "name": (str, "text"),
    "password": (str, "text"),
    "token": (str, "text"),
    "check_token": (Callable, "a function"),
    "key_file": (str | os.PathLike, "a path"),
    "fingerprint": (str, "text"),
    "link": (Link, "a net.Link"),
    "record": (str | os.PathLike, "a path"),
    "check_determinism": (bool, "True or False"),
    "relay": (str, 'an address such as "myrelay:7778"'),
    "listed": (str, 'a title such as "Ada\'s game"'),
    "open_port": (bool, "True or False"),
    "identity_file": (str | os.PathLike, "a path"),
    "save": (str | os.PathLike, "a path"),
    "migrate": (bool, "True or False"),
    "keep_seats": (bool, "True or False"),
    "web": (bool | str, 'True, False or an address such as ":8000"'),
    "web_url": (str, 'a URL such as "https://myhost/game/"'),
    "web_pyodide": (str | os.PathLike, "a path"),
}


@dataclasses.dataclass(frozen=True)
class Config:
    """Settings, checked and with their defaults."""

    tick_rate: int = 60
    snapshot_rate: int = 20
    interpolation_delay: float | None = None
    input_delay: float = 0.0
    max_rewind: float = 0.5
    max_players: int = 64
    send_budget: float = 200_000
    position_precision: float = 1 / 8
    angle_precision: float = 0.5
    teleport_distance: float = 100.0
    reconnect_grace: float = 15.0
    connect_timeout: float = 10.0
    name: str = ""
    password: str = ""
    token: str = ""
    check_token: Callable[[str], object] | None = None
    key_file: str | os.PathLike[str] | None = None
    fingerprint: str | None = None
    link: Link | None = None
    record: str | os.PathLike[str] | None = None
    check_determinism: bool = False
    relay: str = ""
    listed: str = ""
    open_port: bool = False
    identity_file: str | os.PathLike[str] | None = None
    keep_seats: bool | None = None
    save: str | os.PathLike[str] | None = None
    # A guest is willing to take over unless it is False.
    migrate: bool | None = None
    web: bool | str = False
    web_url: str = ""
    web_pyodide: str | os.PathLike[str] | None = None
    # The join code, for a client that joins by one. The address that it dials is then the relay's.
    code: str = ""
    # A client takes the server's tick rate, unless it was told which to expect.
    expected_tick_rate: int | None = None

    @property
    def lasts(self) -> bool:
        """Whether another server may go on with the match."""
        return self.save is not None or bool(self.migrate)

    @property
    def keeps_seats(self) -> bool:
        return self.save is not None if self.keep_seats is None else self.keep_seats

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Config":
        known = Settings.__annotations__
        for name in settings:
            if name not in known:
                hint = suggestion(name, known) or f" The settings are {', '.join(known)}."
                raise UsageError(f"There is no setting {name!r}.{hint}")
        given = {name: _checked(name, v) for name, v in settings.items() if v is not None}
        tick_rate = given.get("tick_rate", cls.tick_rate)
        if given.setdefault("snapshot_rate", min(cls.snapshot_rate, tick_rate)) > tick_rate:
            raise UsageError(f"snapshot_rate cannot be above the tick_rate of {tick_rate}.")
        return cls(**given, expected_tick_rate=given.get("tick_rate"))


def _checked(name: str, value: Any) -> Any:
    if name in _RANGES:
        low, high, unit = _RANGES[name]
        whole = name in ("tick_rate", "snapshot_rate", "max_players")
        fits = isinstance(value, int | float) and not isinstance(value, bool)
        if not (fits and low <= value <= high and (not whole or value == math.floor(value))):
            kind = "a whole number" if whole else "a number"
            raise UsageError(
                f"{name} must be {kind} from {low:g} to {high:g} {unit}, not {value!r}."
            )
        return int(value) if whole else float(value)
    kind, wanted = _TYPES[name]
    if not isinstance(value, kind):
        raise UsageError(f"{name} must be {wanted}, not a {type(value).__name__}.")
    if name in ("password", "token") and len(value.encode(errors="replace")) > MAX_SECRET_BYTES:
        raise UsageError(f"The {name} must be at most {MAX_SECRET_BYTES} bytes long.")
    if name == "save" and not os.fspath(value).strip():
        raise UsageError('save must name a file, such as "my_game.save".')
    if name == "relay" and value:
        parse_relay_address(value)
    if name == "web" and isinstance(value, str):
        parse_address(value)
    if name == "web_url" and value:
        return page_url(value)
    if name == "listed":
        return printable(value.strip(), MAX_TITLE_LENGTH)
    return parse_fingerprint(value) if name == "fingerprint" else value
