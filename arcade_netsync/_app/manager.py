"""`NetworkManager`: the thin front over a server, a client, both, or a recording."""

from __future__ import annotations

import contextlib
import dataclasses
import logging
import math
import os
import statistics
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, cast

from .._client.client import Client
from .._client.world.reports import Features, Stats
from .._discovery.publicity import Publicity
from .._errors import NetworkError, UsageError
from .._game.controls import Input
from .._game.identity import game_id
from .._game.rules import Rules
from .._game.settings import Config, Settings
from .._game.world import World
from .._input.window_input import current_window
from .._limits import MAX_FRAME
from .._migration.heir import Heir
from .._migration.rivalry import GAVE_WAY
from .._migration.surroundings import Whereabouts
from .._recording.playback import Playback
from .._relay.guest import GuestNetwork, Invitation
from .._saving.autosave import BRIEFLY
from .._server.server import Server
from .._transport.address import (
    DEFAULT_PORT,
    Address,
    format_address,
    parse_address,
    parse_server_address,
)
from .._transport.destination import parse_destination, relay_for
from .._transport.identity import Identity, claimed_identity
from .._transport.link import Link, LinkConditioner
from .._transport.network import LocalNetwork, Network, if_waiting
from .._transport.relay_name import RelayName
from .._transport.udp import UdpNetwork
from .advice import warn_of_pad_names, warn_of_window_methods
from .local_players import LocalPlayer, Readers
from .serving import Serving, open_recorder, take_over
from .stopping import close_on_quit

if TYPE_CHECKING:
    from typing_extensions import Unpack

log = logging.getLogger("arcade_netsync")

W = TypeVar("W", bound=World)


