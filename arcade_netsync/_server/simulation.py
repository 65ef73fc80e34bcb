"""The server's simulation: the one whose word is final."""

import itertools
import logging
from collections import deque
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import pymunk

from .._errors import TooManySprites, UsageError, printable
from .._game.components import Predicted
from .._game.peer import Peer
from .._game.rules import Rules
from .._game.settings import Config
from .._game.values import Reference
from .._limits import LARGE_VALUE_BYTES, MAX_ENTITIES, MAX_NAME_LENGTH, MAX_REASON_LENGTH
from .._replication import stand_ins
from .._replication.interest import Visibility
from .._replication.server_entity import Need, ServerEntity
from .._replication.table import Table
from .._rewind.queries import Moment, Rewind
from .._rewind.rewinder import RewindingSimulation
from .._simulation.calls import Call
from .._simulation.channels import Channel
from .._simulation.entity import PEER_SOURCE, WORLD_ID, Mount, derived_key, entity_or_none
from .._simulation.membership import Membership
from .._simulation.pause import NEVER_PAUSED, Pause
from .._simulation.poses import Point, checked_point
from .._wire import notices
from .._wire.connection import EVENTS
from .._wire.handshake import Bye, Terms
from .._wire.inputs import WANTS_SHOTS
from .._wire.packing import pack, unpack
from .claims import ClaimChecker
from .dispatcher import Dispatcher
from .history import History
from .late_balls import LateBalls
from .list_tracker import Change, ListTracker
from .physics_tracker import PhysicsTracker
from .session import Player
from .sight import ServerSight
from .sweeper import Sweeper

log = logging.getLogger("arcade_netsync")


