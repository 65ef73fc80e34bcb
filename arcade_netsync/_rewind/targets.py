"""The lag-compensated sprites, and where a client draws them for a View."""

import numpy as np

from .._replication.rings import Floats
from .._replication.sampling import Sampler
from .._simulation.entity import Entity, Shown
from .._wire.inputs import View


class Targets:
    def __init__(self, entities: list[Entity]) -> None:
        self.entities = sorted(entities, key=lambda entity: entity.shown)
        self.places = {entity: place for place, entity in enumerate(self.entities)}
        groups = ([e for e in self.entities if e.shown == shown] for shown in Shown)
        self._arriving, self._gliding, self._reckoned = (
            np.array([entity.slot for entity in group], np.int64) for group in groups
        )
        limits = [e.layout.limit for e in self.entities if e.shown == Shown.EXTRAPOLATED]
        self._limits = np.array(limits)

    def poses(self, view: View, sampler: Sampler, thorough: Sampler) -> Floats:
        """`sampler` may assume that a sprite was there all along; `thorough` may not."""
        parts = []
        if len(self._arriving):
            parts.append(sampler.newest(view, self._arriving))
        if len(self._gliding):
            parts.append(sampler.interpolated(view, self._gliding))
        if len(self._reckoned):
            parts.append(thorough.curves(view, self._reckoned).at(view, self._limits))
        return parts[0] if len(parts) == 1 else np.concatenate([np.zeros((0, 3)), *parts])