class NetworkManager(Generic[W]):
    """Runs one side of a match. Make one with `serve`, `join`, `host` or `play`; none blocks.

    Call `update` once a frame, and `close` (or use `with`) when done.

    Attributes:
        world: This side's World. For a host it is the client's, the one to draw.
        controls: The game's `Input` as it is now. Bots and tests assign to its attributes.
        address: Where the server listens, as "host:port". After joining by a code, that code.
        error: Why the connection failed or ended, or None. `str(error)` is fit for a player.
        features: Switches that turn prediction and the other techniques off.
        camera: The camera through which `pointer` looks. By default the View's `camera`.
        server: For a host, the manager of the server in this process. Otherwise None. With
            `migrate` it changes, when this machine takes over or is replaced.
        playback: For a recording, its pause, seek and speed. Otherwise None.
    """

    world: W
    controls: Any
    address: str
    error: NetworkError | None = None
    features: Features
    camera: Any = None
    server: NetworkManager[W] | None = None
    playback: Playback | None = None

    _server: Server | None = None
    _client: Client | None = None
    _serving: Serving | None = None
    _heir: Heir | None = None
    _publicity: Publicity | None = None
    _invitation: Invitation | None = None
    _readers: Readers | None = None
    _overlay: Any = None
    _closed = _updating = _read_input = _advised = False
    _updates = 0
    _conditioner: LinkConditioner
    _resources: contextlib.ExitStack

    def __init__(self) -> None:
        raise UsageError("Use NetworkManager.serve(), .join(), .host() or .play() to make one.")

    @classmethod
    def serve(
        cls, world: type[W], address: str = f":{DEFAULT_PORT}", **settings: Unpack[Settings]
    ) -> NetworkManager[W]:
        """Start a dedicated server, which needs no window.

        Args:
            world: The game's World class.
            address: "host:port". With no host it listens on every interface. Port 0 picks one.

        Raises:
            NetworkError: The port is in use, the address is not this machine's, or `key_file`
                or `save` cannot be used.
        """
        return cls._serve(Rules(world), Config.of(settings), UdpNetwork(), parse_address(address))

    @classmethod
    def join(cls, world: type[W], address: str, **settings: Unpack[Settings]) -> NetworkManager[W]:
        """Start connecting to a server. Watch `connected` and `error` for how it goes.

        Args:
            world: The game's World class.
            address: "host:port", a join code if the `relay` setting is given, or "CODE@relay".
        """
        config = Config.of(settings)
        server, code = parse_destination(address, config.relay)
        if code:
            config = dataclasses.replace(config, code=code, relay=relay_for(address, config.relay))
        manager = cls._join(Rules(world), config, UdpNetwork(), server)
        manager.read_input = True
        return manager

    @classmethod
    def host(
        cls, world: type[W], address: str = f":{DEFAULT_PORT}", **settings: Unpack[Settings]
    ) -> NetworkManager[W]:
        """Start a server and join it, with a World for each. `link` affects the local player."""
        rules, config, network = Rules(world), Config.of(settings), UdpNetwork()
        server = cls._serve(
            rules,
            dataclasses.replace(config, link=None, record=None),
            network,
            parse_address(address),
        )
        serving = server._serving
        assert serving is not None
        try:
            config = dataclasses.replace(config, token=serving.server.host_token, fingerprint=None)
            own = parse_server_address(server.address)
            manager = cls._join(rules, config, network, own, whereabouts=serving.whereabouts)
        except BaseException:
            server.close()
            raise
        manager.server, manager.address, manager.read_input = server, server.address, True
        return manager

    @classmethod
    def play(cls, world: type[W], file: str | os.PathLike[str]) -> NetworkManager[W]:
        """Play a recording that the `record` setting made. Any View of the game can draw it.

        Raises:
            RecordingError: The file is not a recording, is too new, or is of another game.
        """
        rules = Rules(world)
        manager = cls._blank(rules, None, None)
        manager.playback = Playback(rules, file)
        manager.world = cast(W, manager.playback._simulation.world)
        return manager

    def update(self, delta_time: float) -> None:
        """Do one frame's networking and ticks, and leave sprites where they should be drawn.

        An exception in the game's own code comes out of here, once the frame's work is done. A
        connection that ends does not raise: it sets `error`.
        """
        if not isinstance(delta_time, int | float) or not 0 <= delta_time < math.inf:
            raise UsageError(
                f"update() takes the frame's delta_time in seconds, not {delta_time!r}."
            )
        if self._updating:
            raise UsageError(
                "update() was called from inside update(). Call it only from on_update."
            )
        if self._closed:
            return
        close_on_quit(self)
        self._updating = True
        self._updates += 1
        try:
            if self.server is not None and self._client is not None:
                with self._client.simulation.errors.holding():
                    with self._client.simulation.errors:
                        self.server.update(delta_time)
                    if self.server._serving is not None and self.server._serving.gave_way:
                        self._step_down()
                    # The player slows down with the server.
                    self._update_client(self._client, min(delta_time, MAX_FRAME))
            elif self._serving is not None:
                self._update_server(self._serving, delta_time)
            elif self.playback is not None:
                self.playback._update(delta_time)
            elif self._client is not None:
                with self._client.simulation.errors.holding():
                    self._update_client(self._client, delta_time)
        finally:
            self._updating = False
            if self._closed:
                self._release()

    def add_player(
        self, name: str = "", *, keys: type[Input] | None = None, pad: int | None = None
    ) -> LocalPlayer:
        """Add another player on this client. The server's `on_join` runs for it as for any.

        Args:
            name: The new peer's name.
            keys: A subclass of the game's `Input` that declares controls again, with other keys.
            pad: The number of a pad, from 0, that only this player uses.
        """
        if self._client is None or self._readers is None or self._closed:
            raise UsageError("add_player() needs an open manager from join() or host().")
        if not isinstance(name, str):
            raise UsageError(f"add_player() takes a name as text, not {name!r}.")
        if pad is not None and not self._readers.is_pad_free(pad):
            raise UsageError(f"Another local player already has pad {pad}.")
        player = LocalPlayer(self._client, name, keys, pad)
        self._readers.players.append(player)
        self._start_listening()
        return player

    def close(self) -> None:
        """Say goodbye and free the socket. A server tells its clients. Safe to call twice.

        It waits until what was sent has arrived: as a rule one round trip, and 3 s at most.
        """
        self._closed = True
        if not self._updating:
            self._release()

    def __enter__(self) -> NetworkManager[W]:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def status(self) -> Literal["connecting", "connected", "reconnecting", "closed"]:
        """A client is "connected" once its World holds the match; a server, until it closes."""
        if self._closed:
            return "closed"
        return self._client.status if self._client else "connected"

    @property
    def connected(self) -> bool:
        """Whether `status` is "connected"."""
        return self.status == "connected"

    @property
    def fingerprint(self) -> str | None:
        """The server's key in short. Clients pin it with the `fingerprint` setting."""
        if self.server is not None:
            return self.server.fingerprint
        if self._server is not None:
            return self._server.listener.fingerprint
        return self._client.dialer.fingerprint if self._client else None

    @property
    def code(self) -> str | None:
        """The match's join code, such as "REW3K-5K6MQ". None until the `relay` has answered."""
        if self._invitation is not None:
            return self._invitation.code if self._invitation.introduced else None
        publicity = (self.server or self)._publicity
        known = self._heir.whereabouts.code if self._heir else None
        return publicity.code if publicity else known or None

    @property
    def public_address(self) -> str | None:
        """The address that players on the internet join, once the router has met `open_port`."""
        publicity = (self.server or self)._publicity
        return publicity.public_address if publicity else None

    @property
    def web_url(self) -> str | None:
        """The link that friends open in a browser, if the `web` setting serves one."""
        serving = (self.server or self)._serving
        return serving.website.url if serving and serving.website else None

    @property
    def problems(self) -> list[str]:
        """Why `relay`, `listed`, `open_port` or `save` is not working, in words fit for a player.

        The match goes on regardless. Each is also logged as a warning.
        """
        serving = (self.server or self)._serving
        return serving.problems if serving else []

    @property
    def read_input(self) -> bool:
        """Whether the window's keys, mouse and pads write to `controls`.

        Turn it off while the player types.
        """
        return self._read_input

    @read_input.setter
    def read_input(self, read_input: bool) -> None:
        self._read_input = read_input
        self._start_listening()

    @property
    def link(self) -> Link | None:
        """The bad network that is being simulated, if any. Assign to change it."""
        return self._conditioner.link

    @link.setter
    def link(self, link: Link | None) -> None:
        self._conditioner.link = Config.of({"link": link}).link

    @property
    def stats(self) -> Stats:
        """The figures as they are now."""
        publicity = (self.server or self)._publicity
        relayed = publicity is not None and publicity.relayed
        tunnelled = publicity is not None and publicity.tunnelled
        if self._client is not None:
            line = self._client.dialer.line
            guest = line.guest if line else None
            return dataclasses.replace(
                self._client.stats(),
                relayed=guest.relayed if guest else relayed,
                tunnelled=guest.tunnelled if guest else tunnelled,
            )
        if self._server is None:
            return Stats()
        server = self._server
        links = [session.connection for session in server.sessions.values()]
        means = [
            statistics.fmean([getattr(c, name) for c in links] or [0])
            for name in ("rtt", "jitter", "loss")
        ]
        traffic = server.bytes_sent, server.bytes_received, server.dropped
        return Stats(
            means[0],
            means[1],
            means[2],
            *traffic,
            input_delay=server.input_delay.seconds,
            relayed=relayed,
            tunnelled=tunnelled,
        )

    @classmethod
    def _blank(cls, rules: Rules, link: Link | None, seed: object) -> NetworkManager[W]:
        warn_of_pad_names(rules.controls.controls)
        manager = object.__new__(cls)
        manager.controls, manager.features, manager.address = (
            rules.controls.controls(),
            Features(),
            "",
        )
        manager._conditioner, manager._resources = (
            LinkConditioner(link, seed),
            contextlib.ExitStack(),
        )
        return manager

    @classmethod
    def _serve(
        cls,
        rules: Rules,
        config: Config,
        network: LocalNetwork,
        address: Address,
        seed: int | None = None,
        patience: float = BRIEFLY,
    ) -> NetworkManager[W]:
        serving = Serving(rules, config, network, Whereabouts(rules, config, network))
        serving.open(address, seed, patience)
        return cls._around(rules, serving)

    @classmethod
    def _around(cls, rules: Rules, serving: Serving) -> NetworkManager[W]:
        manager = cls._blank(rules, None, None)
        manager._serving, manager._server = serving, serving.server
        manager._publicity, manager._conditioner = serving.publicity, serving.conditioner
        manager.world, manager.address = cast(W, serving.server.simulation.world), serving.address
        manager._resources.callback(serving.close)
        return manager

    @classmethod
    def _join(
        cls,
        rules: Rules,
        config: Config,
        network: LocalNetwork,
        address: Address,
        seed: object = None,
        whereabouts: Whereabouts | None = None,
        identity: Identity | None = None,
    ) -> NetworkManager[W]:
        manager = cls._blank(rules, config.link, seed)
        with contextlib.ExitStack() as resources:
            recorder = open_recorder(config, rules, resources)
            identity = identity or resources.enter_context(claimed_identity(config.identity_file))
            route: Network = network
            if config.code:
                room = config.code, game_id(rules), RelayName.parse(config.relay)
                manager._invitation = Invitation(*room, config.connect_timeout)
                route = GuestNetwork(network, manager._invitation)
            manager._client = client = Client(
                rules, config, route, address, manager._conditioner, identity, recorder
            )
            resources.callback(client.close, if_waiting(network))
            whereabouts = whereabouts or Whereabouts(rules, config, network)
            manager._heir = Heir(rules, config, network, client, manager._conditioner, whereabouts)
            resources.callback(manager._heir.close)
            manager._resources = resources.pop_all()
        manager.world, manager.controls = cast(W, client.simulation.world), client.controls
        manager._readers = Readers(client, lambda: manager.camera)
        manager.address = config.code or format_address(address)
        return manager

    def _start_listening(self) -> None:
        """A window may dispatch keys before the next `update`, and never repeats a held one."""
        if self._readers is not None and self._read_input and not self._closed:
            self._readers.listen_to(current_window())

    def _update_client(self, client: Client, delta_time: float) -> None:
        assert self._readers is not None
        window = current_window() if self._read_input else None
        self._readers.listen_to(window)
        self._readers.poll()
        if window is not None and not self._advised:
            self._advised = True
            warn_of_window_methods(type(self.world), window.event_types)
        tick, client.features = client.players.tick, self.features
        try:
            client.update(delta_time)
        except NetworkError as error:
            log.warning("%s", error)
            self.error, self._closed = error, True
        if client.players.tick != tick or not self.connected:
            self._readers.after_tick()
        if self._heir is not None and not self._closed:
            inheritance = self._heir.update(delta_time)
            if inheritance and (serving := take_over(self._heir, inheritance)):
                self.server = self._around(client.simulation.rules, serving)
                self.address = self.server.address

    def _update_server(self, serving: Serving, delta_time: float) -> None:
        try:
            serving.update(delta_time)
        finally:
            if serving.gave_way:
                self.error, self._closed = NetworkError(GAVE_WAY.reason, kind="host_gone"), True
                log.warning("%s", self.error)

    def _step_down(self) -> None:
        """Our server has closed, and our player joins the one that has replaced it."""
        assert self._heir is not None
        self.server = None
        self._heir.look_elsewhere()

    def _release(self) -> None:
        if self._readers is not None:
            self._readers.close()
        if self._client is not None:
            self._client.players.close(self.error)
        try:
            self._resources.close()
        finally:
            if self.server is not None:
                self.server.close()
