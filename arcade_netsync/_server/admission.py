"""Who may join."""

import hmac

from .._game.rules import Rules
from .._game.settings import Config
from .._transport.address import Address, household
from .._wire.handshake import Bye, Join

# Seconds for which a household is not heard after a wrong guess. Each further one doubles it.
FIRST_PENALTY, LONGEST_PENALTY = 0.5, 8.0
# Households whose wrong guesses are remembered, and for how many seconds.
MAX_REMEMBERED, MEMORY = 4096, 120.0


class Admission:
    """Checks secrets, rules and room, and slows down whoever guesses."""

    def __init__(self, rules: Rules, config: Config) -> None:
        self._rules, self._config = rules, config
        # A household's last penalty, and when that ends.
        self._penalties: dict[str, tuple[float, float]] = {}

    def must_wait(self, address: Address, now: float) -> bool:
        return now < self._penalties.get(household(address), (0.0, 0.0))[1]

    def refusal(
        self, join: Join, address: Address, players: int, now: float, is_trusted: bool
    ) -> Bye | None:
        """A client that `is_trusted`, such as the host's own, needs no password or token."""
        config = self._config
        if not is_trusted and (refusal := self._wrong_secret(join)):
            self._punish(household(address), now)
            return refusal
        for place, topic in enumerate(self._rules.topics):
            if join.rules[place : place + 1] != [self._rules.digests[place]]:
                return Bye(topic=topic, detail=self._rules.detail(topic))
        if join.tick_rate not in (None, config.tick_rate):
            return Bye(
                f"The server's tick rate is {config.tick_rate}, but this game asks for "
                f"{join.tick_rate}.",
                "different_game",
            )
        return self.lack_of_room(players)

    def lack_of_room(self, players: int) -> Bye | None:
        most = self._config.max_players
        if players < most:
            return None
        return Bye(f"The server is full ({players} of {most} players).", "full")

    def _wrong_secret(self, join: Join) -> Bye | None:
        config = self._config
        guess, password = (
            text.encode(errors="replace") for text in (join.password, config.password)
        )
        if password and not hmac.compare_digest(guess, password):
            reason = "Wrong password." if guess else "The server needs a password."
            return Bye(reason, "wrong_password")
        if config.check_token is not None and not config.check_token(join.token):
            return Bye("The server did not accept the join token.", "wrong_token")
        return None

    def _punish(self, home: str, now: float) -> None:
        last, ended = self._penalties.pop(home, (0.0, now))
        penalty = min(2 * last, LONGEST_PENALTY) if last and now - ended < MEMORY else FIRST_PENALTY
        self._penalties[home] = penalty, now + penalty
        if len(self._penalties) > MAX_REMEMBERED:
            del self._penalties[next(iter(self._penalties))]
