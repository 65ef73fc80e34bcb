"""The relay: it introduces guests to hosts, and forwards between them until they go direct.

It stands on the open internet, and keeps to these rules.

- Until a sender has returned a cookie, nothing is stored, and no reply is larger than its request.
- It sends only to addresses that returned a cookie. No message names an address to send to.
- Data goes from a circuit's guest to its host and back, and nowhere else.
- A live room moves only to whoever signs with its key.
"""

import hmac
import itertools
import math
import secrets
from collections import Counter

from .._limits import MAX_DATAGRAM
from .._transport.address import Address, household, unmapped
from .._transport.codes import code_of
from .._transport.encryption import security
from .._transport.network import Socket
from . import messages
from .messages import DATA, DATA_HEADER, MAX_DATA, Refusal
from .rooms import (
    DATAGRAM_OVERHEAD,
    DISPUTE_INTERVAL,
    HOUSEHOLD_DISPUTE_INTERVAL,
    ROOM_QUIET,
    Capacity,
    Circuit,
    Directory,
    Household,
    Room,
)

# Seconds for which a cookie is good, up to twice this.
COOKIE_LIFETIME = 60.0
# Signatures that are checked in a second. Each takes about 0.1 ms.
SIGNATURES_PER_SECOND = 1000
# Rooms in one answer to a finder, the oldest first.
MAX_LISTED = 200
# Bytes that a datagram of listings needs beside them, and that each needs beside itself.
_PAGE_OVERHEAD, _LISTING_OVERHEAD = 20, 16


class _Refuse(Exception):
    """Ends the handling of a request, whose sender is told the reason."""

    def __init__(self, reason: Refusal) -> None:
        self.reason = reason


