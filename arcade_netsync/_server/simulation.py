"""The server's simulation: the one whose word is final."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import pymunk

from .._errors import UsageError, printable
from .._game.peer import Peer
from .._game.rules import Rules
from .._game.settings import Config
from .._limits import MAX_ENTITIES, MAX_NAME_LENGTH, MAX_QUEUED_BYTES, MAX_REASON_LENGTH
from .._replication.table import Table
from .._rewind.past import Past
from .._simulation.attach import Scope, checked_point
from .._simulation.entity import WORLD_ID, Entity, derived_key
from .._simulation.simulation import PEER_SOURCE, Simulation
from .._wire import notices
from .._wire.connection import EVENTS, MESSAGES
from .._wire.handshake import Terms
from .._wire.inputs import WANTS_SHOTS
from .._wire.packing import pack
from .history import History
from .session import Session


class ServerSimulation(Simulation):
    is_server = True

    def __init__(self, rules: Rules, config: Config, terms: Terms, first_tick: int) -> None:
        super().__init__(rules, config.tick_rate)
        self.tick, self.seed = first_tick, terms.seed
        self.table = Table(terms, self.values)
        self.history = History(self.table, config.max_rewind, rules.controls.size)
        self.sessions: dict[Peer, Session] = {}
        self.layouts: dict[int, bytes] = {}
        # Takes each message and event that is meant for everyone, while the match is recorded.
        self.tap: Callable[[int, bytes], None] | None = None
        self._ids, self._peer_ids = itertools.count(WORLD_ID + 1), itertools.count(1)
        self._peer_entities: dict[Peer, Entity] = {}
        self._bots: dict[Peer, tuple[bytes, Any]] = {}
        self._kicked_bots: dict[Peer, None] = {}
        self._unhooked: dict[Entity, bool] = {}
        self._own_targets: tuple[int, dict[Peer | None, list[Entity]]] = -1, {}
        self._register(self.run_setup(), WORLD_ID, None)

    def authority(self, call: str) -> ServerSimulation:
        return self

    def advance(self) -> None:
        tick, codec = self.tick + 1, self.rules.controls
        for peer, session in self.sessions.items():
            session.inputs.advance(tick)
            peer.controls = session.inputs.controls
        for peer, (known, controls) in self._bots.items():
            record = codec.take(peer.controls)
            self._bots[peer] = record, controls if record == known else codec.decode(record)
        self.run_tick(tick)
        self.history.after_tick()
        # A sprite with slots only cannot tell us of its `kill`, but it does leave its lists.
        for entity, was_listed in list(self._unhooked.items()):
            self._unhooked[entity] = bool(entity.sprite.sprite_lists)
            if was_listed and not entity.sprite.sprite_lists:
                self.killed(entity)
        while self._kicked_bots:
            self.remove_peer(self._kicked_bots.popitem()[0])

    def controls_for(self, entity: Entity) -> Any:
        peer = entity.owner
        if peer is None:
            return None
        session = self.sessions.get(peer)
        record, controls = (session.inputs.record, peer.controls) if session else self._bots[peer]
        if entity.layout.everyone:
            entity.last_input = self.rules.controls.without_presses(record)
        return controls

    def spawn(self, recipe: Any, owner: Peer | None, position: Any) -> Any:
        source, arguments = self.encode_recipe(recipe)
        place = None if position is None else checked_point(position)
        return self._create(source, arguments, self._checked_peer(owner), place).sprite

    def killed(self, entity: Entity) -> None:
        self.destroy(entity, by_kill=True)

    def destroy(self, entity: Entity, *, by_kill: bool = False) -> None:
        if not entity.alive:  # Its slot may be another sprite's by now.
            return
        super().destroy(entity, by_kill=by_kill)
        self.table.note(entity)
        self.history.compensated.pop(entity, None)
        self._unhooked.pop(entity, None)

    def teleport(self, entity: Entity, position: tuple[float, float]) -> None:
        super().teleport(entity, position)
        for member in entity.family():
            if member.id and member.alive:
                self.table.note(member)

    def set_owner(self, entity: Entity, peer: Peer | None) -> None:
        for member in entity.family() if entity.alive else ():
            member.owner = member.predictor = self._checked_peer(peer)
            member.last_input = None
            self.table.note(member)
        self.version += 1

    def rewind(self, peer: Peer | None) -> Past:
        self.find_physics()
        session = self.sessions.get(peer) if isinstance(peer, Peer) else None
        if session is None and peer is not None and not isinstance(peer, Peer):
            raise UsageError("rewind() takes a peer: self.rewind(net.owner(sprite)).")
        if self._own_targets[0] != self.version:
            self._own_targets = self.version, {}
            for entity in self.history.compensated:
                self._own_targets[1].setdefault(entity.owner, []).append(entity)
        own = self._own_targets[1].get(peer, [])
        moment = self.history.moment(session, self.tick + (not self.ticking), own)
        if session is None or not session.inputs.flags & WANTS_SHOTS:
            return Past(self, moment, None)

        def report(shot: list[Any], target: Entity | None) -> None:
            visible = target is not None and session.feed.sees(target.slot, target.id)
            self._post(session, EVENTS, pack([notices.SHOT, shot if visible else shot[:1]]))

        return Past(self, moment, report)

    def send(self, message: object, to: Any) -> None:
        data = self.encode_message(message, "client")
        peers = list(self.sessions if to is None else to if hasattr(to, "__iter__") else [to])
        if not all(isinstance(peer, Peer) for peer in peers):
            raise UsageError(f"send(to=...) takes a peer or several, not {to!r}.")
        for peer in peers:
            if peer in self.sessions:
                self._post(self.sessions[peer], MESSAGES, data)
        if to is None and self.tap is not None:
            self.tap(MESSAGES, data)

    def emit(self, message: object, entity: Entity | None) -> None:
        data = self.encode_message(
            message, "client", notices.EVENT, self.tick, entity.key if entity else 0
        )
        for peer, session in self.sessions.items():
            if (
                entity is None
                or not (entity.interest or (entity.root and entity.root.interest))
                or entity.predictor is peer
                or session.feed.sees(entity.slot, entity.id)
            ):
                self._post(session, EVENTS, data)
        if self.tap is not None:
            self.tap(EVENTS, data)

    def once(self, site: object, effect: Callable[[], object]) -> None:
        """Nobody looks at the server's World."""

    def add_peer(self, name: str) -> Peer:
        number = next(self._peer_ids)
        peer = self.peers[number] = Peer(number, name or f"Player {number}")
        self._peer_entities[peer] = self._create(PEER_SOURCE, [number, peer.name], None, None)
        return peer

    def add_bot(self, name: str) -> Peer:
        codec = self.rules.controls
        peer = self.add_peer(printable(str(name), MAX_NAME_LENGTH))
        peer.controls, self._bots[peer] = (
            codec.controls(),
            (codec.neutral, codec.decode(codec.neutral)),
        )
        stepping, self.stepping = self.stepping, None
        self.world.on_join(peer)
        self.stepping = stepping
        return peer

    def kick(self, peer: Peer, reason: str) -> None:
        if not isinstance(peer, Peer):
            raise UsageError(
                f"kick() takes a peer, not {peer!r}. For a sprite, use net.owner(sprite)."
            )
        if peer in self._bots:
            self._kicked_bots[peer] = None
        elif peer in self.sessions:
            text = printable(str(reason), MAX_REASON_LENGTH)
            self.sessions[peer].ending = (
                f"Kicked by the server: {text}" if text else "Kicked by the server."
            )

    def remove_peer(self, peer: Peer) -> None:
        peer.connected = False
        try:
            self.world.on_leave(peer)
        finally:
            for entity in list(self.entities.values()):
                if entity.owner is peer:
                    self.destroy(entity)
                elif entity.predictor is peer:
                    self.set_owner(entity, None)
            self.destroy(self._peer_entities.pop(peer))
            for collection in (self.sessions, self._bots, self._kicked_bots):
                collection.pop(peer, None)
            del self.peers[peer.id]

    def _create(self, source: int, arguments: Any, owner: Peer | None, place: Any) -> Entity:
        if len(self.entities) >= MAX_ENTITIES:
            raise UsageError(
                f"A match can hold at most {MAX_ENTITIES:,} networked sprites. Kill those that "
                "are done with, and leave scenery that never changes unattached."
            )
        number, spawner = next(self._ids), self.stepping
        guess = derived_key(spawner.key, spawner.spawned & 0xFFFF) if spawner else number
        scope = Scope(self, owner, guess)

        def choose_key(root: Entity) -> int:
            if spawner is None or not root.layout.predicted:
                return number
            spawner.spawned += 1
            return number if guess in self.entities else guess

        root = self.run_prefab(source, arguments, scope, choose_key)
        if place is not None:
            self.move(root, place)
        # What stands still is collided with, so clients need its place to the last bit.
        still = not (root.layout.shown or root.layout.predicted) or bool(root.children)
        still = still or (root.body is not None and root.body.body_type == pymunk.Body.STATIC)
        seed = guess if scope.dice is not None and guess != root.key else None
        if seed or (still and place):
            root.origin += [place if still else None, seed]
        inherited = spawner.predictor if spawner and root.key != number else None
        self._register(root, number, owner or inherited)
        return root

    def _register(self, root: Entity, number: int, predictor: Peer | None) -> None:
        for entity in root.family():
            entity.id = number if entity is root else next(self._ids)
            entity.predictor = predictor
            self.add(entity)
            self.table.note(entity)
            layout = entity.layout
            if layout.lag_compensated:
                self.history.compensated[entity] = None
            if not hasattr(entity.sprite, "__dict__"):
                self._unhooked[entity] = bool(entity.sprite.sprite_lists)
            if layout.checksum not in self.layouts:
                notice = pack([notices.LAYOUT, layout.checksum, layout.description])
                self.layouts[layout.checksum] = notice
                for session in self.sessions.values():
                    self._post(session, EVENTS, notice)

    def _checked_peer(self, peer: Any) -> Peer | None:
        if peer is not None and not (isinstance(peer, Peer) and self.peers.get(peer.id) is peer):
            raise UsageError(f"An owner must be a peer that is in the match, not {peer!r}.")
        return peer

    def _post(self, session: Session, lane: int, data: bytes) -> None:
        outbox = session.connection.outboxes[lane]
        if session.ending is None and not outbox.has_room(data):
            session.ending = (
                f"More than {MAX_QUEUED_BYTES:,} bytes of messages were waiting for you."
            )
        if session.ending is None:
            outbox.push(data)
