"""Which sprites this client simulates, and putting those back to an exact state."""

from ..._game.components import Drawing
from ..._game.values import WITHHELD
from ..._simulation import state
from ..._simulation.simulation import Simulation
from ..._types import Raw
from .channels import Channels
from .entity import ClientEntity, Life
from .fields import FieldWriter
from .roster import ClientRoster


class Roles:
    """`predicts` is False while a recording plays, when nothing is simulated."""

    def __init__(
        self,
        simulation: Simulation[ClientEntity],
        roster: ClientRoster,
        fields: FieldWriter,
        channels: Channels,
        predicts: bool,
    ) -> None:
        self.predicts = predicts
        self._simulation = simulation
        self._roster = roster
        self._fields = fields
        self._channels = channels
        # The simulated entities whose step functions may write a field that has a rule.
        self._with_ruled_state: dict[ClientEntity, None] = {}

    def simulates(self, entity: ClientEntity) -> bool:
        ours = entity.traits.everyone or entity.predictor in self._roster.inputs
        return self.predicts and entity.traits.predicted and ours

    def assign(self, entity: ClientEntity) -> None:
        """Decide whether ticks here move the entity, and fit each feature to that."""
        traits, was_simulated = entity.traits, entity.simulated
        entity.simulated = self.simulates(entity)
        entity.drawing = traits.drawing or Drawing(traits.predicted and not self.predicts)
        if was_simulated and not entity.simulated:
            self._fields.begin(entity)
        if entity.simulated and entity.layout.ruled.difference(entity.layout.server_only):
            self._with_ruled_state[entity] = None
        self._simulation.index.update(entity)
        for feature in self._channels.features:
            feature.role_changed(entity)

    def after_tick(self) -> None:
        """No exact state holds a withheld field, so what a tick wrote there could not roll back."""
        for entity in list(self._with_ruled_state):
            if entity.life is Life.GONE or not entity.simulated:
                del self._with_ruled_state[entity]
                continue
            for number in entity.withheld.difference(entity.layout.server_only):
                self._fields.write(entity, number, WITHHELD)

    def restore(self, states: dict[ClientEntity, bytes]) -> None:
        state.restore(self._simulation, states, self._write_state)

    def _write_state(self, entity: ClientEntity, raws: list[Raw]) -> None:
        hidden = () if self._roster.is_mine(entity) else entity.layout.private
        servers = {}
        for number, raw in enumerate(raws):
            if number in hidden:
                continue
            if number in entity.layout.server_only:
                servers[number] = raw
            else:
                self._fields.overwrite(entity, number, raw)
        self._fields.write_together(entity, servers)

    def save(self, entities: list[ClientEntity]) -> state.Saved:
        return state.save(self._simulation, entities, self._hidden_fields)

    def _hidden_fields(self, entity: ClientEntity) -> frozenset[int]:
        if not entity.layout.private or self._roster.is_mine(entity):
            return entity.withheld
        return entity.withheld | entity.layout.private
