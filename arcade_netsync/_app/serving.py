"""A server, and all that lasts as long as it does: its socket, its save and its heirs."""

import contextlib
import dataclasses
import logging
import os
from typing import TYPE_CHECKING

from .._discovery.publicity import Publicity
from .._errors import NetworkError
from .._game.rules import Rules
from .._game.settings import Config
from .._migration.estate import first_bequest
from .._migration.heir import Heir, Inheritance
from .._migration.rivalry import GAVE_WAY, Rivalry
from .._migration.succession import Succession
from .._migration.surroundings import Uplink, Whereabouts
from .._recording.recorder import Observer, Recorder
from .._saving.autosave import BRIEFLY, Autosave
from .._saving.file import SaveFile
from .._saving.keeper import Keeper
from .._saving.rebuilding import Misfit
from .._server.endpoint import Endpoint
from .._server.seats import is_first_player
from .._server.server import Server
from .._transport.address import Address, listening_on
from .._transport.encryption import security
from .._transport.link import LinkConditioner, LinkedSocket
from .._transport.network import LocalNetwork, Socket, if_waiting
from .._transport.secure import Key
from .._transport.udp import UdpNetwork
from .._web.engine import require_extra
from .._wire.succession import Bequest
from .scheduling import ScheduleWatch

if TYPE_CHECKING:
    from .._web.website import Website

log = logging.getLogger("arcade_netsync")


