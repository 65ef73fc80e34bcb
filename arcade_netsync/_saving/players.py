"""Peers in a save: bots, and the seats of humans, whether present or absent. Never a token."""

from collections.abc import Iterable

from .._errors import printable
from .._game.controls import Input
from .._game.peer import Peer
from .._replication.server_entity import ServerEntity
from .._server.seats import Seats
from .._server.simulation import ServerSimulation
from .._simulation.arcade_hooks import is_sprite, is_sprite_list
from .._simulation.carrying import parse_mount
from .._simulation.membership import rank_of
from .._types import Value
from .image import ImageHeader
from .sections import SaveSection, parked_parts, rows

# Characters: those of a key, of a local player's name and of a twin's number.
_LONGEST_IDENTITY = 200


class Bots(SaveSection):
    """Each bot, with the controls that the game has set."""

    name = "bots"

    def of_match(self) -> Iterable[Value]:
        return [value for bot in self._simulation.roster.bots for value in (bot, bot.controls)]

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        codec = self._simulation.rules.controls
        for bot, saved in zip(values[::2], values[1::2], strict=True):
            controls = saved if type(saved) is codec.controls else codec.controls()
            given = dict(vars(saved)) if isinstance(saved, Input) else {}
            vars(controls).clear()
            for name in given.keys() & controls._declared:
                setattr(controls, name, given[name])
            if self._simulation.references.checked_owner(bot) is not None:
                self._simulation.roster.make_bot(bot, controls)


class ChosenPlayers(SaveSection):
    """What `set_player` chose."""

    name = "players"

    def of_match(self) -> Iterable[Value]:
        simulation, values = self._simulation, list[Value]()
        stowed = simulation.lifecycle.stowage.by_key()
        for number, key in simulation.roster.chosen_players.items():
            if (entity := simulation.index.by_key.get(key) or stowed.get(key)) is not None:
                values += simulation.peers.get(number) or simulation.absent[number], entity.sprite
        return values

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        for peer, entity in rows(values, Peer, ServerEntity):
            self._simulation.roster.set_player(peer, entity.sprite)


class LastZones(SaveSection):
    """The zone that each peer sees while it has no player."""

    name = "last zones"

    def of_match(self) -> Iterable[Value]:
        found = self._simulation.zones.last_zones.items()
        return [
            each for peer, zone in found if zone and zone.present for each in (peer, zone.sprite)
        ]

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        self._simulation.zones.last_zones.clear()
        for peer, zone in rows(values, Peer, ServerEntity):
            if zone.traits.is_zone:
                self._simulation.zones.last_zones[peer] = zone


class StowedSprites(SaveSection):
    """Where absent players' sprites belong. A load puts them there, and then stows them anew."""

    name = "stowed"

    def of_match(self) -> Iterable[Value]:
        values: list[Value] = []
        for entity, stowed in self._simulation.lifecycle.stowage.stowed.items():
            members = [entity.membership, *(entity.contents.scenery if entity.contents else ())]
            places = [(each.sprite, *pair) for each in members for pair in each.ranks.items()]
            places += ((sprite, sprites, 0) for sprite, sprites in stowed.borrowed)
            values += entity.sprite, tuple(places), (*stowed.parts, *parked_parts(entity))
        return values

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        for entity, places, parts in rows(values, ServerEntity, tuple, tuple):
            for sprite, sprites, rank in places:
                if is_sprite(sprite) and is_sprite_list(sprites) and sprite not in sprites:
                    later = (n for n, e in enumerate(sprites) if (rank_of(e, sprites) or 0) > rank)
                    sprites.insert(next(later, len(sprites)), sprite)
            if entity.physics is not None:
                entity.physics.restore(list(dict.fromkeys(parts)))


class DroppedSprites(SaveSection):
    """What absent players carried, and pick up again when they return."""

    name = "dropped"

    def of_match(self) -> Iterable[Value]:
        simulation, values = self._simulation, list[Value]()
        stowed = simulation.lifecycle.stowage.by_key()
        for entity, (mount, turn) in simulation.carrying.dropped.items():
            if parent := stowed.get(mount.parent) or simulation.index.by_key.get(mount.parent):
                values += entity.sprite, parent.sprite, mount.x, mount.y, float(turn)
        return values

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        for row in rows(values, ServerEntity, ServerEntity, float, float, float):
            if (mount := parse_mount([row[1].key, *row[2:4]])) is not None:
                self._simulation.carrying.dropped[row[0]] = mount, row[4]


class Humans(SaveSection):
    """Each human's identity, whether its key is in a file, and whether they were absent."""

    name = "seats"

    def __init__(self, simulation: ServerSimulation) -> None:
        super().__init__(simulation)
        # The server's. Only what `restore` has left for them is known before they exist.
        self.seats: Seats | None = None
        self._loaded: list[list[Value]] = []
        self.interrupted: list[str] = []

    def of_match(self) -> Iterable[Value]:
        simulation, values = self._simulation, list[Value]()
        bots = simulation.roster.bots
        for peer in (*simulation.absent.values(), *simulation.peers.values()):
            if peer not in bots:
                seat = self.seats.of(peer.identity) if self.seats else None
                player = simulation.roster.players.get(peer)
                ending = player.ending if player else None
                if simulation.roster.is_kicked(peer) or (ending and ending.kind == "kicked"):
                    seat = None
                identity, lasting = (peer.identity, seat.lasting) if seat else ("", False)
                values += peer, identity, lasting, peer.id in simulation.absent
        return values

    def restore(self, values: list[Value], header: ImageHeader) -> None:
        self._loaded = list(rows(values, Peer, str, bool, bool))
        for peer, identity, _, is_absent in self._loaded:
            self._simulation.references.checked_owner(peer)
            peer.identity = printable(identity, _LONGEST_IDENTITY)
            self._simulation.roster.lose_client(peer)
            if is_absent:
                self._simulation.roster.set_absent(peer)

    def seat(self, seats: Seats, holds: bool) -> None:
        """Those who were playing have gone, unless their seats are held for a while."""
        self.seats, loaded, self._loaded = seats, self._loaded, []
        self.interrupted = [known for _, known, _, is_absent in loaded if known and not is_absent]
        found = {peer: seats.add(peer, lasting) for peer, known, lasting, _ in loaded if known}
        for peer, _, _, is_absent in loaded:
            if not self._simulation.references.is_seated(peer) or (
                is_absent and seats.keeps and peer in found
            ):
                continue
            if holds and peer in found and not is_absent:
                seats.hold(found[peer], 0.0)
            elif is_absent:
                self._simulation.roster.remove_peer(peer)
            else:
                seats.give_up(peer)
