"""Taking up with another server of the same match: one that was restarted, or an heir.

Its state is older than ours, and its slots, snapshots and packets are numbered afresh. So a new
session starts, much as for a late joiner, but takes over the sprites that both sides have.
"""

from collections import Counter, deque

from .._wire import notices
from .._wire.connection import EVENTS, MESSAGES
from .._wire.packing import pack
from .._wire.snapshots import Spawn
from .drawing.receiver import Receiver
from .world.effects import Effects
from .world.entity import ClientEntity, Life
from .world.simulation import ClientSimulation

# Messages and events that are remembered, which covers the time between two saves for most games.
_REMEMBERED = 8192


class Repeats:
    """Knows a message or an event that the next server sends again as it plays the same ticks.

    Each holds the number of its snapshot, so no later one has the same bytes.
    """

    def __init__(self) -> None:
        self._heard: deque[int] = deque(maxlen=_REMEMBERED)
        self._expected: Counter[int] = Counter()

    def change_server(self) -> None:
        self._expected = Counter(self._heard)

    def is_repeat(self, lane: int, data: bytes) -> bool:
        if lane != MESSAGES and (lane != EVENTS or data[1:2] != pack(notices.EVENT)):
            return False
        if self._expected[key := hash(data)]:
            self._expected[key] -= 1
            return True
        self._heard.append(key)
        return False


def wind_up(simulation: ClientSimulation, receiver: Receiver) -> None:
    """Leave the World as the last server had it, with no prediction and nothing waiting."""
    tick = simulation.tick
    receiver.screen.to_simulated()
    receiver.spawner.show_what_waits()
    simulation.roll_back(0)
    simulation.lifecycle.end_replay()
    simulation.tick = tick
    for feature in simulation.channels.features:
        feature.settle(tick)
    simulation.messenger.effects = Effects()
    simulation.fields.start_over()
    simulation.rewinder.frame = None
    for entity in simulation.lifecycle.built.values():
        entity.slot = -1
        # So that none is taken for a repeat. A large value's marker may be the same by chance.
        entity.raw_channels = dict.fromkeys(entity.raw_channels, object())


def keep_what_is_shared(simulation: ClientSimulation, inherited_id: int) -> list[ClientEntity]:
    """Remove the sprites that the new server does not have, and return the others.

    It gives out the ids above `inherited_id` again, to other sprites.
    """
    lifecycle = simulation.lifecycle
    records = {spawn.id: spawn for spawn in simulation.replica.records.values()}
    with simulation.fields.batch():
        for entity in sorted(lifecycle.built.values(), key=lambda entity: -entity.id):
            if entity is simulation.root:
                continue
            record = records.get(entity.id)
            is_other = entity.id > inherited_id or (record and not _describes(record, entity))
            if is_other and entity.root is None:
                lifecycle.destroy(entity)
            elif is_other or record is None:
                lifecycle.remove(entity, died=False)
    return [each for each in lifecycle.built.values() if each.life not in (Life.BUILT, Life.ABSENT)]


def _describes(record: Spawn, entity: ClientEntity) -> bool:
    if (record.key, record.source) != (entity.key, entity.source):
        return False
    if entity.root is not None:
        return bool(record.origin == entity.root.id)
    return type(record.origin) is list and record.origin[:1] == [entity.arguments]
