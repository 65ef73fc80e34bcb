"""Telling an effect that is new from one that a replay has merely come across again."""

from collections.abc import Callable
from dataclasses import dataclass

from ..._limits import MAX_ITEMS
from .entity import ClientEntity

# Seconds by which a correction may move an effect and still leave it the same one.
_SHIFT = 0.3
# Seconds for which an effect waits for the server's copy of it.
_MEMORY = 4.0

Effect = Callable[[], object]


@dataclass(eq=False)
class _Played:
    """An effect that this client has shown."""

    key: object
    tick: int
    # The tick up to which the server's word was in when it was first shown.
    settled: int
    # False from a rollback until the replay reaches it again.
    standing: bool = True
    confirmed: bool = False


class Effects:
    """The effects and events of the last few seconds."""

    def __init__(self) -> None:
        self._played: list[_Played] = []
        self._settled = -1
        # The server's events that nothing here foresaw, by key and tick. A replay may yet meet one.
        self._heard: set[tuple[object, int]] = set()
        # Predicted effects of shared sprites that are drawn at an earlier time than theirs.
        self.held: list[tuple[_Played, ClientEntity, Effect]] = []

    def settle(self, tick: int) -> None:
        """No replay will run `tick` or an earlier one again."""
        self._settled = tick
        if self._heard:
            self._heard = {each for each in self._heard if each[1] > tick}

    def roll_back(self, tick: int) -> None:
        for played in self._played:
            played.standing &= played.tick <= tick

    def is_new(self, key: object, tick: int, dt: float) -> bool:
        """For an effect that this client has just simulated."""
        match = self._nearest([p for p in self._played if not p.standing], key, tick, dt)
        if match is not None:
            match.tick, match.standing = tick, True
            return False
        if (key, tick) in self._heard:
            return False
        self._played = [played for played in self._played if (tick - played.tick) * dt < _MEMORY]
        self._played.append(_Played(key, tick, min(self._settled, tick - 1)))
        return True

    def hold(self, entity: ClientEntity, effect: Effect) -> None:
        """Keep back the one that `is_new` has just passed, until the sprite is drawn doing it."""
        self.held.append((self._played[-1], entity, effect))

    def release(self, drawn_tick: Callable[[ClientEntity], float]) -> list[Effect]:
        """The held ones whose time has come. One that a replay has undone is never shown."""
        held, self.held, due = self.held, [], []
        for played, entity, effect in held:
            if played.tick - 0.5 > drawn_tick(entity):
                self.held.append((played, entity, effect))
            elif played.standing or played.confirmed:
                due.append(effect)
            elif played in self._played:
                self._played.remove(played)
        return due

    def note_heard(self, key: object, tick: int) -> None:
        if len(self._heard) < MAX_ITEMS:
            self._heard.add((key, tick))

    def was_predicted(self, key: object, tick: int, dt: float) -> bool:
        """For an event that the server has sent."""
        # One that was predicted from a state in which this had happened is another.
        unconfirmed = [p for p in self._played if not p.confirmed and p.settled < tick]
        match = self._nearest(unconfirmed, key, tick, dt)
        if match is not None:
            match.confirmed = True
        return match is not None

    @staticmethod
    def _nearest(among: list[_Played], key: object, tick: int, dt: float) -> _Played | None:
        close = [p for p in among if p.key == key and abs(p.tick - tick) * dt <= _SHIFT]
        return min(close, key=lambda played: abs(played.tick - tick), default=None)
