"""Someone who speaks the relay's protocol by hand."""

import secrets

from arcade_netsync._game.identity import game_id
from arcade_netsync._game.rules import Rules
from arcade_netsync._relay import messages
from arcade_netsync._transport.codes import ALPHABET
from arcade_netsync._transport.keys import load_key, public_bytes, sign
from tests.connecting.internet import RELAY
from tests.games import Walk

GAME = game_id(Rules(Walk))


def made_up_code(dice):
    return "-".join("".join(dice.choices(ALPHABET, k=5)) for _ in range(2))


class Stranger:
    """One socket on a machine of the virtual internet."""

    key = load_key(None)

    def __init__(self, machine):
        self.internet, self.socket = machine.internet, machine.open()
        self.secret, self.cookie = secrets.token_bytes(8), messages.NO_COOKIE

    def send(self, message, to=RELAY):
        self.socket.send(message if isinstance(message, bytes) else messages.encode(message), to)

    def heard(self):
        return [data for data, _, _ in self.socket.receive(0)]

    def ask(self, message, to=RELAY):
        """The messages that come back."""
        self.send(message, to)
        self.internet.run(0.1)
        return [messages.decode(data) for data in self.heard()]

    def prove_address(self):
        (retry,) = self.ask(self.browse())
        self.cookie = retry.cookie
        return self

    def browse(self):
        return messages.Browse(self.secret, self.cookie, GAME)

    def connect(self, code, circuit=None):
        return messages.Connect(self.secret, self.cookie, code, GAME, circuit or self.secret)

    def register(self, code, listing=b""):
        signature = sign(self.key, messages.claim(self.cookie, self.secret, code))
        proof = public_bytes(self.key), signature
        return messages.Register(self.secret, self.cookie, code, GAME, *proof, listing)

    def data(self, payload, circuit=None):
        return bytes([messages.DATA]) + (circuit or self.secret) + payload
