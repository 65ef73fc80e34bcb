"""A sprite's life on a client. Every change of `ClientEntity.life` happens in this file.

A sprite is *present*, which is to say in its lists and in the space, while it is BUILT, FORESEEN,
LIVE or LEAVING. References lead to it in every state but BUILT, ABSENT and GONE.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from ..._game.peer import Peer
from ..._game.values import PEER, Reference
from ..._physics.chipmunk import handlers_muted
from ..._simulation.channels import Channel
from ..._simulation.entity import PEER_SOURCE
from ..._simulation.simulation import Simulation
from .entity import ClientEntity, Life
from .fields import FieldWriter
from .lists import ClientLists

BUILT, FORESEEN, UNDONE, WAITING, LIVE, PREDICTED_DEAD, LEAVING, ABSENT, GONE = Life

TRANSITIONS = {
    BUILT: {FORESEEN, LIVE, ABSENT, GONE},
    FORESEEN: {LIVE, UNDONE, PREDICTED_DEAD, ABSENT, GONE},
    UNDONE: {FORESEEN, LIVE, ABSENT, GONE},
    WAITING: {LIVE, ABSENT, GONE},
    LIVE: {WAITING, PREDICTED_DEAD, LEAVING, ABSENT, GONE},
    PREDICTED_DEAD: {FORESEEN, LIVE, LEAVING, ABSENT, GONE},
    LEAVING: {LIVE, PREDICTED_DEAD, ABSENT, GONE},
    ABSENT: {LIVE, GONE},
    GONE: set[Life](),
}
_PRESENT = frozenset([BUILT, FORESEEN, LIVE, LEAVING])
_UNREACHABLE = frozenset([BUILT, ABSENT, GONE])

# Whether the server has a sprite, or None if that is not known yet.
Verdict = Callable[[ClientEntity], bool | None]


class Lifecycle:
    """Moves sprites between the states, and makes the World fit each move."""

    def __init__(
        self, simulation: Simulation[ClientEntity], lists: ClientLists, fields: FieldWriter
    ) -> None:
        # Every entity whose sprite exists, by key.
        self.built: dict[int, ClientEntity] = {}
        # Hears of each entity that has become ABSENT or GONE.
        self.on_unbound: Callable[[ClientEntity], None] = lambda entity: None
        # True while the library removes a sprite, when the game's own `kill` may run.
        self.removing = False
        self._simulation = simulation
        self._lists = lists
        self._fields = fields
        # Those whose spawn or death is a prediction.
        self._predicted: dict[ClientEntity, None] = {}
        # Those whose components have yet to hear that they are ABSENT or GONE.
        self._removed: dict[ClientEntity, None] = {}

    # What the server has said.

    def adopt(self, root: ClientEntity) -> None:
        """Take in what a prefab has built."""
        self.built.update((entity.key, entity) for entity in root.family())

    def arrive(self, entity: ClientEntity) -> None:
        """The server has it. A prediction about it stands until `settle`."""
        if entity.life in (BUILT, ABSENT, LEAVING):
            entity.kill_ran = False
            self._move(entity, LIVE)
        elif entity.revives_as is LEAVING:
            entity.revives_as = LIVE

    def wait(self, entity: ClientEntity) -> None:
        if entity.life is LIVE:
            self._move(entity, WAITING)

    def appear(self, entity: ClientEntity) -> None:
        if entity.life is WAITING:
            self._move(entity, LIVE)

    def set_aside(self, entity: ClientEntity) -> None:
        """For what a prefab has built and the server has not sent."""
        if entity.life is BUILT:
            self._move(entity, ABSENT)

    def leave(self, entity: ClientEntity) -> None:
        if entity.life is LIVE:
            self._move(entity, LEAVING)

    def remove(self, entity: ClientEntity, died: bool) -> None:
        """It has died, or has left view. A part is kept, and so is a living prefab's argument."""
        if entity.life in (ABSENT, GONE):
            return
        if entity.root is None and (died or not entity.held_by):
            self.destroy(entity)
            return
        if died:
            self._run_kill(entity)
        for member in entity.family():
            if member.life not in (ABSENT, GONE):
                self._move(member, ABSENT)

    def destroy(self, root: ClientEntity) -> None:
        for entity in (*root.parts, root):
            if entity.life is not GONE:
                if entity.life is not ABSENT:
                    self._run_kill(entity)
                self._move(entity, GONE)
        held, root.holds = root.holds, []
        for argument in held:
            argument.held_by -= 1
            if argument.life is ABSENT and not argument.held_by:
                self.destroy(argument)

    @contextlib.contextmanager
    def shown(self, entities: list[ClientEntity]) -> Iterator[None]:
        """A prefab's arguments are in their lists and the space while it runs, as on the server."""
        hidden = [entity for entity in entities if not entity.present and entity.life is not GONE]
        for entity in hidden:
            self._set_present(entity, True)
        try:
            yield
        finally:
            for entity in hidden:
                self._set_present(entity, entity.life in _PRESENT)

    # What this client predicts.

    def foresee(self, root: ClientEntity, tick: int) -> None:
        for entity in root.family():
            if entity.life in (BUILT, UNDONE):
                self._move(entity, FORESEEN)
                entity.born, self._predicted[entity] = tick, None

    def predict_death(self, entity: ClientEntity, tick: int, by_kill: bool) -> None:
        entity.kill_ran |= by_kill
        for member in entity.family():
            if member.life in (FORESEEN, LIVE, LEAVING):
                member.revives_as = member.life
                self._move(member, PREDICTED_DEAD)
                member.died, self._predicted[member] = tick, None

    def roll_back(self, tick: int) -> None:
        """Take back the spawns and deaths after `tick`. A replay and `end_replay` must follow."""
        for entity in list(self._predicted):
            if entity.died is not None and entity.died > tick:
                self._revive(entity)
            if entity.life is FORESEEN and entity.born is not None and entity.born > tick:
                self._move(entity, UNDONE)

    def end_replay(self) -> None:
        for entity in [each for each in self._predicted if each.life is UNDONE]:
            if (entity.root or entity).id:
                self._confirm(entity)
            elif entity.root is None:
                self.destroy(entity)

    def settle(self, tick: int, known_until: int, has: Verdict) -> None:
        """Let the server's word stand on what it has simulated by `tick`.

        `known_until` is the snapshot up to which every spawn has arrived.
        """
        for entity in list(self._predicted):
            root = entity.root or entity
            if entity.born is not None and entity.born <= tick:
                if root.id and (entity.id or root.first_seen <= known_until):
                    self._confirm(entity)
                elif not root.id and has(root) is False:
                    self.destroy(root)
            root_lives = entity.root is None or entity.root.life is not PREDICTED_DEAD
            if entity.died is not None and entity.died <= tick and root_lives and has(entity):
                self._revive(entity)
        # The news of a death can be lost while the exact state, which lacks the sprite, arrives.
        for entity in self._simulation.index.predicted.oldest_first():
            if entity.life is LIVE and has(entity) is False:
                self.predict_death(entity, tick, by_kill=False)

    def _confirm(self, entity: ClientEntity) -> None:
        entity.born, entity.birth_states = None, {}
        if not entity.id:
            self._move(entity, ABSENT)
        elif entity.life is PREDICTED_DEAD:
            entity.revives_as = LIVE
        else:
            self._move(entity, LIVE)
            del self._predicted[entity]

    def _revive(self, entity: ClientEntity) -> None:
        entity.died, entity.kill_ran = None, False
        self._move(entity, entity.revives_as)
        if entity.born is None:
            del self._predicted[entity]

    # Making the World fit.

    def remove_components(self) -> None:
        """Comes at the end of a frame, when the game's code can disturb nothing."""
        while self._removed:
            del self._removed[entity := next(iter(self._removed))]
            assert entity.custom is not None
            entity.custom.remove_components()

    def _move(self, entity: ClientEntity, life: Life) -> None:
        was = entity.life
        assert life in TRANSITIONS[was], (entity.label, was, life)
        entity.life = life
        if life is GONE:
            self._dismantle(entity)
        else:
            self._set_present(entity, life in _PRESENT)
        if entity.custom is not None:
            self._tell_components(entity)
        index = self._simulation.index
        if life in _UNREACHABLE:
            entity.born = entity.died = None
            self._predicted.pop(entity, None)
            index.remove(entity)
            self.on_unbound(entity)
        else:
            index.add(entity)
        if (was in _UNREACHABLE) != (life in _UNREACHABLE):
            self._fields.refresh(self._reference_to(entity, life not in _UNREACHABLE))

    def _tell_components(self, entity: ClientEntity) -> None:
        assert entity.custom is not None
        if entity.life in _UNREACHABLE:
            self._removed[entity] = None
        elif entity in self._removed:
            del self._removed[entity]
        elif not entity.custom.components_attached:
            entity.custom.attach_components()
            self._fields.begin(entity)

    def _reference_to(self, entity: ClientEntity, is_here: bool) -> Reference:
        if entity.source != PEER_SOURCE or not entity.arguments:
            return Reference.to_sprite(entity.key)
        peer, peers = entity.records[Peer], self._simulation.peers
        peer.connected = is_here
        if is_here:
            peers[peer.id] = peer
        else:
            peers.pop(peer.id, None)
            self._simulation.chosen_players.pop(peer.id, None)
        return Reference(PEER, peer.id)

    def _set_present(self, entity: ClientEntity, present: bool) -> None:
        if present == entity.present:
            return
        entity.present = present
        self._lists.set_present(entity, present)
        physics = self._simulation.physics
        if physics is not None and (parts := _parts_of(entity)):
            with self._quietly():
                physics.restore(parts) if present else physics.withdraw(parts)

    def _run_kill(self, entity: ClientEntity) -> None:
        if not entity.kill_ran:
            entity.kill_ran, was_removing, self.removing = True, self.removing, True
            try:
                if hasattr(entity.sprite, "__dict__"):
                    entity.sprite.kill()
            finally:
                self.removing = was_removing

    def _dismantle(self, entity: ClientEntity) -> None:
        entity.present = False
        if self.built.get(entity.key) is entity:
            del self.built[entity.key]
        self._lists.forget(entity)
        self._fields.forget(entity)
        with self._quietly():
            self._simulation.dismantle(entity)

    def _quietly(self) -> contextlib.AbstractContextManager[None]:
        """In a tick, handlers hear of a removal as they do on the server. Otherwise they do not."""
        physics = self._simulation.physics
        if physics is None or self._simulation.ticking:
            return contextlib.nullcontext()
        return handlers_muted(physics.space)


def _parts_of(entity: ClientEntity) -> list[Any]:
    parts = [] if entity.body is None or entity.mount is not None else [entity.body]
    if entity.contents is not None:
        measures = zip(
            entity.contents.joints, entity.channels.get(Channel.JOINTS, ()), strict=False
        )
        broken = {joint for joint, measured in measures if measured is None}
        parts += (part for part in entity.contents.parts if part not in broken)
    return parts
