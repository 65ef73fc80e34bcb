"""Multiplayer for the Arcade game engine. Everything public is named here or in `testing`."""

from . import testing
from ._app.launcher import run
from ._app.manager import NetworkManager
from ._app.menu.options import Menu
from ._app.overlay import draw_overlay
from ._client.reports import Correction, Features, Stats
from ._discovery.finder import FoundGame, GameFinder
from ._errors import NetsyncError, NetworkError, RecordingError, UsageError
from ._game.components import (
    Extrapolated,
    Interest,
    Interpolated,
    LagCompensated,
    Predicted,
    ServerAuthoritative,
    field,
)
from ._game.controls import Input, axis, held, pointer, pressed
from ._game.messages import on_client, on_server
from ._game.peer import Peer
from ._game.settings import Settings
from ._game.world import Recipe, World, prefab
from ._recording.playback import Playback
from ._rewind.past import Hit, Past
from ._simulation.attach import attach, owner, teleport
from ._simulation.world_net import WorldNet
from ._transport.link import Link

__all__ = [
    "Correction",
    "Extrapolated",
    "Features",
    "FoundGame",
    "GameFinder",
    "Hit",
    "Input",
    "Interest",
    "Interpolated",
    "LagCompensated",
    "Link",
    "Menu",
    "NetsyncError",
    "NetworkError",
    "NetworkManager",
    "Past",
    "Peer",
    "Playback",
    "Predicted",
    "Recipe",
    "RecordingError",
    "ServerAuthoritative",
    "Settings",
    "Stats",
    "UsageError",
    "World",
    "WorldNet",
    "attach",
    "axis",
    "draw_overlay",
    "field",
    "held",
    "on_client",
    "on_server",
    "owner",
    "pointer",
    "prefab",
    "pressed",
    "run",
    "teleport",
    "testing",
]
