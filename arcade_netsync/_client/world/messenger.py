"""The messages that a client's World sends, and the events and effects that its ticks foresee."""

from collections import deque
from collections.abc import Callable, Iterable

from ..._errors import server_only
from ..._game.peer import Peer
from ..._game.values import SPRITE, references_in
from ..._simulation.calls import Call
from ..._simulation.messenger import Messenger
from ..._simulation.simulation import Simulation
from ..._types import Value
from ..._wire import notices
from ..._wire.packing import pack
from .echoes import Echoes
from .effects import Effect, Effects
from .entity import ClientEntity
from .lists import ClientLists
from .rewinder import ClientRewinder
from .roster import ClientRoster


class ClientMessenger(Messenger[ClientEntity]):
    """Each happens once, however often its tick is replayed."""

    def __init__(
        self,
        simulation: Simulation[ClientEntity],
        roster: ClientRoster,
        rewinder: ClientRewinder,
        lists: ClientLists,
        echoes: Echoes,
        post: Callable[[bytes], None],
    ) -> None:
        super().__init__(simulation)
        self.effects = Effects()
        # Calls into the game that wait for the end of the frame's update.
        self.deferred: deque[Effect] = deque()
        self._roster = roster
        self._rewinder = rewinder
        self._lists = lists
        self._echoes = echoes
        self._post = post

    def send(self, message: object, to: Peer | Iterable[Peer] | None, player: int = 0) -> None:
        stepping = self._simulation.stepping
        if to is not None:
            raise server_only("send(to=...)")
        call = self._calls.of_message(message, "server")
        if stepping and stepping.owner and not self._roster.is_mine(stepping):
            return  # It is a rival's doing, and that player's own client sends it.
        # A sprite that was spawned here exists on the server only once that has run this tick.
        sprites = (each.number for each in references_in(call.raw) if each.kind == SPRITE)
        foreseen = any(e and not e.id for e in map(self._simulation.index.by_key.get, sprites))
        extras = (self._simulation.tick * foreseen, player) if foreseen or player else ()
        data = self._calls.encode(call, after=extras)
        if not self._simulation.ticking or self._is_new(("send", type(message))):
            self._post(data)

    def send_leaving(self, player: int) -> None:
        """It goes the way of that local player's messages, so as to overtake none."""
        self._post(pack([notices.LEAVES, [], 0, player]))

    def emit_effect(
        self, show: Callable[..., object], args: tuple[Value, ...], kwargs: dict[str, Value]
    ) -> bool:
        if self._simulation.ticking:
            return super().emit_effect(show, args, kwargs)
        effect = self._simulation.rules.effect_of.get(show)
        return effect is not None and self._echoes.is_echo(effect.name)

    def emit(self, message: object, sprite: object) -> None:
        if self._simulation.ticking or not self._echoes.is_following:
            super().emit(message, sprite)

    def announce(self, call: Call, entity: ClientEntity | None) -> None:
        if not self._simulation.ticking:
            raise server_only("Outside a step function or a collision handler, emit()")
        if self._is_new((call.which, entity.key if entity else 0, self.cause_of(entity))):
            # It takes the same way as the server's copy would, to arrive in the same form.
            self._show(entity, self._calls.handler(call))

    def once(self, site: object, effect: Effect) -> None:
        stepping = self._simulation.stepping
        key = site, stepping.key if stepping else 0
        if not self._simulation.ticking or self._is_new(key):
            self._show(stepping, effect)

    def _show(self, entity: ClientEntity | None, effect: Effect) -> None:
        frame = self._rewinder.frame
        if entity is not None and frame is not None and entity in frame.lagging:
            self.effects.hold(entity, effect)
        else:
            self.deferred.append(effect)

    def run_deferred(self) -> None:
        while self.deferred:
            with self._lists.following(), self._echoes.handling():
                self.deferred.popleft()()

    def _is_new(self, key: object) -> bool:
        return self.effects.is_new(key, self._simulation.tick, self._simulation.dt)