class Serving:
    """Start it with `open` or `inherit`. If that raises, nothing is left open.

    Attributes:
        gave_way: Set when another server has the match, so that this one must close.
    """

    server: Server
    publicity: Publicity
    conditioner: LinkConditioner
    address: str

    def __init__(
        self, rules: Rules, config: Config, network: LocalNetwork, whereabouts: Whereabouts
    ) -> None:
        self.gave_way = False
        self.website: Website | None = None
        self.whereabouts = whereabouts
        self.autosave: Autosave | None = None
        self.succession: Succession | None = None
        self._rules, self._config, self._network = rules, config, network
        self._rivalry: Rivalry | None = None
        self._schedule_watch = ScheduleWatch()
        self._resources = contextlib.ExitStack()
        self._save_problem: str | None = None
        self._is_open = False

    def open(self, address: Address, seed: int | None, patience: float) -> None:
        """Begin a match, or go on from its save."""
        rules, config, network = self._rules, self._config, self._network
        self.conditioner = LinkConditioner(config.link, seed)
        with contextlib.ExitStack() as resources:
            file = None if config.save is None else SaveFile(config.save)
            if file is not None:
                resources.callback(file.close)
            socket = network.listen(address)
            resources.callback(socket.close)
            recorder = open_recorder(config, rules, resources)
            key = match_key = security().load_key(_key_file(config))
            bequest = first_bequest(config, key, socket.address) if config.migrate else None
            if bequest is not None:
                match_key = security().key_from(bequest.secret)
                key = key.vouched_for(match_key)
            self.publicity = Publicity(rules, config, network, socket, match_key)
            resources.callback(self.publicity.close)
            endpoint = self._open_endpoint(self.publicity.socket, key, resources)
            try:
                keeper = Keeper(rules, file.read() if file else None) if config.lasts else None
                self._start(endpoint, keeper, seed, Observer(recorder) if recorder else None)
            except Misfit as error:
                assert file is not None
                raise file.refusal(str(error)) from error.__cause__
            if recorder is not None:
                recorder.begin(self.server.terms, 0)
            if keeper is not None:
                awaited = [each for each in keeper.interrupted if is_first_player(each)]
                self._keep(keeper, file, patience, bequest, awaited)
            self._resources, self._is_open = resources.pop_all(), True
        self.address = listening_on(address, socket.address)

    def inherit(self, inheritance: Inheritance) -> None:
        """Go on from the last host's image. Raises Misfit."""
        lobby = inheritance.lobby
        self.publicity, self.conditioner = lobby.publicity, lobby.conditioner
        with contextlib.ExitStack() as resources:
            resources.callback(lobby.close)
            keeper = Keeper(self._rules, inheritance.image, holds_seats=True)
            self._start(lobby.endpoint, keeper, None, None)
            awaited = self._settle_seats(inheritance)
            bequest = dataclasses.replace(lobby.bequest, generation=lobby.bequest.generation + 1)
            self._keep(keeper, self._own_save(resources), BRIEFLY, bequest, awaited)
            self._resources, self._is_open = resources.pop_all(), True
        bound = lobby.endpoint.socket.address
        self.address = listening_on((bound[0] if bequest.confined else "", 0), bound)
        log.info("This machine hosts the match now, on %s.", self.address)

    @property
    def problems(self) -> list[str]:
        saving = self.autosave.problem if self.autosave else self._save_problem
        return [*self.publicity.problems, *filter(None, [saving])]

    def update(self, delta_time: float) -> None:
        errors = self.server.simulation.errors
        with errors.holding():
            with self._schedule_watch:
                self.server.update(delta_time)
            self.publicity.update(delta_time)
            if self._rivalry is not None and self._rivalry.update(delta_time):
                self.gave_way = True
            for part in (self.autosave, self.succession):
                if part is not None:
                    with errors:
                        part.update()

    def close(self) -> None:
        """Hand over, say goodbye, and save once more. Safe to call twice."""
        if not self._is_open:
            return
        self._is_open = False
        with self._resources, contextlib.ExitStack() as steps:
            if self._rivalry is not None:
                steps.callback(self._rivalry.close)
            if self.autosave is not None:
                steps.callback(self.autosave.close)
            if self.gave_way:
                self.server.close(None, lambda: GAVE_WAY)
            elif self.succession is not None:
                self.server.close(if_waiting(self._network), self.succession.hand_over)
            else:
                self.server.close(if_waiting(self._network))

    def crash(self) -> None:
        """For tests: free what the system would, and do nothing else."""
        self._is_open = False
        if self.autosave is not None:
            self.autosave.wait_for_disk()
        if self._rivalry is not None:
            self._rivalry.close()
        self._resources.close()

    def _open_endpoint(self, socket: Socket, key: Key, resources: contextlib.ExitStack) -> Endpoint:
        browsers = None
        # A match on a virtual network has no business with real browsers.
        if self._config.web and isinstance(self._network, UdpNetwork):
            require_extra()
            from .._web.website import Website

            self.website = website = Website(self._rules, self._config, socket, key.fingerprint)
            resources.callback(website.close)
            socket = browsers = website.browsers
        linked = LinkedSocket(socket, self.conditioner)
        return Endpoint(linked, key, self._config.tick_rate, browsers)

    def _start(
        self, endpoint: Endpoint, keeper: Keeper | None, seed: int | None, tap: Observer | None
    ) -> None:
        with self._schedule_watch:
            server = Server(self._rules, self._config, endpoint, seed, tap, keeper)
        self.server, self.publicity.count_players = server, lambda: server.seats.in_play

    def _keep(
        self,
        keeper: Keeper,
        file: SaveFile | None,
        patience: float,
        bequest: Bequest | None,
        awaited: list[str],
    ) -> None:
        if file is not None:
            self.autosave = Autosave(file, keeper, self.server.simulation, patience)
        if bequest is not None:
            parts = self.publicity, bequest, self.whereabouts
            self.succession = Succession(self.server, keeper, *parts)
            uplink = Uplink(self._network, self.conditioner)
            self._rivalry = Rivalry(self.server, *parts, uplink, self.conditioner, awaited)

    def _settle_seats(self, inheritance: Inheritance) -> list[str]:
        """The last host's players go if it said goodbye. Returns the machines that are awaited."""
        seats, errors = self.server.seats, self.server.simulation.errors
        self.server.host_peer = inheritance.own_peer
        own, last_host = map(seats.numbered, (inheritance.own_peer, inheritance.last_host))
        if last_host is not None and inheritance.is_vacant:
            with errors.holding():
                seats.stop_waiting_for(last_host)
        awaited = [each.peer.identity for each in seats.awaited if each is not own]
        return awaited if last_host or inheritance.is_vacant else [*awaited, "the last server"]

    def _own_save(self, resources: contextlib.ExitStack) -> SaveFile | None:
        """An heir saves to its own `save`, unless that would overwrite another match."""
        if self._config.save is None:
            return None
        try:
            with contextlib.ExitStack() as held:
                held.callback((file := SaveFile(self._config.save)).close)
                image = file.read()
                if image is not None and _seed_of(self._rules, image) != self.server.terms.seed:
                    raise file.refusal("it holds another match")
                resources.enter_context(held.pop_all())
        except NetworkError as error:
            self._save_problem = f"This machine hosts the match now, but does not save it. {error}"
            log.warning("%s", self._save_problem)
            return None
        return file


def take_over(heir: Heir, inheritance: Inheritance) -> Serving | None:
    """The heir's server. If that cannot start, its client waits for the next heir."""
    lobby = inheritance.lobby
    serving = Serving(lobby.rules, lobby.config, lobby.network, heir.whereabouts)
    try:
        serving.inherit(inheritance)
    except Exception as error:
        heir.stand_aside()
        if not isinstance(error, Misfit):
            raise
        log.warning("This machine cannot take over from the host's last image: %s.", error)
        return None
    return serving


def open_recorder(config: Config, rules: Rules, resources: contextlib.ExitStack) -> Recorder | None:
    if config.record is None:
        return None
    recorder = Recorder(config.record, rules)
    resources.callback(recorder.close)
    return recorder


def _key_file(config: Config) -> str | os.PathLike[str] | None:
    """Guests who wait for a restart give their passwords only to the key that they know."""
    if config.key_file is None and config.save is not None:
        return f"{os.fspath(config.save)}.key"
    return config.key_file


def _seed_of(rules: Rules, image: bytes) -> int | None:
    try:
        return Keeper(rules, image).seed
    except Misfit:
        return None
