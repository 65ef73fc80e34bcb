"""What passes from a host to its heir besides the match itself: its secret and its settings."""

import dataclasses
import os
import secrets
from pathlib import Path

from .._errors import Malformed, UsageError
from .._game.settings import Config
from .._transport.address import Address, is_loopback
from .._transport.secure import Key
from .._wire.packing import shaped
from .._wire.succession import Bequest

# The settings that a host decides for its heirs. None of them names a file or an address.
_INHERITED = (
    "tick_rate",
    "snapshot_rate",
    "interpolation_delay",
    "input_delay",
    "max_rewind",
    "max_players",
    "position_precision",
    "angle_precision",
    "teleport_distance",
    "reconnect_grace",
    "listed",
    "keep_seats",
)


def first_bequest(config: Config, key: Key, address: Address) -> Bequest:
    """Each match has a secret of its own, so that its heirs cannot pose as the host of another."""
    salt = secrets.token_bytes(32) if config.save is None else os.fsencode(Path(config.save).name)
    config = dataclasses.replace(config, keep_seats=config.keeps_seats)
    return Bequest(
        key.derive_secret(salt),
        generation=0,
        settings=[[name, getattr(config, name)] for name in _INHERITED],
        confined=is_loopback(address[0]),
        needs_password=bool(config.password),
        needs_token=config.check_token is not None,
    )


def inherited_config(own: Config, bequest: Bequest, has_code: bool) -> Config:
    """The settings of an heir's server. It knows the password, since it has joined with it."""
    given = dict(shaped(each, str, object) for each in bequest.settings)
    try:
        checked = Config.of({name: given.get(name) for name in _INHERITED})
    except UsageError as error:
        raise Malformed("bad settings") from error
    return dataclasses.replace(
        own,
        **{name: getattr(checked, name) for name in _INHERITED},
        password=own.password if bequest.needs_password else "",
        check_token=(own.check_token or _refuse) if bequest.needs_token else None,
        relay=own.relay if has_code else "",
        migrate=True,
        link=None,
        record=None,
    )


def _refuse(token: str) -> bool:
    """An heir that cannot check tokens lets nobody new in."""
    return False
