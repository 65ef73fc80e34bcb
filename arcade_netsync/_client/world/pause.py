"""Following the server into and out of a pause."""

from ..._simulation.channels import ChannelId
from ..._simulation.pause import Pause
from ..._simulation.simulation import Simulation
from ..._types import Value
from .channels import Feature, unpacked
from .entity import ClientEntity


class ClientPause(Feature):
    """The replay that follows skips, or makes up, the ticks since the change."""

    channels = replayed = (ChannelId.PAUSE,)

    def __init__(self, simulation: Simulation[ClientEntity]) -> None:
        self._simulation = simulation

    def take(self, entity: ClientEntity, channel: int, value: Value, snapshot: int | None) -> None:
        self._simulation.pause = Pause(*unpacked(value, bool, int, int))
