"""Messages each way, events and effects: once each, in order, and after the fields before them."""

import collections
from dataclasses import dataclass

import arcade

import arcade_netsync as net

from ..feature import CLIENT, PEER_OR_NONE, SPRITE, SPRITE_OR_NONE, Feature, action
from ..world import Chaos


@dataclass
class Letter:
    """Sent just after `round` was raised, and the sprite's `mark`."""

    round: int
    sprite: arcade.Sprite | None = None
    mark: int = 0
    padding: bytes = b""


@dataclass
class Flash:
    round: int


class Rules(Chaos):
    round = net.field(0)

    @net.on_client(Letter)
    def on_letter(self, letter):
        self.notes.lists["letters"].append(letter.round)
        if self.round < letter.round:
            self.notes.lists["before its round"].append(letter.round)
        sprite = letter.sprite
        # A predicted sprite has its own time, and one that comes back into view is built anew.
        if sprite is not None and sprite.kind == "plain" and sprite.mark < letter.mark:
            self.notes.lists["early"].append(sprite)

    @net.on_server(Letter)
    def on_reply(self, letter, peer):
        self.notes.lists[f"letters of {peer.name}"].append(letter.round)

    @net.on_client(Flash)
    def on_flash(self, flash):
        self.notes.lists["shown"].append(flash.round)

    @net.effect
    def sparkle(self, sprite, number):
        self.notes.lists["shown"].append(number)

    def trick_sparkle(self, sprite, controls):
        self.notes.lists["sparkled"].append(f"{sprite.name} at {self.tick}")
        self.sparkle(sprite, f"{sprite.name} at {self.tick}")
        self.net.once(self.notes.lists["shown"].append, f"{sprite.name} once at {self.tick}")


def _follows_one_of(sparkle, others):
    """Whether any of those predicted effects is of the same sprite, and earlier."""
    name, _, tick = str(sparkle).partition(" at ")
    parts = (each.partition(" at ") for each in others)
    return any(other == name and int(when) < int(tick) for other, _, when in parts)


class Messages(Feature):
    rules = Rules
    share = 0.5

    def __init__(self, game):
        super().__init__(game)
        # By a client's name: what must reach it, what it must show, and what it has sent.
        self.due, self.to_show, self.sent = (collections.defaultdict(list) for _ in range(3))

    @action(2, sprite=SPRITE_OR_NONE, to=PEER_OR_NONE, size=[0, 0, 0, 3000])
    def send(self, sprite=None, to=None, size=0):
        if to is not None and to.name not in self.game.clients:
            return
        self.world.round += 1
        if sprite is not None:
            sprite.mark += 1
        letter = Letter(self.world.round, sprite, sprite.mark if sprite else 0, bytes(size))
        self.world.net.send(letter, to=to)
        for name in [to.name] if to else self._audience():
            self.due[name].append(letter.round)

    @action(in_tick=False, client=CLIENT, size=[0, 0, 0, 3000])
    def reply(self, client, size=0):
        if client.connected:
            sent = self.sent[client.world.net.me.name]
            sent.append(len(sent))
            client.world.net.send(Letter(sent[-1], padding=bytes(size)))

    @action(1.5, sprite=SPRITE_OR_NONE, how=["effect", "event"])
    def show(self, sprite=None, how="effect"):
        self.world.round += 1
        if how == "effect":
            self.world.sparkle(sprite, self.world.round)
        else:
            self.world.net.emit(Flash(self.world.round), sprite)
        if sprite is None:
            for name in self._audience() & self.game.connected_clients().keys():
                self.to_show[name].append(self.world.round)

    @action(0.3, sprite=SPRITE)
    def show_and_kill(self, sprite):
        self.show(sprite)
        sprite.kill()

    def watch(self):
        for name, client in self.game.clients.items():
            if client.world.notes.lists["before its round"] and self._gets_fields_first(name):
                yield f"On {name}, a message came before the World's field that was set first"

    def check(self):
        for name, client in self.game.clients.items():
            yield from self._check_client(name, client)

    def last_words(self):
        self.send()

    def check_closed(self):
        return self.check()

    def _audience(self):
        return self.game.peers().keys() & self.game.clients.keys()

    def _check_client(self, name, client):
        lists, is_open = client.world.notes.lists, client.status != "closed"
        # What was sent before a kick or a leave arrives first, unless the link is bad.
        has_last_words = not is_open and client not in self.game.troubled
        got, due = lists["letters"], self.due[name]
        if got != (due if is_open or (has_last_words and client.error) else due[: len(got)]):
            yield f"The messages to {name}, which is {client.status}, came as {got}, not {due}"
        got, due = self.world.notes.lists[f"letters of {name}"], self.sent[name]
        was_kicked = client.error is not None and "Out." in str(client.error)
        is_all = is_open or (has_last_words and not was_kicked and not self._was_told_to_go(name))
        if got != (due if is_all else due[: len(got)]):
            yield f"The messages from {name}, which is {client.status}, came as {got}, not {due}"
        shown = collections.Counter(lists["shown"])
        twice = [each for each, count in shown.items() if count > 1]
        if client in self.game.troubled:
            # After an outage the server may run one press in the tick that the client gave another.
            delayed = set(lists["sparkled"]) - set(self.world.notes.lists["sparkled"])
            twice = [e for e in twice if shown[e] > 2 or not _follows_one_of(e, delayed)]
        if twice:
            yield f"On {name}, effects or events ran twice: {twice}"
        if is_open and (lost := [each for each in self.to_show[name] if each not in shown]):
            yield f"On {name}, effects or events never ran: {lost}"
        if not self._gets_fields_first(name):
            return
        for sprite in lists["early"]:
            if sprite in client.world.sprites:
                yield f"On {name}, a message came before the mark of {sprite.name}"

    def _gets_fields_first(self, name):
        return name not in self.world.notes.lists["left while no snapshot could go out"]

    def _was_told_to_go(self, name):
        return any(name in getattr(feature, "kicked", ()) for feature in self.game.features)