class ServerSimulation(RewindingSimulation[ServerEntity]):
    """Runs the game's rules, and notes in the table what clients will have to be told."""

    is_server = True
    entity_class = ServerEntity

    def __init__(self, rules: Rules, config: Config, terms: Terms, first_tick: int) -> None:
        super().__init__(rules, config.tick_rate)
        self.tick, self.seed = first_tick, terms.seed
        self.table = Table(terms, self.values, config.teleport_distance)
        self.visibility = Visibility(self.table, self.index)
        self.dispatcher = Dispatcher(self.table, self.visibility)
        self.lists = ListTracker(self, self.table)
        self.lists.on_moved = self._on_moved
        self.players: dict[Peer, Player] = {}
        self.claims = ClaimChecker(self.table, config, rules.controls.size)
        late_balls = LateBalls(self.index, config.tick_rate, config.teleport_distance)
        self.history = History(
            self.table, self.index, self.outlines, self.claims.longest, late_balls
        )
        self._sweeper = Sweeper(self.world, self.index, self.lists, self._retire)
        self._physics_tracker = PhysicsTracker(self.table)
        self._peer_ids = itertools.count(1)
        self._peer_entities: dict[Peer, ServerEntity] = {}
        self._bots: dict[Peer, tuple[bytes, Any]] = {}
        self._kicked_bots: dict[Peer, None] = {}
        self._sights: dict[Peer, ServerSight | None] = {}
        # Those whose components have yet to hear of their removal.
        self._removed: deque[ServerEntity] = deque()
        self._warned_of_platform = False
        self.lists.last_id = WORLD_ID
        self.root = self.run_setup()
        self._register(self.root, WORLD_ID, None)
        self.lists.capture(self.root)  # Lists are named now, while clients have the very same.

    @property
    def list_watcher(self) -> ListTracker:
        return self.lists

    def advance(self) -> None:
        tick, codec = self.tick + 1, self.rules.controls
        for peer, player in self.players.items():
            inputs = player.inputs
            if inputs.wakes_at <= tick:
                inputs.advance(tick)
            peer.controls = inputs.controls
        for peer, (known, controls) in self._bots.items():
            record = codec.take(peer.controls)
            self._bots[peer] = record, controls if record == known else codec.decode(record)
        self._sights.clear()
        self.run_tick(tick)
        self._sights.clear()
        self.history.after_tick(tick)
        while self._kicked_bots:
            self.remove_peer(self._kicked_bots.popitem()[0])

    def _moves_platform(self, sprite: Any) -> bool:
        moves, entity = super()._moves_platform(sprite), entity_or_none(sprite)
        assert entity is not None
        if entity.component(Predicted) is None and not self._warned_of_platform:
            self._warned_of_platform = True
            log.warning(
                "The platform %s moves but is not predicted, so players who ride it will be "
                "corrected all the time. Attach it with net.Predicted(everyone=True).",
                entity.label,
            )
        return moves

    def capture(self, index: int) -> None:
        """Take snapshot number `index`."""
        for entity in self.table.strays():
            log.warning(
                "%s has fallen or drifted off the map, to %s, and was removed. Kill sprites that "
                "leave the world, or put them back.",
                entity.label,
                entity.sprite.position,
            )
            self.destroy(entity)
        self.lists.capture(self.root)
        self._sweeper.sweep(self.tick)
        self._remove_components()
        if self.pause != NEVER_PAUSED:
            self.table.set_channel(self.root, Channel.PAUSE, tuple(self.pause))
        if self.physics is not None:
            self._physics_tracker.capture(self.physics, self.root)
        self.follow_parents()
        self.table.capture(index)
        self.visibility.refresh()
        self.history.after_capture(len(self.players) > len(self.dispatcher.sessions))
        if self.needs_every_view:
            self.dispatcher.tell_everyone_once("views", [notices.SEND_VIEWS])

    def _remove_components(self) -> None:
        """It waits for the snapshot, since a sprite that is listed again by then has not gone."""
        while self._removed:
            entity = self._removed.popleft()
            if entity.custom is not None and not entity.present:
                entity.custom.remove_components()

    def controls_for(self, entity: ServerEntity) -> Any:
        peer = entity.owner
        if peer is None:
            return None
        player = self.players.get(peer)
        record, controls = (player.inputs.record, peer.controls) if player else self._bots[peer]
        if entity.traits.everyone:
            entity.last_input = self.rules.controls.without_presses(record)
        return controls

    def raw_field(self, entity: ServerEntity, number: int, value: Any) -> Any:
        if isinstance(value, list | dict | set) and number in entity.layout.server_only:
            row = self.table.row_of(entity)
            if row is not None and row.fields[number].large is not None:
                return unpack(row.fields[number].packed)
        return self.values.to_wire(value)

    # A sprite's life.

    def spawn(self, recipe: Any, owner: Peer | None, position: Any) -> Any:
        source, arguments, mentioned = self.encode_recipe(recipe)
        place = None if position is None else checked_point(position)
        owner = self._checked_peer(owner)
        self._make_room()
        return self._create(source, arguments, mentioned, owner, place).sprite

    def killed(self, entity: ServerEntity) -> None:
        """A game's own `kill` has led here, and does not run again."""
        if entity.present:
            self._remove(entity)
            self._dismantle(entity)
        elif entity.retired:
            entity.retired = False
            self._dismantle(entity)
        else:
            type(entity.sprite).remove_from_sprite_lists(entity.sprite)

    def destroy(self, entity: ServerEntity) -> None:
        if entity.present or entity.retired:
            entity.sprite.kill()
        if entity.present or entity.retired:  # It has no `__dict__`, or a `kill` that stops short.
            self.killed(entity)

    def _create(
        self,
        source: int,
        arguments: Any,
        mentioned: dict[Reference, Any],
        owner: Peer | None,
        place: Point | None,
    ) -> ServerEntity:
        number, spawner = self._next_id(), self.stepping
        guess = derived_key(spawner.key, spawner.spawned & 0xFFFF) if spawner else number
        scope = self.new_scope(owner, guess)
        needs = [self._need_for(each) for each in mentioned.values()]

        def choose_key(root: ServerEntity) -> int:
            if spawner is None or not root.traits.predicted:
                return number
            spawner.spawned += 1
            return number if guess in self.index.by_key else guess

        root = self.run_prefab(source, arguments, mentioned, scope, choose_key)
        if place is not None:
            self.move(root, place)
        # What stands still is collided with, so clients need its place to the last bit.
        still = not (root.traits.drawing or root.traits.predicted) or bool(root.parts)
        if still or (root.body is not None and root.body.body_type == pymunk.Body.STATIC):
            root.place = place
        if scope.dice is not None and guess != root.key:
            root.seed = guess
        root.needs, root.is_shot = needs, spawner is not None and spawner.shoots(root)
        for need in needs:
            if isinstance(need, Need):
                maker = need.entity.root or need.entity
                maker.needed_by = maker.needed_by or WeakKeyDictionary()
                maker.needed_by[root] = None
        inherited = spawner.predictor if spawner and root.key != number else None
        self._register(root, number, owner or inherited)
        return root

    def _need_for(self, argument: Any) -> Need | Peer:
        if isinstance(argument, Peer):
            return argument
        entity, values = entity_or_none(argument), list[Any]()
        for number, value in enumerate(entity.layout.read(entity.holder)):
            raw = self.values.to_wire(value)
            if number not in entity.layout.private and len(pack(raw)) <= LARGE_VALUE_BYTES:
                values += number, raw
        x, y, angle = map(float, entity.pose)
        return Need(entity, (x, y, angle), values)

    def _next_id(self) -> int:
        self.lists.last_id += 1
        return self.lists.last_id

    def _make_room(self) -> None:
        if len(self.index.by_key) - len(self.peers) >= MAX_ENTITIES:
            self.lists.capture(self.root)
            self._sweeper.sweep(self.tick, urgent=True)
        if len(self.index.by_key) - len(self.peers) >= MAX_ENTITIES:
            raise TooManySprites(
                f"A match can hold at most {MAX_ENTITIES:,} networked sprites. Kill those that "
                "are done with, and leave scenery that never changes unattached."
            )

    def _register(self, root: ServerEntity, number: int, predictor: Peer | None) -> None:
        for entity in root.family():
            entity.id = number if entity is root else self._next_id()
            entity.predictor = predictor
            self._enter(entity)
            self.dispatcher.describe(entity.layout)
        self.lists.register(root)
        self._sweeper.on_spawn(root)
        self._say_if_shot(root, root.owner)
        self.mount_as_built(root)

    def _say_if_shot(self, root: ServerEntity, owner: Peer | None) -> None:
        """Unless they are told, clients take a root for a shot if its key is not its id."""
        if owner is not None and root.is_shot != (root.key != root.id):
            self.table.set_channel(root, Channel.SHOT, root.is_shot)

    def _enter(self, entity: ServerEntity) -> None:
        entity.present, entity.retired = True, False
        self.index.add(entity)
        self.table.note(entity)
        self._physics_tracker.add(entity)

    def _remove(self, entity: ServerEntity) -> None:
        """Take it out of the match, and leave the sprite as it is."""
        for child in [each for each in self.index.carried if self.parent_of(each) is entity]:
            self.change_mount(child, None)
        entity.present = False
        self.index.remove(entity)
        self.table.note(entity)
        for keeper in (self.history, self._sweeper):
            keeper.forget(entity)
        self._physics_tracker.remove(entity)
        if entity.custom is not None:
            self._removed.append(entity)
        if entity.needed_by:
            for dependant in stand_ins.dependants_of(entity):
                self.table.note(dependant, announce=True)
        if entity.needs:
            stand_ins.forget_distant_ancestors(entity)

    def _dismantle(self, entity: ServerEntity) -> None:
        for part in entity.parts:
            self.destroy(part)
        if self.physics is not None:
            entity.engine_entry = self.physics.release(entity.sprite)
        self.dismantle(entity)

    def _retire(self, entity: ServerEntity) -> None:
        entity.retired = True
        self._remove(entity)

    def _on_moved(self, membership: Membership, change: Change) -> None:
        entity: ServerEntity = membership.entity or membership.maker
        hooked = hasattr(entity.sprite, "__dict__")
        if entity.present and membership.killed and not hooked and membership is entity.membership:
            self.killed(entity)  # A sprite with slots only cannot tell us any sooner.
        elif not entity.present and self.lists.is_listed(membership):
            self._bring_back(entity)
        self._sweeper.on_moved(membership, change)

    def _bring_back(self, entity: ServerEntity) -> None:
        """The game has put a dead or retired sprite in a list, so clients must have it again."""
        root, contents = entity.root, entity.contents
        if root is not None and root.retired:
            self._bring_back(root)
        made_more = entity.parts or (contents and contents.scenery)
        if (root and not root.present) or (made_more and not entity.retired):
            log.warning(
                "%s was killed and then put in a list again, but its prefab cannot be run for it "
                "alone, so no client has it. To move a sprite, use the list's remove().",
                entity.label,
            )
            return
        if not entity.retired and (physics := self.physics) is not None:
            parts = [*filter(None, [entity.body]), *(contents.parts if contents else ())]
            physics.claim(parts, entity.key)
            physics.reinstate(entity.sprite, entity.engine_entry)
            physics.restore(parts)
            self.link_body(entity)
        if entity.owner and (entity.membership.killed or entity.owner.id not in self.peers):
            entity.owner = None
            entity.step = entity.step if entity.traits.everyone else None
        entity.predictor, entity.membership.killed = entity.owner, False
        self._enter(entity)
        if entity.custom is not None:
            entity.custom.attach_components()

    # What a World asks.

    def teleport(self, entity: ServerEntity, position: Point) -> None:
        super().teleport(entity, position)
        carried = (each for each in self.index.carried if entity in self.ancestors(each))
        for member in (*entity.family(), *carried):
            if member.id and member.present:
                self.table.note(member)
        self.follow_parents()

    def set_owner(self, sprite: Any, peer: Peer | None) -> None:
        self._hand_over(self.own_entity(sprite, "set_owner"), self._checked_peer(peer))

    def _hand_over(self, entity: ServerEntity, peer: Peer | None) -> None:
        self._say_if_shot(entity.root or entity, peer)
        for member in entity.family():
            if member.present:
                member.owner = member.predictor = peer
                member.last_input = None
                self.index.update(member)
                self.table.note(member)

    def set_player(self, peer: Peer, sprite: Any) -> None:
        if self._checked_peer(peer) is None:
            raise UsageError("set_player() takes a peer first, and then its sprite.")
        key = 0 if sprite is None else self.own_entity(sprite, "set_player").key
        self.chosen_players[peer.id] = key
        self.table.set_channel(self._peer_entities[peer], Channel.PLAYER, key)

    def change_mount(self, entity: ServerEntity, mount: Mount | None) -> None:
        if entity.present:
            self.pick_up_or_drop(entity, mount)
            entity.mounted_at = self.table.index + 1
            self.table.set_channel(entity, Channel.MOUNT, mount and tuple(mount))

    def set_paused(self, paused: bool) -> None:
        if paused != self.pause.paused:
            self.pause = Pause(paused, self.tick, self.game_tick)

    def sight_for(self, peer: Peer) -> ServerSight | None:
        if peer not in self._sights or not self.ticking:
            player, session = self.players.get(peer), self.dispatcher.by_peer.get(peer)
            if player is None or session is None:
                return None
            self.needs_every_view |= player.inputs.is_quiet
            claim = self.claims.choose(session, player.inputs, self.tick + (not self.ticking))
            if claim and claim.capped and player.inputs.flags & WANTS_SHOTS:
                session.report_cap(self.tick)
            self._sights[peer] = claim and ServerSight(self.history, session.feed, peer, claim)
        return self._sights[peer]

    def record_of(self, peer: Peer) -> bytes:
        return self.players[peer].inputs.record if peer in self.players else self._bots[peer][0]

    def rewind(self, peer: Peer | None) -> Rewind:
        if peer is not None and not isinstance(peer, Peer):
            raise UsageError("rewind() takes a peer: self.rewind(net.owner(sprite)).")
        sight = self.sight_for(peer) if peer else None
        if sight is None:
            moment = Moment.now(list(self.index.compensated))
        else:
            moment = sight.moment(
                [e for e in self.index.owned_by(peer) if e.traits.lag_compensated]
            )
        if peer not in self.players or not self.players[peer].inputs.flags & WANTS_SHOTS:
            return self.past_of(moment, None)
        session = self.dispatcher.by_peer[peer]

        def report(shot: list[Any], target: ServerEntity | None) -> None:
            visible = target is not None and session.feed.sees(target.slot, target.id)
            session.post(EVENTS, pack([notices.SHOT, shot if visible else shot[:1]]))

        return self.past_of(moment, report)

    def send(self, message: object, to: Any) -> None:
        data = self.calls.encode(self.calls.of_message(message, "client"), self._next_snapshot)
        peers = None if to is None else list(to) if hasattr(to, "__iter__") else [to]
        if not all(isinstance(peer, Peer) for peer in peers or ()):
            raise UsageError(f"send(to=...) takes a peer or several, not {to!r}.")
        if any(peer._world is not self.world for peer in peers or ()):
            raise UsageError("send(to=...) was given a peer of another World. Use self.net.peers.")
        self.dispatcher.message(data, peers)

    def announce(self, call: Call, entity: ServerEntity | None) -> None:
        head = notices.EVENT, self.tick, entity.key if entity else 0
        self.dispatcher.event(self.calls.encode(call, *head, after=(self._next_snapshot,)), entity)

    def once(self, site: object, effect: Callable[[], object]) -> None:
        """Nobody looks at the server's World."""

    @property
    def _next_snapshot(self) -> int:
        """The first that will show all that has happened so far."""
        return self.table.terms.index_at(self.tick - self.ticking) + 1

    # Peers.

    def add_peer(self, name: str) -> Peer:
        number = next(self._peer_ids)
        peer = self.peers[number] = self.new_peer(number, name or f"Player {number}")
        stepping, self.stepping = self.stepping, None
        self._peer_entities[peer] = self._create(PEER_SOURCE, [number, peer.name], {}, None, None)
        self.stepping = stepping
        return peer

    def add_bot(self, name: str) -> Peer:
        codec = self.rules.controls
        peer = self.add_peer(printable(str(name), MAX_NAME_LENGTH))
        peer.controls = codec.controls()
        self._bots[peer] = codec.neutral, codec.decode(codec.neutral)
        stepping, self.stepping = self.stepping, None
        self.world.on_join(peer)
        self.stepping = stepping
        return peer

    def kick(self, peer: Peer, reason: str) -> None:
        if not isinstance(peer, Peer):
            raise UsageError(
                f"kick() takes a peer, not {peer!r}. For a sprite, use net.owner(sprite)."
            )
        if peer._world is not self.world:
            raise UsageError("kick() was given a peer of another World. Use self.net.peers.")
        if peer in self._bots:
            self._kicked_bots[peer] = None
        elif peer in self.players:
            text = printable(str(reason), MAX_REASON_LENGTH)
            ending = f"Kicked by the server: {text}" if text else "Kicked by the server."
            self.players[peer].ending = Bye(ending, "kicked")

    def remove_peer(self, peer: Peer) -> None:
        peer.connected = False
        try:
            self.world.on_leave(peer)
        finally:
            for entity in list(self.index.by_key.values()):
                if entity.owner is peer:
                    self.destroy(entity)
                elif entity.predictor is peer:
                    self._hand_over(entity, None)
            self.destroy(self._peer_entities.pop(peer))
            for collection in (self.players, self._bots, self._kicked_bots):
                collection.pop(peer, None)
            self.chosen_players.pop(peer.id, None)
            self._sweeper.on_leave(peer)
            del self.peers[peer.id]

    def _checked_peer(self, peer: Any) -> Peer | None:
        if peer is not None and not (isinstance(peer, Peer) and self.peers.get(peer.id) is peer):
            raise UsageError(f"An owner must be a peer that is in the match, not {peer!r}.")
        return peer
