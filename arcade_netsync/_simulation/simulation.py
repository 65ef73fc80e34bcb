"""One World and its ticks: what the server and a client have in common."""

import abc
import random
from collections.abc import Callable
from typing import Any, Generic

from .._errors import server_only
from .._game.controls import Input
from .._game.peer import Peer
from .._game.rules import Rules
from .._game.services import Services
from .._game.values import Values
from .._game.world_net import WorldNet
from .._held_errors import HeldErrors
from .._types import Raw, Value
from .calls import Calls
from .carrying import Carrying
from .entity import WORLD_ID
from .index import E, EntityIndex
from .pause import NEVER_PAUSED
from .poses import Point
from .references import References
from .scope import current_scope
from .spaces import Spaces
from .timers import Timers
from .zones import Zones


class Simulation(Services, Generic[E]):
    """Holds the parts that both sides need. Each side's subclass adds its own, and runs `setup`."""

    is_server = False
    # The World's own entity, whose parts are what `setup` attached.
    root: E
    carrying: Carrying[E]
    zones: Zones[E]
    timers: Timers
    # A `Rewinder`, which collision checks reach through their sprites.
    rewinder: Any

    def __init__(self, rules: Rules, tick_rate: int) -> None:
        self.rules = rules
        self.errors = HeldErrors()
        self.tick = self.seed = 0
        self.dt = 1 / tick_rate
        self.pause = NEVER_PAUSED
        self.ticking = self.replaying = False
        # Whether the space is being stepped, and so its collision handlers may run.
        self.in_physics = False
        # The entity whose step function is running.
        self.stepping: E | None = None
        # The owned shots that it has spawned in this step.
        self.fresh_shots: list[E] = []
        self.peers: dict[int, Peer] = {}
        # On the server, those who have left and keep their seats, the longest gone first.
        self.absent: dict[int, Peer] = {}
        self.me: Peer | None = None
        self.world = rules.world_class()
        self.world.net = WorldNet(self)
        self.index = EntityIndex[E]()
        self.spaces = Spaces(self.world, self.index, gives_advice=self.is_server)
        self.references = References(
            self.world, self.index, self.peers, self.absent, self.is_server
        )
        self.classes = rules.classes()
        self.values = Values(self.references, self.classes)
        self.calls = Calls(rules, self.values, self.world, self.is_server)
        self.timers = Timers(self, self.world, self.values, self.references)
        self._dice: tuple[object, random.Random] | None = None

    @abc.abstractmethod
    def killed(self, entity: E) -> None:
        """The game has called its sprite's `kill`."""

    @abc.abstractmethod
    def teleport(self, entity: E, position: Point) -> None: ...

    @abc.abstractmethod
    def controls_for(self, entity: E) -> Input | None: ...

    @abc.abstractmethod
    def raw_field(self, entity: E, number: int, value: Value) -> Raw:
        """A field as it goes into the entity's exact state."""

    @property
    def game_tick(self) -> int:
        return self.tick if self.pause is NEVER_PAUSED else self.pause.game_tick_at(self.tick)

    @property
    def paused(self) -> bool:
        return self.pause.paused

    def set_paused(self, paused: bool) -> None:
        raise server_only("Assigning to net.paused")

    def save(self) -> None:
        if not (self.ticking or current_scope.get()):  # Code that the server runs too.
            raise server_only("net.save()")

    def set_parent(self, sprite: object, parent: object, offset: object) -> None:
        self.carrying.set_parent(sprite, parent, offset)

    def set_zone(self, sprite: object, zone: object, position: object) -> None:
        self.zones.set_zone(sprite, zone, position)

    def extends_prefab(self, build: Callable[..., object]) -> bool:
        scope, source = current_scope.get(), self.rules.sources.get(build)
        prefab = self.rules.prefabs[source - 1] if source else None
        if scope is None or prefab is None or scope.name != prefab.name or build is prefab.run:
            return False
        scope.extended = True
        return True

    def dice(self) -> random.Random:
        scope = current_scope.get()
        if scope is not None:
            match_seed = 0 if scope.seed == WORLD_ID else self.seed  # `setup` comes before it.
            scope.dice = scope.dice or random.Random(f"{match_seed} {scope.seed}")
            return scope.dice
        roller = self.stepping.key if self.stepping else 0
        if self._dice is None or self._dice[0] != roller:
            self._dice = roller, random.Random(f"{self.seed} {self.tick} {roller}")
        return self._dice[1]

    def run_tick(self, tick: int) -> None:
        self.tick, self._dice = tick, None
        if self.pause.holds(tick):
            return
        self.ticking, zones, errors = True, self.zones, self.errors
        try:
            if self.spaces.platforms.in_use:
                with errors:
                    self.spaces.move_platforms()
            carrying, loads = self.carrying, self.index.loads
            carrying.begin_tick()
            for entity in self.index.stepped.oldest_first():
                if entity.cleared or (zones.in_use and not zones.begin_step(entity)):
                    continue
                self.stepping = entity
                if loads:
                    carrying.before_step(entity)
                try:  # It costs less for each sprite than `with errors` does.
                    if entity.step is not None and entity.active:
                        entity.step(entity.sprite, self.controls_for(entity), self.dt)
                    if entity.custom is not None and entity.active:
                        entity.custom.step_components(
                            self.controls_for(entity), self.dt, self.is_server
                        )
                except Exception as error:
                    if not errors.hold(error):
                        raise
                if loads:
                    carrying.after_step(entity)
                if self.fresh_shots:
                    self._find_successor(entity)
            self.stepping = None
            if zones.current is not None:
                zones.enter(None)
            carrying.catch_up()
            if self.is_server:
                for call in self.timers.due():
                    with errors:
                        call()
                with errors:
                    self.world.on_tick(self.dt)
                carrying.catch_up()
            self._dice, self.in_physics = None, True
            with errors:
                zones.step_spaces(self.dt) if zones.in_use else self.spaces.step(self.dt)
            carrying.end_tick()
        finally:
            self.stepping, self.ticking, self.in_physics = None, False, False
            self.fresh_shots.clear()
            if zones.current is not None:
                zones.enter(None, keeps_changes=False)

    def make_player(self, root: E) -> None:
        """What was taken for a shot is none."""
        root.is_shot = False
        for member in root.family():
            self.index.update(member)

    def _find_successor(self, spawner: E) -> None:
        """A player that spawns one sprite for its owner, and dies, has turned into that sprite."""
        shots, self.fresh_shots = self.fresh_shots, []
        if not (spawner.present or (spawner.root or spawner).is_shot) and len(shots) == 1:
            self.make_player(shots[0])
