"""The server's simulation: the one whose word is final."""

import logging
import random
from collections.abc import Callable
from typing import Protocol

from .._game.controls import Input
from .._game.peer import Peer
from .._game.rules import Rules
from .._game.settings import Config
from .._limits import MAX_ENTITIES
from .._replication.interest import Visibility
from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._rewind.queries import Rewind
from .._simulation.channels import ChannelId
from .._simulation.pause import NEVER_PAUSED, Pause
from .._simulation.poses import Point
from .._simulation.scope import current_scope
from .._simulation.simulation import Simulation
from .._types import GameSprite, Raw, Value
from .._wire import notices
from .._wire.handshake import Terms
from .._wire.packing import unpack
from .carrying import ServerCarrying
from .claims import ClaimChecker
from .departed_tracker import DepartedTracker
from .dispatcher import Dispatcher
from .engine_tracker import EngineTracker
from .history import History
from .inspector import Inspector
from .level_tracker import LevelTracker
from .lifecycle import ServerLifecycle
from .list_look_tracker import ListLookTracker
from .look_inspector import LookInspector
from .mass_tracker import MassTracker
from .messenger import ServerMessenger
from .orders import BuildWatcher
from .physics_tracker import PhysicsTracker
from .rewinder import ServerRewinder
from .roster import ServerRoster
from .secret_advice import SecretAdvice
from .secret_dice import SecretBits, SecretDice
from .secrets_tracker import SecretsTracker
from .shape_tracker import ShapeTracker
from .tracker import Tracker
from .watched_names import WatchedNames
from .zones import ServerZones

log = logging.getLogger("arcade_netsync")


class Starter(BuildWatcher, Protocol):
    """Runs `setup` in a server's place, and may go on from a saved match."""

    def set_up(self, simulation: "ServerSimulation") -> ServerEntity: ...


