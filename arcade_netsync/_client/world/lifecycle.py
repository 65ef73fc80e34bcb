"""A sprite's life on a client. Every change of `ClientEntity.life` happens in this file.

A sprite is *present*, which is to say in its lists and in the space, while it is BUILT, FORESEEN,
LIVE or LEAVING. References lead to it in every state but BUILT, ABSENT and GONE.
"""

import contextlib
import itertools
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from ..._game.peer import Peer
from ..._game.values import PEER, Reference
from ..._physics.chipmunk import handlers_muted
from ..._simulation.entity import PEER_SOURCE
from ..._simulation.prefabs import Prefabs
from ..._simulation.simulation import Simulation
from .entity import ClientEntity, Life
from .fields import FieldWriter
from .lists import ClientLists
from .physics import parts_in_space
from .roster import ClientRoster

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


@dataclass
class _Guess:
    """The ticks at which this client predicted a spawn and a death, until the server's word."""

    born: int | None = None
    died: int | None = None
    # What the sprite goes back to if that death is taken back.
    revives_as: Life = LIVE


class Lifecycle:
    """Moves sprites between the states, and makes the World fit each move."""

    def __init__(
        self,
        simulation: Simulation[ClientEntity],
        prefabs: Prefabs[ClientEntity],
        roster: ClientRoster,
        lists: ClientLists,
        fields: FieldWriter,
    ) -> None:
        # Every entity whose sprite exists, by key.
        self.built: dict[int, ClientEntity] = {}
        # Hears of each entity that has become ABSENT or GONE.
        self.on_unbound: Callable[[ClientEntity], None] = lambda entity: None
        # True while the library removes a sprite, when the game's own `kill` may run.
        self.removing = False
        # Those for which the game's own `kill` has run, which it does only once.
        self.kill_ran: set[ClientEntity] = set()
        # For each foreseen root, its family's exact states at birth.
        self.birth_states: dict[ClientEntity, dict[ClientEntity, bytes]] = {}
        self._simulation = simulation
        self._prefabs = prefabs
        self._roster = roster
        self._lists = lists
        self._fields = fields
        self._guesses: dict[ClientEntity, _Guess] = {}
        self._spawns = itertools.count(1)
        # The roots that were each root's arguments, and how many roots each was an argument of.
        self._holds: dict[ClientEntity, list[ClientEntity]] = {}
        self._held_by: Counter[ClientEntity] = Counter()
        # Those whose components have yet to hear that they are ABSENT or GONE.
        self._removed: dict[ClientEntity, None] = {}

    # What the server has said.

    def adopt(self, root: ClientEntity, arguments: Sequence[ClientEntity] = ()) -> None:
        """Take in what a prefab has built. The roots among its arguments are kept while it is."""
        self.built.update((entity.key, entity) for entity in root.family())
        if arguments:
            self._holds[root] = list(arguments)
            self._held_by.update(arguments)
        self._lists.rank(root)
        if root.physics is not None and root.contents is not None and root.contents.joints:
            root.physics.refit(list(root.contents.joints))
        for entity in root.family():
            self._fields.begin(entity)

    def arrive(self, entity: ClientEntity) -> None:
        """The server has it. A prediction about it stands until `settle`."""
        if entity.life in (BUILT, ABSENT, LEAVING):
            self.kill_ran.discard(entity)
            self._move(entity, LIVE)
        elif (guess := self._guesses.get(entity)) and guess.revives_as is LEAVING:
            guess.revives_as = LIVE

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

    def remove(
        self, entity: ClientEntity, died: bool, spared: Collection[ClientEntity] = ()
    ) -> None:
        """It has died, or has left view. A part is kept, and so is a living prefab's argument.

        `spared` are the parts of a zone that have gone to another, for which it is kept too.
        """
        if entity.life in (ABSENT, GONE):
            return
        if entity.root is None and not spared and entity not in self._held_by:
            self.destroy(entity)
            return
        for member in entity.family():
            if member.life not in (ABSENT, GONE) and member not in spared:
                if died or spared:
                    self._run_kill(member)
                self._move(member, ABSENT)
        if died:  # Or a trail in which each piece is made from the last would all be kept.
            self._release_arguments(entity)
        if entity.root is not None and entity.root.traits.is_zone:
            self._destroy_if_unneeded(entity.root)

    def destroy(self, root: ClientEntity) -> None:
        for entity in (*root.parts, root):
            if entity.life is not GONE:
                if entity.life is not ABSENT:
                    self._run_kill(entity)
                self._move(entity, GONE)
        self._release_arguments(root)

    def _release_arguments(self, root: ClientEntity) -> None:
        for argument in self._holds.pop(root, ()):
            self._held_by[argument] -= 1
            if not self._held_by[argument]:
                del self._held_by[argument]
                self._destroy_if_unneeded(argument)

    def _destroy_if_unneeded(self, root: ClientEntity) -> None:
        is_idle = root.life is ABSENT and root not in self._held_by
        if is_idle and all(part.life in _UNREACHABLE for part in root.parts):
            self.destroy(root)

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
                entity.foreseen = next(self._spawns)
                self._move(entity, FORESEEN)
                self._guesses.setdefault(entity, _Guess()).born = tick

    def predict_death(self, entity: ClientEntity, tick: int, by_kill: bool) -> None:
        if by_kill:
            self.kill_ran.add(entity)
        for member in entity.family():
            if member.life in (FORESEEN, LIVE, LEAVING):
                guess = self._guesses.setdefault(member, _Guess())
                guess.died, guess.revives_as = tick, member.life
                self._move(member, PREDICTED_DEAD)

    def predicted_death_of(self, entity: ClientEntity) -> int:
        """Its tick, or 0."""
        return (self._guesses[entity].died or 0) if entity in self._guesses else 0

    def roll_back(self, tick: int) -> None:
        """Take back the spawns and deaths after `tick`. A replay and `end_replay` must follow."""
        for entity, guess in list(self._guesses.items()):
            if guess.died is not None and guess.died > tick:
                self._revive(entity, guess)
            if entity.life is FORESEEN and guess.born is not None and guess.born > tick:
                self._move(entity, UNDONE)

    def end_replay(self) -> None:
        for entity in [each for each in self._guesses if each.life is UNDONE]:
            if entity.life is not UNDONE:
                continue
            if (entity.root or entity).id:
                self._confirm(entity)
            elif entity.root is None:
                self.destroy(entity)

    def settle(self, tick: int, known_until: int, has: Verdict) -> None:
        """Let the server's word stand on what it has simulated by `tick`.

        `known_until` is the snapshot up to which every spawn has arrived.
        """
        for entity, guess in list(self._guesses.items()):
            root = entity.root or entity
            if guess.born is not None and guess.born <= tick:
                if root.id and (entity.id or root.first_seen <= known_until):
                    self._confirm(entity)
                elif not root.id and has(root) is False:
                    self.destroy(root)
            root_lives = entity.root is None or entity.root.life is not PREDICTED_DEAD
            if guess.died is not None and guess.died <= tick and root_lives and has(entity):
                self._revive(entity, guess)
        # The news of a death can be lost while the exact state, which lacks the sprite, arrives.
        for entity in self._simulation.index.predicted.oldest_first():
            if entity.life is LIVE and has(entity) is False:
                self.predict_death(entity, tick, by_kill=False)

    def _confirm(self, entity: ClientEntity) -> None:
        guess = self._guesses[entity]
        guess.born = None
        self.birth_states.pop(entity, None)
        if not entity.id:
            self._move(entity, ABSENT)
        elif entity.life is PREDICTED_DEAD:
            guess.revives_as = LIVE
        else:
            self._move(entity, LIVE)
            del self._guesses[entity]

    def _revive(self, entity: ClientEntity, guess: _Guess) -> None:
        guess.died = None
        self.kill_ran.discard(entity)
        self._move(entity, guess.revives_as)
        if guess.born is None:
            del self._guesses[entity]

    # Making the World fit.

    def remove_components(self) -> None:
        """Comes at the end of a frame, when the game's code can disturb nothing."""
        while self._removed:
            del self._removed[entity := next(iter(self._removed))]
            assert entity.custom is not None
            with self._simulation.errors:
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
            if (guess := self._guesses.pop(entity, None)) is not None:
                guess.born = guess.died = None  # A loop over all guesses may be under way.
            self.birth_states.pop(entity, None)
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
            with self._simulation.errors:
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
            self._roster.chosen_players.pop(peer.id, None)
        return Reference(PEER, peer.id)

    def _set_present(self, entity: ClientEntity, present: bool) -> None:
        if present == entity.present:
            return
        entity.present = present
        self._lists.set_present(entity, present)
        physics = entity.physics
        if physics is not None and (parts := parts_in_space(entity)):
            with self._quietly(entity):
                physics.restore(parts) if present else physics.withdraw(parts)

    def _run_kill(self, entity: ClientEntity) -> None:
        if entity not in self.kill_ran:
            self.kill_ran.add(entity)
            was_removing, self.removing = self.removing, True
            try:
                if hasattr(entity.sprite, "__dict__"):
                    with self._simulation.errors:
                        entity.sprite.kill()
            finally:
                self.removing = was_removing

    def _dismantle(self, entity: ClientEntity) -> None:
        entity.present = False
        self.kill_ran.discard(entity)
        if self.built.get(entity.key) is entity:
            del self.built[entity.key]
        self._lists.forget(entity)
        self._fields.forget(entity)
        with self._quietly(entity):
            self._prefabs.dismantle(entity)

    def _quietly(self, entity: ClientEntity) -> contextlib.AbstractContextManager[None]:
        """In a tick, handlers hear of a removal as they do on the server. Otherwise they do not."""
        if self._simulation.ticking or (physics := entity.physics) is None:
            return contextlib.nullcontext()
        return handlers_muted(physics.space)
