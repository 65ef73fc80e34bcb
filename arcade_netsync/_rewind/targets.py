"""Some sprites, and where a client draws them for a View."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._game.components import Drawing
from .._replication.rings import Floats
from .._replication.sampling import KnownCurves, Sampler
from .._wire.inputs import View

_LINES_KEPT = 16


class Targets:
    """Entities that have slots, by how they are drawn, so that each kind is sampled at once."""

    def __init__(self, entities: Iterable[Any]) -> None:
        # The ids settle a tie between hits alike on every peer, and in every replay.
        self.entities = sorted(entities, key=lambda entity: (entity.traits.drawing, entity.id))
        self.places = {entity: place for place, entity in enumerate(self.entities)}
        groups = [[e for e in self.entities if e.traits.drawing == drawing] for drawing in Drawing]
        self._arriving, self._gliding, self._reckoned = (
            np.array([entity.slot for entity in group], np.int64) for group in groups
        )
        self._limits = np.array([[entity.traits.limit] for entity in groups[Drawing.EXTRAPOLATED]])
        self._curves: KnownCurves = {}
        # Lines between two snapshots that came whole, which most shooters have in common.
        self._lines: dict[tuple[int, int], tuple[Floats, Floats]] = {}

    def poses(self, view: View, sampler: Sampler, thorough: Sampler) -> Floats:
        """`sampler` may assume that a sprite was there all along; `thorough` may not."""
        parts = []
        if len(self._arriving):
            parts.append(sampler.newest(view, self._arriving))
        if len(self._gliding):
            parts.append(self._interpolated(view, sampler))
        if len(self._reckoned):
            curves = thorough.curves(view, self._reckoned, self._curves)
            parts.append(curves.at(view, self._limits * thorough.tick_rate))
        return parts[0] if len(parts) == 1 else np.concatenate([np.zeros((0, 3)), *parts])

    def _interpolated(self, view: View, sampler: Sampler) -> Floats:
        common = view.after > view.before and sampler.has_all(
            view.before, view.after, self._gliding
        )
        line = self._lines.get(view[:2]) if common else None
        if line is None:
            line = sampler.line(view, self._gliding)
            if common:
                self._lines[view[:2]] = line
                if len(self._lines) > _LINES_KEPT:
                    del self._lines[next(iter(self._lines))]
        return line[0] + line[1] * sampler.along(view)
