"""The inputs of other players whose sprites this client predicts, as the server passes them on."""

from ..._limits import MAX_PREDICTION
from ..._wire.forwarded import InputChange, decode_changes
from ..world.simulation import ClientSimulation


class RivalInputs:
    """Keeps each change for its tick. Between changes, a sprite goes on with its `last_input`."""

    def __init__(self, simulation: ClientSimulation) -> None:
        # The changes that came after their tick was predicted, and so call for a replay.
        self.late: dict[tuple[int, int], InputChange] = {}
        self._simulation = simulation
        self._codec = simulation.rules.controls
        self._horizon = 4 * round(MAX_PREDICTION / simulation.dt)
        # Records by tick and peer's id.
        self._known: dict[int, dict[int, bytes]] = {}
        # The tick of the newest exact state, which has all that came before it.
        self._settled = 0

    def take(self, payload: bytes, predicted: int) -> None:
        """`predicted` is the last tick that has been."""
        for change in decode_changes(payload, predicted, self._codec.size):
            peer_id, tick, record = change
            if (
                peer_id not in self._simulation.peers
                or not 0 < tick - self._settled < self._horizon
            ):
                continue
            records = self._known.setdefault(tick, {})
            if records.get(peer_id) != record:
                records[peer_id] = record
                if tick <= predicted:
                    self.late[peer_id, tick] = change

    def use_inputs_of(self, tick: int) -> None:
        self._simulation.roster.rival_inputs = self._known.get(tick, {})

    def has_late_button(self, until: int) -> bool:
        """Whether a press or a held button up to that tick has never been simulated."""
        codec = self._codec
        return any(
            tick <= until and (codec.has_press(record) or codec.holds_a_button(record))
            for _, tick, record in self.late.values()
        )

    def settle(self, tick: int) -> None:
        self._settled = tick
        self._known = {later: each for later, each in self._known.items() if later > tick}
        self.late = {name: change for name, change in self.late.items() if change.tick > tick}