class ServerSimulation(Simulation[ServerEntity]):
    """Runs the game's rules, and notes in the table what clients will have to be told."""

    is_server = True
    carrying: ServerCarrying
    roster: ServerRoster
    messenger: ServerMessenger
    rewinder: ServerRewinder
    zones: ServerZones

    def __init__(
        self,
        rules: Rules,
        config: Config,
        terms: Terms,
        first_tick: int,
        secret_bits: SecretBits,
        tap: Callable[[int, bytes], None] | None,
        starter: Starter | None = None,
    ) -> None:
        super().__init__(rules, config.tick_rate)
        self.tick, self.seed = first_tick, terms.seed
        advice = SecretAdvice()
        self.secret_dice = SecretDice(secret_bits, advice.on_shuffle)
        self.table = table = Table(terms, self.values, config.teleport_distance)
        self.visibility = Visibility(table, self.index)
        self.dispatcher = dispatcher = Dispatcher(table, self.visibility, tap)
        self.trackers: list[Tracker] = []
        self.zones = zones = ServerZones(
            self, table, self.visibility, dispatcher, self.trackers, tap is not None
        )
        self.carrying = ServerCarrying(self, table, zones)
        self.claims = ClaimChecker(table, config, rules.controls.size)
        self.history = History(table, self.index, self.carrying, self.claims.longest, config)
        self.trackers += [zones, PhysicsTracker(table), self.carrying, self.history]
        self.lifecycle = ServerLifecycle(
            self, table, dispatcher, self.carrying, zones, self.trackers, MAX_ENTITIES, starter
        )
        self._level = LevelTracker(table, self.lifecycle.list_ids.id_of)
        self.trackers += [
            ShapeTracker(table),
            MassTracker(table, self.index.avatars),
            EngineTracker(table, self.spaces, self.lifecycle.list_ids.id_of),
            ListLookTracker(table, self.lifecycle.list_ids),
            Inspector(self),
            SecretsTracker(table, self.visibility, dispatcher.sessions),
            WatchedNames(self),
            DepartedTracker(self, table),
            advice,
            self._level,
            LookInspector(),
        ]
        self.roster = ServerRoster(self, table, self.lifecycle)
        self.messenger = ServerMessenger(self, terms, dispatcher, zones)
        self.rewinder = ServerRewinder(self, self.roster, dispatcher, self.history, self.claims)
        # Whether the game has called `net.save()`. None if the server has no file for that.
        self.wants_save: bool | None = None
        self._warned_of_save = False
        self.root = starter.set_up(self) if starter else self.run_setup()

    def run_setup(self) -> ServerEntity:
        self.root = self.lifecycle.run_setup()
        self._level.after_setup(self.root)
        return self.root

    def advance(self) -> None:
        tick = self.tick + 1
        self.lifecycle.bring_back_relisted()
        self.roster.take_inputs(tick)
        self.rewinder.begin_tick()
        self.secret_dice.begin_tick()
        self.run_tick(tick)
        self.history.after_tick(tick)
        self.roster.after_tick()

    def capture(self, index: int) -> None:
        """Take snapshot number `index`."""
        self.lifecycle.before_snapshot()
        if self.pause != NEVER_PAUSED:
            self.table.set_channel(self.root, ChannelId.PAUSE, tuple(self.pause))
        if effects := self.messenger.effects_called:
            self.table.set_channel(self.root, ChannelId.EFFECTS, tuple(effects))
        for tracker in self.trackers:
            tracker.capture(self.root)
        changes = self.table.capture(index)
        self.visibility.refresh(changes.slots)
        shares_clients = len(self.roster.players) > len(self.dispatcher.sessions)
        self.history.after_capture(changes.fields, shares_clients)
        if self.rewinder.needs_every_view:
            self.dispatcher.tell_everyone_once("views", [notices.SEND_VIEWS])

    def dice(self) -> random.Random:
        # A client that predicts a body runs collision handlers too.
        in_handler = self.in_physics and len(self.index.predicted_bodies) > 0
        is_predicted = current_scope.get() is not None or self.stepping or in_handler
        return super().dice() if is_predicted else self.secret_dice.of_this_tick()

    def controls_for(self, entity: ServerEntity) -> Input | None:
        return self.roster.controls_for(entity)

    def raw_field(self, entity: ServerEntity, number: int, value: Value) -> Raw:
        if isinstance(value, list | dict | set) and number in entity.layout.server_only:
            row = self.table.row_of(entity)
            if row is not None and row.fields[number].large is not None:
                return unpack(row.fields[number].packed)
        return self.values.to_wire(value)

    def spawn(
        self, recipe: object, owner: Peer | None, position: object, zone: object
    ) -> GameSprite:
        return self.lifecycle.spawn(recipe, owner, position, zone)

    def set_zone(self, sprite: object, zone: object, position: object) -> None:
        entity, stowed = (
            self.references.own_entity(sprite, "set_zone"),
            self.lifecycle.stowage.stowed,
        )
        if entity in stowed:  # An absent player's sprites are stowed again after the tick.
            self.lifecycle.unstow([each for each in stowed if each.owner is entity.owner])
        super().set_zone(sprite, zone, position)

    def make_player(self, root: ServerEntity) -> None:
        super().make_player(root)
        if root.present:
            self.table.set_channel(root, ChannelId.SHOT, False)

    def set_parent(self, sprite: object, parent: object, offset: object) -> None:
        self.lifecycle.bring_back_relisted()
        super().set_parent(sprite, parent, offset)

    def killed(self, entity: ServerEntity) -> None:
        self.lifecycle.killed(entity)

    def teleport(self, entity: ServerEntity, position: Point) -> None:
        for member in self.carrying.teleport(entity, position):
            if member.id and member.present:
                self.table.note_teleport(member)

    def set_paused(self, paused: bool) -> None:
        if paused != self.pause.paused:
            self.pause = Pause(paused, self.tick, self.game_tick)

    def save(self) -> None:
        if self.wants_save is not None:
            self.wants_save = True
        elif not self._warned_of_save and hasattr(self, "root"):
            self._warned_of_save = True
            log.warning("net.save() has no file to write. Start with --save FILE, or pass save=.")

    def rewind(self, peer: Peer | None, zone: object) -> Rewind:
        return self.rewinder.rewind(peer, zone)
