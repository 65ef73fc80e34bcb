"""What a manager tells about itself, and the switches for teaching."""

from dataclasses import dataclass

from ..._types import GameSprite, Value


@dataclass(frozen=True)
class Correction:
    """One thing that a client predicted wrongly.

    Attributes:
        tick: The tick at which the server disagreed.
        sprite: The sprite.
        prefab: The name of the prefab that made it.
        field: The attribute that differed, such as "center_x".
        predicted: The client's value.
        server: The server's value.
    """

    tick: int
    sprite: GameSprite
    prefab: str
    field: str
    predicted: Value
    server: Value

    def __str__(self) -> str:
        text = f"{self.prefab}: {self.field}"
        if self.predicted is None and self.server is None:
            return text
        ours, theirs = (
            f"{v:.6g}" if type(v) is float else repr(v)[:40] for v in (self.predicted, self.server)
        )
        return f"{text} was {ours} here, {theirs} on the server"


@dataclass(frozen=True)
class Stats:
    """A manager's figures at one moment. A server's are totals, or means over its clients.

    Attributes:
        rtt: The round trip in seconds, without the time that packets waited for a frame.
        jitter: How much the round trip varies, in seconds.
        loss: The recent fraction of sent packets that were lost.
        bytes_sent: UDP payload since the handshake, encryption included.
        bytes_received: Likewise.
        dropped: Datagrams that were malformed, forged, replayed or over a limit.
        corrections: Replays caused by a wrong prediction.
        last_correction: What differed in the latest of them.
        interpolation_delay: Seconds by which remote sprites trail the arriving snapshots.
        buffered: Seconds of snapshots that have arrived and are still to be drawn.
        relayed: Whether traffic goes through the relay. On a server or a host, whether any
            guest's does.
        tunnelled: Whether this machine reaches the relay through a WebSocket, in place of UDP.
        input_delay: Seconds by which this client's own input is held back now.
    """

    rtt: float = 0.0
    jitter: float = 0.0
    loss: float = 0.0
    bytes_sent: int = 0
    bytes_received: int = 0
    dropped: int = 0
    corrections: int = 0
    last_correction: Correction | None = None
    interpolation_delay: float = 0.0
    buffered: float = 0.0
    relayed: bool = False
    input_delay: float = 0.0
    tunnelled: bool = False


@dataclass(slots=True, kw_only=True)
class Features:
    """Switches on a client that turn each technique off, to see what it is for.

    Attributes:
        prediction: Off, predicted sprites are drawn where the server last said they were.
        reconciliation: Off, each snapshot resets them and no input is replayed.
        interpolation: Off, remote sprites jump from snapshot to snapshot.
        lag_compensation: Off, the server tests this client's shots against the present.
    """

    prediction: bool = True
    reconciliation: bool = True
    interpolation: bool = True
    lag_compensation: bool = True
