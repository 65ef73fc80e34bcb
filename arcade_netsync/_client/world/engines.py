"""Noticing that a sprite's Simple or Platformer engine is set up otherwise than the server's.

An engine's settings do not roll back, and neither does the choice of engine. A game that sets them
from `state` in each tick is sound, and its engines agree again within a round trip.
"""

import logging
from collections.abc import Callable

from ..._errors import Malformed
from ..._physics.engines import ENGINE_NUMBERS, set_up_of
from ..._simulation.channels import ChannelId
from ..._simulation.simulation import Simulation
from ..._types import Engine, SpriteList, Value
from .channels import Feature, unpacked
from .entity import ClientEntity

log = logging.getLogger("arcade_netsync")

# Seconds that the server must have gone past the start of a disagreement.
_PATIENCE = 0.3


class ClientEngines(Feature):
    """Warns of a disagreement that lasts, once for each prefab."""

    channels = (ChannelId.ENGINE,)

    def __init__(
        self, simulation: Simulation[ClientEntity], find_list: Callable[[str], SpriteList | None]
    ) -> None:
        self._simulation = simulation
        self._find_list = find_list
        # Both sides' set-ups where they differ, and the predicted tick at which they came to.
        self._disputes: dict[ClientEntity, tuple[object, int]] = {}
        self._warned: set[str] = set()

    def take(self, entity: ClientEntity, channel: int, value: Value, snapshot: int | None) -> None:
        numbers, walls, ladders = unpacked(value, tuple, tuple, tuple)
        are_ids = all(each is None or type(each) is str for each in (*walls, *ladders))
        if len(numbers) != len(ENGINE_NUMBERS) or not are_ids:
            raise Malformed("a bad engine")
        entity.channels[channel] = value

    def forget(self, entity: ClientEntity) -> None:
        self._disputes.pop(entity, None)

    def settle(self, tick: int) -> None:
        simulation = self._simulation
        for entity, engine in simulation.spaces.take_used_engines().items():
            earlier = self._disputes.pop(entity, None)
            if entity.label in self._warned or not (name := self._difference(entity, engine)):
                continue
            set_ups = set_up_of(engine), entity.channels[ChannelId.ENGINE]
            since = earlier[1] if earlier and earlier[0] == set_ups else max(simulation.tick, tick)
            self._disputes[entity] = set_ups, since
            if (tick - since) * simulation.dt > _PATIENCE:
                self._warn(entity, name)

    def _difference(self, entity: ClientEntity, engine: Engine) -> str | None:
        """The name of a setting that differs."""
        if (theirs := entity.channels.get(ChannelId.ENGINE)) is None:
            return None
        numbers, walls, ladders = set_up_of(engine)
        for name, our, their in zip(ENGINE_NUMBERS, numbers, theirs[0], strict=True):
            if our != their:
                return name
        for name, lists, ids in (("walls", walls, theirs[1]), ("ladders", ladders, theirs[2])):
            if len(lists) != len(ids) or not all(map(self._may_be, lists, ids)):
                return name
        return None

    def _may_be(self, sprites: SpriteList, list_id: str | None) -> bool:
        found = None if list_id is None else self._find_list(list_id)
        return found is None or found is sprites

    def _warn(self, entity: ClientEntity, name: str) -> None:
        self._warned.add(entity.label)
        log.warning(
            "The engine of %s differs from the server's in its %s, so it will be corrected all the "
            "time. An engine neither travels nor rolls back. Keep the cause in Predicted's state, "
            "and choose or set up the engine from that in each tick, as in "
            "`sprite.engines[sprite.level].update()`.",
            entity.label,
            name,
        )
