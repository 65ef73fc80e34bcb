"""A player, as the game sees one."""

from typing import Any


class Peer:
    """One player in the match. The library makes these; compare them with `is` or `==`.

    Attributes:
        id: A number that is the same on every machine and never reused in a match.
        name: What the player passed to `join`, cut to 32 printable characters.
        connected: False once the peer has left. On the server, also while it reconnects.
        rtt: The measured round trip in seconds. Server only.
        token: What the player passed as `token` to `join`. Server only.
        identity: Text that is the same whenever this player joins with the same
            `identity_file`, and that nobody else can claim. Empty for a bot. Server only.
        controls: The input of the tick being simulated. For a bot, assign to it. Server only.
    """

    id: int
    name: str
    connected: bool = True
    rtt: float = 0.0
    token: str = ""
    identity: str = ""
    controls: Any = None
    _world: object = None

    def __init__(self, id: int, name: str = "") -> None:
        self.id, self.name = id, name

    def __repr__(self) -> str:
        return f"<Peer {self.id} {self.name!r}>"