class Relay:
    """A relay on one socket. It has no clock of its own: `update` is given the time."""

    def __init__(self, socket: Socket, capacity: Capacity) -> None:
        self.directory = Directory(capacity)
        self.bytes_forwarded = self.dropped = 0
        self._socket, self._capacity = socket, capacity
        self._security = security()
        self._cookie_key = secrets.token_bytes(32)
        self._ends: Counter[Address] = Counter()
        self._now = 0.0
        self._last_sweep = self._last_dispute = -math.inf
        self._bytes_left = self._signatures_left = 0

    def update(self, now: float) -> None:
        """Deal with all that has arrived. Call it at least once a second."""
        self._now = now
        if now - self._last_sweep >= 1:
            self._last_sweep = now
            self._bytes_left = self._capacity.bytes_per_second
            self._signatures_left = SIGNATURES_PER_SECOND
            self.directory.sweep(now)
            circuits = self.directory.circuits.values()
            self._ends = Counter(end for c in circuits for end in (c.address, c.room.address))
        for data, sender, _ in self._socket.receive(now):
            if DATA_HEADER < len(data) <= MAX_DATA and data[0] == DATA:
                self._forward(data, sender)
            else:
                self._take_message(data, sender)

    def circuits_at(self, address: Address) -> int:
        """How many circuits ended at this address, at most a second ago."""
        return self._ends.get(address, 0)

    def _forward(self, data: bytes, sender: Address) -> None:
        circuit = self.directory.circuits.get(data[1:DATA_HEADER])
        if circuit is None:
            return self._turn_away(data, sender)
        if sender == circuit.address:
            circuit.last_heard, receiver = self._now, circuit.room.address
        elif sender == circuit.room.address:
            receiver = circuit.address
        else:
            return self._turn_away(data, sender)
        if self._spend(circuit, len(data)):
            self.bytes_forwarded += len(data)
            self._socket.send(data, receiver)

    def _spend(self, circuit: Circuit, size: int) -> bool:
        """Take a datagram out of this second's allowances, if they all have enough."""
        cost, home = size + DATAGRAM_OVERHEAD, circuit.household
        if cost > circuit.bytes_left or cost > home.bytes_left or cost > self._bytes_left:
            self.dropped += 1
            return False
        circuit.bytes_left -= cost
        home.bytes_left -= cost
        self._bytes_left -= cost
        return True

    def _turn_away(self, data: bytes, sender: Address) -> None:
        self.dropped += 1
        # A known host is only writing to a guest that has gone, and has nothing to mend.
        if sender not in self.directory.hosts:
            notice = messages.UnknownCircuit(data[1:DATA_HEADER])
            self._answer_stranger(messages.encode(notice), data, sender)

    def _answer_stranger(self, reply: bytes, request: bytes, sender: Address) -> None:
        """The sender's address may be forged, so its owner gets no more than was sent."""
        if len(reply) <= len(request):
            self._socket.send(reply, sender)

    def _take_message(self, data: bytes, sender: Address) -> None:
        request = messages.decode(data)
        if not isinstance(request, messages.Request):
            self.dropped += 1
            if len(data) > 1 and data[0] == messages.MESSAGE and data[1] != messages.VERSION:
                self._answer_stranger(bytes([messages.WRONG_VERSION]), data, sender)
        elif not any(hmac.compare_digest(request.cookie, self._cookie(sender, n)) for n in (0, 1)):
            retry = messages.Retry(request.secret, self._cookie(sender))
            self._answer_stranger(messages.encode(retry), data, sender)
        else:
            try:
                self._serve(request, sender)
            except _Refuse as refusal:
                self._send(messages.Refused(request.secret, refusal.reason.value), sender)

    def _cookie(self, sender: Address, age: int = 0) -> bytes:
        period = int(self._now // COOKIE_LIFETIME) - age
        text = repr((sender, period)).encode()
        return hmac.digest(self._cookie_key, text, "sha256")[: messages.COOKIE_SIZE]

    def _serve(self, request: messages.Request, sender: Address) -> None:
        """Act on a request from a proven address."""
        # A room and a circuit that are open stay so, whatever the rest of their household does.
        room = self.directory.hosts.get(sender)
        if room is not None and room.secret == request.secret:
            if isinstance(request, messages.Register):
                return self._keep_open(room, request)
            if isinstance(request, messages.Unregister):
                return self.directory.close_room(room)
        if isinstance(request, messages.Connect):
            circuit = self.directory.circuits.get(request.circuit)
            if circuit is not None and hmac.compare_digest(circuit.secret, request.secret):
                if self.directory.rooms.get(request.code, circuit.room) is circuit.room:
                    circuit.address = sender
                    return self._introduce(request.circuit, circuit)
                self.directory.close_circuit(request.circuit)  # The match has a new host.
        home = self.directory.household(household(sender))
        if home is None or home.requests_left <= 0:
            raise _Refuse(Refusal.BUSY)
        home.requests_left -= 1
        if isinstance(request, messages.Register):
            self._register(request, sender, home)
        elif isinstance(request, messages.Connect):
            self._connect(request, sender, home)
        elif isinstance(request, messages.Browse):
            self._list_rooms(request, sender, home)

    def _register(self, request: messages.Register, sender: Address, home: Household) -> None:
        directory = self.directory
        held = directory.rooms.get(request.code)
        if held is None and not directory.fits_room(home):
            raise _Refuse(Refusal.FULL)
        if self._signatures_left <= 0:
            raise _Refuse(Refusal.BUSY)
        self._signatures_left -= 1
        claim = messages.claim(request.cookie, request.secret, request.code)
        fingerprint = self._security.signer(request.public_key, request.signature, claim)
        if fingerprint is None:
            self.dropped += 1
            return
        same_run = held and (held.fingerprint, held.secret) == (fingerprint, request.secret)
        if held is not None and not same_run:
            if not self._must_yield(held, fingerprint, sender, home):
                raise _Refuse(Refusal.TAKEN)
            directory.close_room(held)
            held = None
        # An address has one room. Whoever was here before has left it.
        if sender in directory.hosts:
            directory.close_room(directory.hosts[sender])
        if held is not None:
            directory.move_room(held, sender)
        elif directory.fits_room(home):
            names = request.code, request.game, fingerprint, request.secret
            directory.open_room(Room(*names, sender, home, self._now))
        else:
            raise _Refuse(Refusal.FULL)
        self._keep_open(directory.hosts[sender], request)

    def _must_yield(self, room: Room, fingerprint: str, sender: Address, home: Household) -> bool:
        """Whether a room's holder loses it to another host that claims its code."""
        now = self._now
        if fingerprint == room.fingerprint:  # The same key file: a restart, or a second server.
            return sender == room.address or now - room.last_heard > ROOM_QUIET
        # One of the two is lying. Checking every code would be too slow, but now it is worth it.
        if (
            room.verified
            or now - self._last_dispute < DISPUTE_INTERVAL
            or now - home.last_dispute < HOUSEHOLD_DISPUTE_INTERVAL
        ):
            return False
        self._last_dispute = home.last_dispute = now
        room.verified = code_of(room.fingerprint, room.game) == room.code
        return not room.verified

    def _keep_open(self, room: Room, request: messages.Register) -> None:
        room.last_heard, room.listing = self._now, request.listing
        self._send(messages.Registered(room.secret), room.address)

    def _connect(self, request: messages.Connect, sender: Address, home: Household) -> None:
        room = self.directory.rooms.get(request.code)
        if room is None:
            raise _Refuse(Refusal.NO_SUCH_CODE)
        if room.game != request.game:
            raise _Refuse(Refusal.OTHER_GAME)
        if request.circuit in self.directory.circuits:
            raise _Refuse(Refusal.TAKEN)
        if not self.directory.fits_guest(home, room):
            raise _Refuse(Refusal.FULL)
        circuit = Circuit(room, request.secret, sender, home, self._now)
        self.directory.open_circuit(request.circuit, circuit)
        self._introduce(request.circuit, circuit)

    def _introduce(self, name: bytes, circuit: Circuit) -> None:
        """Tell both ends at once, so that their probes cross and open both routers."""
        room, circuit.last_heard = circuit.room, self._now
        if not self._spend(circuit, MAX_DATAGRAM):
            return
        nearby = unmapped(room.address)[0] == unmapped(circuit.address)[0]
        host, guest = messages.pack_address(room.address), messages.pack_address(circuit.address)
        self._send(messages.Introduce(room.secret, name, guest, nearby), room.address)
        self._send(messages.Introduce(circuit.secret, name, host, nearby), circuit.address)

    def _list_rooms(self, request: messages.Browse, sender: Address, home: Household) -> None:
        listed = (
            room
            for room in self.directory.rooms.values()
            if room.listing and room.game == request.game
            if self._now - room.last_heard <= ROOM_QUIET
        )
        pages: list[list[tuple[str, bytes]]] = [[]]
        size = _PAGE_OVERHEAD
        for room in itertools.islice(listed, MAX_LISTED):
            needed = len(room.listing) + _LISTING_OVERHEAD
            if size + needed > MAX_DATAGRAM:
                pages.append([])
                size = _PAGE_OVERHEAD
            pages[-1].append((room.code, room.listing))
            size += needed
        home.requests_left -= len(pages) - 1
        for page in pages:
            self._send(messages.Rooms(request.secret, page), sender)

    def _send(self, message: messages.Message, to: Address) -> None:
        self._socket.send(messages.encode(message), to)
