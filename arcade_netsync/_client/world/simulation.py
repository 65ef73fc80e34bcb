"""A client's simulation. Whatever it does by itself must be possible to take back."""

from collections.abc import Callable

from ..._errors import server_only
from ..._game.controls import Input
from ..._game.peer import Peer
from ..._game.rules import Rules
from ..._replication.replica import Replica
from ..._rewind.queries import Rewind
from ..._simulation.poses import Point, Pose
from ..._simulation.prefabs import Prefabs
from ..._simulation.scope import current_scope
from ..._simulation.simulation import Simulation
from ..._types import GameSprite, Raw, Value
from ..._wire.handshake import Terms
from .appearance import ClientAppearance
from .carrying import ClientCarrying
from .change_handlers import ChangeHandlers
from .channels import Channels
from .echoes import Echoes
from .engines import ClientEngines
from .entity import ClientEntity
from .fields import FieldWriter
from .large_values import LargeValues
from .level_check import LevelCheck
from .lifecycle import Lifecycle
from .list_looks import ClientListLooks
from .list_news import ListNews
from .lists import ClientLists
from .masses import ClientMasses
from .messenger import ClientMessenger
from .pause import ClientPause
from .physics import ClientPhysics
from .rewinder import ClientRewinder
from .roles import Roles
from .roster import ClientRoster
from .shapes import ClientShapes
from .spawning import PredictedSpawns
from .timeline import Timeline
from .zones import ClientZones


class ClientSimulation(Simulation[ClientEntity]):
    """Runs the step functions of what this client predicts."""

    carrying: ClientCarrying
    roster: ClientRoster
    messenger: ClientMessenger
    rewinder: ClientRewinder
    zones: ClientZones
    # What the server has sent. A World is set up before there is any.
    replica: Replica

    def __init__(
        self, rules: Rules, tick_rate: int, post: Callable[[bytes], None], predicts: bool = True
    ) -> None:
        super().__init__(rules, tick_rate)
        self.timeline = timeline = Timeline(self.errors)
        self.lists = lists = ClientLists(self)
        self._list_looks = ClientListLooks(lists.ids)
        self.list_news = ListNews(lists, self._list_looks, timeline)
        self.appearance = ClientAppearance(self.index.dressed, timeline)
        self.carrying = ClientCarrying(self, timeline, self._newest_pose)
        self.zones = ClientZones(self, timeline)
        self.roster = ClientRoster(self)
        self._shapes = ClientShapes(self.index.predicted_bodies)
        self.changes = ChangeHandlers(self.world, rules.change_handlers)
        level_check = LevelCheck(lists.ids.id_of, self.values)
        self.echoes = Echoes(self.errors)
        self.channels = Channels(
            [
                self.list_news,
                self._list_looks,
                self.appearance,
                self.carrying,
                self.zones,
                self.roster,
                ClientPhysics(self),
                self._shapes,
                ClientMasses(self.index.avatars),
                ClientEngines(self, lists.ids.find),
                ClientPause(self),
                level_check,
                self.changes,
                self.echoes,
            ]
        )
        self.fields = FieldWriter(
            self.values, LargeValues(self.classes), self.channels, self.changes, self.errors
        )
        self.prefabs = Prefabs(self, ClientEntity, lists)
        self.lifecycle = Lifecycle(self, self.prefabs, self.roster, lists, self.fields)
        self.roles = Roles(self, self.roster, self.fields, self.channels, predicts)
        self.rewinder = ClientRewinder(self, self.roster, self.zones)
        self.messenger = ClientMessenger(self, self.roster, self.rewinder, lists, self.echoes, post)
        self._spawns = PredictedSpawns(self, self.prefabs, self.lifecycle, self.roles)
        self.root = self.prefabs.run_setup()
        self.lifecycle.adopt(self.root)
        level_check.after_setup(self.root)

    def begin(self, terms: Terms) -> None:
        """The server has answered, or a recording has been opened."""
        self.dt, self.seed, self.replica = 1 / terms.tick_rate, terms.seed, Replica(terms)

    def run_tick(self, tick: int) -> None:
        self.appearance.before_tick()
        self._list_looks.before_tick()
        super().run_tick(tick)
        self.appearance.after_tick(tick)
        self._shapes.after_tick(tick)
        self.roles.after_tick()
        self._list_looks.after_tick(tick)
        self._spawns.after_tick()

    def roll_back(self, tick: int) -> None:
        """Undo all that happened after `tick`, but for what exact states hold."""
        self.lifecycle.roll_back(tick)
        self.messenger.effects.roll_back(tick)
        for feature in self.channels.features:
            feature.roll_back(tick)
        self.tick = tick

    def controls_for(self, entity: ClientEntity) -> Input | None:
        return self.roster.controls_for(entity)

    def raw_field(self, entity: ClientEntity, number: int, value: Value) -> Raw:
        return self.fields.raw_of(entity, number, value)

    def spawn(
        self, recipe: object, owner: Peer | None, position: object, zone: object
    ) -> GameSprite:
        home = self.zones.chosen(zone, "spawn")
        with self.zones.entered(None):
            return self._spawns.spawn(recipe, owner, position, home)

    def killed(self, entity: ClientEntity) -> None:
        if self.ticking and entity.present and self.index.loads:
            for member in entity.family():
                self.carrying.let_go_of_load(member)
        self._spawns.killed(entity)

    def teleport(self, entity: ClientEntity, position: Point) -> None:
        if current_scope.get() is None and not self.ticking:
            raise server_only("Outside a step function, teleport()")
        self.carrying.teleport(entity, position)

    def rewind(self, peer: Peer | None, zone: object) -> Rewind:
        return self.rewinder.rewind(peer, zone)

    def _newest_pose(self, entity: ClientEntity) -> Pose:
        return self.replica.newest_pose(entity.slot)
