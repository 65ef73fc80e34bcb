"""A whole match in one process, on a virtual clock: for tests, and for split views."""

from __future__ import annotations

import dataclasses
import math
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .._app.manager import NetworkManager
from .._errors import NetworkError, UsageError
from .._game.rules import Rules
from .._game.settings import Config, Settings
from .._game.world import World
from .._held_errors import HeldErrors
from .._transport.address import Address, parse_address
from .._transport.link import Link
from .._transport.virtual import VirtualNetwork, VirtualSocket
from ._differences import Comparison

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Match"]

_W = TypeVar("_W", bound=World)

# Virtual seconds that loading the match may take, on top of `connect_timeout`.
_LOAD_TIMEOUT = 60.0
# Virtual seconds to wait for a client that is frozen or cut off to see a newcomer.
_SHOW_TIMEOUT = 2.0
# Real seconds for which a step waits for the disk, so that a test finds the file that it asked for.
_DISK_TIMEOUT = 10.0


class Match(Generic[_W]):
    """A server and its clients, running the real protocol with no socket and no waiting.

    When the constructor returns, the clients are connected and see each other. The same seed
    gives the same match.

    Args:
        world: The game's World class.
        clients: How many clients join at the start.
        link: The bad network between each client and the server.
        seed: Seeds the links and `net.random`.
        **settings: For the server and every client. `record` is for the server alone.

    Attributes:
        server: The server's manager. With `migrate` it becomes that of each new host.
        clients: The clients' managers, in the order in which they joined.
    """

    server: NetworkManager[_W]
    clients: list[NetworkManager[_W]]

    def __init__(
        self,
        world: type[_W],
        clients: int = 2,
        link: Link | None = None,
        seed: int = 0,
        **settings: Any,
    ) -> None:
        if not isinstance(clients, int) or clients < 0:
            raise UsageError(f"clients is how many join, such as 2, not {clients!r}.")
        self._world, self._seed, self._network = world, seed, VirtualNetwork()
        self._settings = {**settings, "link": link, "record": None}
        config = Config.of({"max_players": max(clients, Config.max_players), **settings})
        self._config, self._restarts = config, 0
        # The server that is no client's, which `server` is until another has taken over.
        self.server = self._dedicated = self._serve(("", 0))
        self.clients = []
        self._clock_rates: dict[NetworkManager[_W], float] = {}
        # For each frozen manager: when it thaws, and when it last ran.
        self._frozen: dict[NetworkManager[_W], tuple[float, float]] = {}
        self._joins = 0
        self._network.run_frame = self._step_while_closing
        self._errors = HeldErrors()
        # One after the other as far as the server's welcome, so that peers are in client order.
        for _ in range(clients):
            client = self.join(wait=False)
            self._wait([client], welcomed_only=True)
        self._wait(self.clients)
        self._show_everyone()

    @property
    def time(self) -> float:
        """Virtual seconds since the server started."""
        return self._network.now

    def step(self, dt: float = 1 / 60) -> None:
        """One frame of `dt` seconds: first the server's, then each client's."""
        if not 0 <= dt < math.inf:
            raise UsageError(f"step() takes a frame's length in seconds, not {dt!r}.")
        self._network.now += dt
        with self._errors.holding():  # One machine's exception does not stop the others.
            for manager in (self._dedicated, *self.clients):
                elapsed = dt
                if manager in self._frozen:
                    if self.time < self._frozen[manager][0]:
                        continue
                    elapsed = self.time - self._frozen.pop(manager)[1]
                hosted = manager.server
                with self._errors:
                    manager.update(elapsed * self._clock_rates.get(manager, 1.0))
                if manager.server is not hosted or manager is self.server:
                    self._follow_host(manager.server)

    def run(self, seconds: float, dt: float = 1 / 60) -> None:
        """As many frames of `dt` as make up `seconds`."""
        for _ in range(round(seconds / dt)):
            self.step(dt)

    def join(
        self,
        world: type[_W] | None = None,
        *,
        wait: bool = True,
        clock_rate: float = 1.0,
        **settings: Unpack[Settings],
    ) -> NetworkManager[_W]:
        """Add a client to `clients`, and run the match until it is connected.

        Args:
            world: Another World class than the match's, to test a mismatch.
            wait: False returns at once, with the client still connecting.
            clock_rate: 1.01 gives the client a clock that is 1% fast.
            **settings: This client's own, such as `name` or `link`.

        Raises:
            NetworkError: The server refused the client, or never answered.
        """
        self._joins += 1
        config = dataclasses.replace(Config.of({**self._settings, **settings}), key_file=None)
        address, seed = parse_address(self.server.address), (self._seed, self._joins)
        client: NetworkManager[_W] = NetworkManager._join(
            Rules(world or self._world), config, self._network, address, seed
        )
        self.clients.append(client)
        if clock_rate != 1:
            self._clock_rates[client] = clock_rate
        if wait:
            self._wait([client])
            self._show_everyone()
        return client

    def freeze(self, manager: NetworkManager[_W], seconds: float) -> None:
        """Stall a client or the server like a breakpoint: it skips frames, then has a long one."""
        manager = self._machine_of(manager)
        self._frozen[manager] = self.time + seconds, self._frozen.get(manager, (0, self.time))[1]

    def crash(self, manager: NetworkManager[_W] | None = None) -> None:
        """End a client or the server as a power cut would: with no goodbye, and no last save.

        Args:
            manager: By default the server, and with it the client that has taken it over.
        """
        manager = self._machine_of(manager or self.server)
        manager.link = Link(loss=1)
        if (serving := (manager.server or manager)._serving) is not None:
            serving.crash()
        run_frame, self._network.run_frame = self._network.run_frame, None  # It waits for nobody.
        manager.close()
        self._network.run_frame = run_frame

    def restart(self) -> None:
        """Start the first server again at its address, from its `save`. Waiting clients rejoin."""
        if self._dedicated.status != "closed":
            raise UsageError("restart() needs a server that has ended. Call crash() first.")
        self._restarts += 1
        self._config = dataclasses.replace(self._config, record=None)
        self.server = self._dedicated = self._serve(parse_address(self._dedicated.address))

    def change_address(self, client: NetworkManager[_W]) -> None:
        """Give a client a new address without telling anyone, as a switch of networks would."""
        line = client._client.dialer.line if client._client else None
        if line is None or not isinstance(line.socket.inner, VirtualSocket):
            raise UsageError("change_address() takes a connected client of this match.")
        line.socket.inner.move()

    def differences(self) -> list[str]:
        """A sentence for each way in which a client's World differs from the server's.

        It compares peers, sprites, hit boxes, fields, components, references, looks, lists and
        their order, bodies, shapes and joints. It respects `Interest`, and reports a secret value
        that a client should not hold. It is empty for a sound game that has been at rest for a
        second. Clients whose connection has ended are passed over, and so are the sprites that an
        effect or a View has made, such as particles.
        """
        assert self.server._server is not None
        server, found = self.server._server, list[str]()
        sessions = {peer.id: session for peer, session in server.sessions.items()}
        for number, manager in enumerate(self.clients):
            client, me = manager._client, manager.world.net.me
            if client is None or manager.status == "closed":
                continue
            if manager.status == "connecting" or me is None or me.id not in sessions:
                found.append(f"clients[{number}] is not in the match yet, or no longer.")
                continue
            comparison = Comparison(server.simulation, client.simulation, sessions[me.id].feed)
            found += (f"On clients[{number}], {each}" for each in comparison.differences())
        return found

    def close(self) -> None:
        """Close every manager. Needed only to finish a recording or a save."""
        self._network.run_frame = None  # Nobody is left to wait for.
        for manager in (*self.clients, self._dedicated):
            manager.close()

    def __enter__(self) -> Match[_W]:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _step_while_closing(self) -> None:
        """A manager's `close` waits for the others, unless it is called in the frame of one."""
        if not any(each._updating for each in (self._dedicated, *self.clients)):
            self.step()

    def _serve(self, address: Address) -> NetworkManager[_W]:
        rules, seed = Rules(self._world), self._seed + self._restarts
        return NetworkManager._serve(
            rules, self._config, self._network, address, seed, _DISK_TIMEOUT
        )

    def _machine_of(self, manager: NetworkManager[_W]) -> NetworkManager[_W]:
        """An heir's server runs in that client's frames."""
        return next((each for each in self.clients if each.server is manager), manager)

    def _follow_host(self, newest: NetworkManager[_W] | None) -> None:
        if newest is not None:
            self.server = newest
        elif self.server.status == "closed":
            servers = self._dedicated, *(each.server for each in self.clients)
            self.server = next((e for e in servers if e and e.connected), self.server)

    def _show_everyone(self) -> None:
        """Run until the clients draw the newest player too, which they do a moment late.

        With `migrate`, also until the heirs are ready.
        """
        assert self.server._server is not None
        index, deadline = self.server._server.simulation.table.index, self.time + _SHOW_TIMEOUT
        for client in self.clients:
            while client.connected and client._client and self.time < deadline:
                if (
                    frame := client._client.simulation.rewinder.frame
                ) and frame.view.before >= index:
                    break
                self.step()
        serving = self.server._serving
        while serving and serving.succession and self.time < deadline + _SHOW_TIMEOUT:
            if serving.succession.is_settled:
                break
            self.step()

    def _wait(self, clients: list[NetworkManager[_W]], welcomed_only: bool = False) -> None:
        deadline = self.time + Config.of(self._settings).connect_timeout + _LOAD_TIMEOUT
        for client in list(clients):
            while client.world.net.me is None if welcomed_only else client.status != "connected":
                if client.error is not None or self.time > deadline:
                    self.clients.remove(client)
                    client.close()
                    raise client.error or NetworkError("The match did not finish loading.")
                self.step()
