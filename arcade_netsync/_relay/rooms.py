"""What a relay remembers, and the limits on it. Every address here has been proven."""

import math
from dataclasses import dataclass

from .._transport.address import Address

# Seconds of silence after which a room or a circuit is forgotten.
ROOM_LIFETIME, CIRCUIT_LIFETIME = 15.0, 10.0
# Seconds of silence after which a room leaves the list, and yields to a new run of its host.
ROOM_QUIET = 3.5

# A school has one public address, so these leave room for a class.
MAX_ROOMS_PER_HOUSEHOLD, MAX_GUESTS_PER_HOUSEHOLD = 64, 128
MAX_GUESTS_PER_ROOM = 512
# Households that are remembered at once. One with no room and no guest goes within a second.
MAX_HOUSEHOLDS = 20_000

# Each second: bytes across one circuit, both ways together, and across a household's circuits.
CIRCUIT_BYTES, HOUSEHOLD_BYTES = 500_000, 5_000_000
# Bytes that each datagram counts for beyond its own, so that tiny ones are not free.
DATAGRAM_OVERHEAD = 64
# Each second: a household's look-ups, registrations and datagrams of listings.
HOUSEHOLD_REQUESTS = 400
# Seconds between two checks of a disputed code, in all and for one household. Each takes 45 ms.
DISPUTE_INTERVAL, HOUSEHOLD_DISPUTE_INTERVAL = 5.0, 60.0


@dataclass(frozen=True)
class Capacity:
    """The limits that a relay's operator chooses."""

    rooms: int = 1000
    guests: int = 4000
    bytes_per_second: int = 12_500_000


@dataclass(slots=True, eq=False)
class Household:
    """What one IPv4 address, or one IPv6 /64, holds and may still use in this second."""

    rooms: int = 0
    guests: int = 0
    bytes_left: int = HOUSEHOLD_BYTES
    requests_left: int = HOUSEHOLD_REQUESTS
    last_dispute: float = -math.inf


@dataclass(slots=True, eq=False)
class Room:
    """One host's place on the relay."""

    code: str
    game: bytes
    fingerprint: str
    secret: bytes
    address: Address
    household: Household
    last_heard: float
    listing: bytes = b""
    guests: int = 0
    # Whether the code is known to be that of the key. It is checked only in a dispute.
    verified: bool = False


@dataclass(slots=True, eq=False)
class Circuit:
    """One guest's way to a room."""

    room: Room
    secret: bytes
    address: Address
    household: Household
    last_heard: float
    bytes_left: int = CIRCUIT_BYTES


class Directory:
    """The rooms and circuits, with their counts kept in step."""

    def __init__(self, capacity: Capacity) -> None:
        self.rooms: dict[str, Room] = {}
        self.hosts: dict[Address, Room] = {}
        self.circuits: dict[bytes, Circuit] = {}
        self._households: dict[str, Household] = {}
        self._capacity = capacity

    def household(self, name: str) -> Household | None:
        """The record of that name, which is made if need be. None if there are too many."""
        if name not in self._households and len(self._households) < MAX_HOUSEHOLDS:
            self._households[name] = Household()
        return self._households.get(name)

    def fits_room(self, household: Household) -> bool:
        return len(self.rooms) < self._capacity.rooms and household.rooms < MAX_ROOMS_PER_HOUSEHOLD

    def fits_guest(self, household: Household, room: Room) -> bool:
        return (
            len(self.circuits) < self._capacity.guests
            and household.guests < MAX_GUESTS_PER_HOUSEHOLD
            and room.guests < MAX_GUESTS_PER_ROOM
        )

    def open_room(self, room: Room) -> None:
        self.rooms[room.code] = self.hosts[room.address] = room
        room.household.rooms += 1

    def move_room(self, room: Room, address: Address) -> None:
        """It still counts against the household that opened it."""
        del self.hosts[room.address]
        room.address, self.hosts[address] = address, room

    def close_room(self, room: Room) -> None:
        """Its circuits stay until the next sweep, and carry the host's goodbyes."""
        del self.rooms[room.code], self.hosts[room.address]
        room.household.rooms -= 1

    def open_circuit(self, name: bytes, circuit: Circuit) -> None:
        self.circuits[name] = circuit
        circuit.household.guests += 1
        circuit.room.guests += 1

    def close_circuit(self, name: bytes) -> None:
        circuit = self.circuits.pop(name)
        circuit.household.guests -= 1
        circuit.room.guests -= 1

    def sweep(self, now: float) -> None:
        """Forget what has expired, and hand out the next second's allowances."""
        for room in list(self.rooms.values()):
            if now - room.last_heard > ROOM_LIFETIME:
                self.close_room(room)
        for name, circuit in list(self.circuits.items()):
            circuit.bytes_left = CIRCUIT_BYTES
            orphaned = self.rooms.get(circuit.room.code) is not circuit.room
            if orphaned or now - circuit.last_heard > CIRCUIT_LIFETIME:
                self.close_circuit(name)
        for home, household in list(self._households.items()):
            household.bytes_left, household.requests_left = HOUSEHOLD_BYTES, HOUSEHOLD_REQUESTS
            disputing = now - household.last_dispute < HOUSEHOLD_DISPUTE_INTERVAL
            if not (household.rooms or household.guests or disputing):
                del self._households[home]
