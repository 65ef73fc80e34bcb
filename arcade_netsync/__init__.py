"""Multiplayer for the Arcade game engine. Everything public is named here or in `testing`."""

from . import testing
from ._app.local_players import LocalPlayer
from ._app.manager import NetworkManager
from ._client.world.reports import Correction, Features, Stats
from ._commands.launcher import run
from ._discovery.finder import FoundGame, GameFinder
from ._errors import NetsyncError, NetworkError, RecordingError, UsageError
from ._game.appearance import Appearance
from ._game.components import (
    Extrapolated,
    Interest,
    Interpolated,
    LagCompensated,
    Predicted,
    ServerAuthoritative,
    field,
)
from ._game.controls import Input, axis, choice, held, pointer, pressed, wheel
from ._game.custom import Component
from ._game.messages import on_client, on_server
from ._game.methods import Recipe, effect, prefab
from ._game.on_change import on_change
from ._game.past import Hit, Past
from ._game.peer import Peer
from ._game.seat_hooks import on_absent, on_return
from ._game.settings import Settings
from ._game.timer import Timer
from ._game.world import World
from ._game.world_net import WorldNet
from ._game.zone import Zone
from ._recording.playback import Playback
from ._rewind.collisions import (
    check_for_collision,
    check_for_collision_with_list,
    check_for_collision_with_lists,
)
from ._simulation.attach import attach, owner, teleport, zone
from ._transport.link import Link
from ._ui.menu.options import Menu
from ._ui.overlay import draw_overlay

__all__ = [
    "Appearance",
    "Component",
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
    "LocalPlayer",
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
    "Timer",
    "UsageError",
    "World",
    "WorldNet",
    "Zone",
    "attach",
    "axis",
    "check_for_collision",
    "check_for_collision_with_list",
    "check_for_collision_with_lists",
    "choice",
    "draw_overlay",
    "effect",
    "field",
    "held",
    "on_absent",
    "on_change",
    "on_client",
    "on_return",
    "on_server",
    "owner",
    "pointer",
    "prefab",
    "pressed",
    "run",
    "teleport",
    "testing",
    "wheel",
    "zone",
]
