"""The rules that every random game has. Features extend them by subclassing."""

import collections
import functools
from dataclasses import dataclass

import arcade

import arcade_netsync as net
from arcade_netsync._simulation.entity import entity_or_none

# A small field, so that sprites meet.
SIDE = 200


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    run: bool = net.held(arcade.key.LSHIFT)
    # A press does the chosen one of the World's `trick_` methods.
    use: bool = net.pressed(arcade.key.SPACE)
    trick: int = net.choice(*range(arcade.key.A, arcade.key.Z + 1))
    aim: tuple[float, float] = net.pointer()


@dataclass
class Probe:
    text: str


class Notes:
    """What the test notes down about one World. The library never sees it.

    Attributes:
        faults: Sentences, from checks within the rules.
        made: The newest sprite of each name that a prefab has made, dead or alive.
        lists: Any other lists that a feature wants, by a name of its choice.
    """

    def __init__(self):
        self.faults, self.made, self.lists = [], {}, collections.defaultdict(list)


class Chaos(net.World):
    """A sprite has a `name` that is the same everywhere, one `kind`, and any `traits`."""

    # Rules with a higher number come first, and so may wrap another feature's methods.
    precedence = 0
    controls = Controls
    probe = net.field("")

    @property
    def notes(self):
        # An attribute of the World would keep each dead sprite in the match.
        return vars(self.net).get("notes") or vars(self.net).setdefault("notes", Notes())

    @classmethod
    @functools.cache
    def tricks(cls):
        """A `trick_` method takes the sprite and its controls, in a step function."""
        return [name.removeprefix("trick_") for name in dir(cls) if name.startswith("trick_")]

    def setup(self):
        self.sprites, self.shelves = arcade.SpriteList(), {"spare": arcade.SpriteList()}

    def listed(self):
        return [*self.sprites, *self.shelves["spare"]]

    @net.prefab
    def single(self, name, kind, traits):
        return self.make(name, kind, traits)

    def make(self, name, kind, traits):
        sprite = self.new_sprite()
        sprite.name, sprite.kind, sprite.traits, sprite.body = name, kind, traits.split(), None
        self.sprites.append(sprite)
        self.notes.made[name] = sprite
        self.equip(sprite)
        components = [*self.components(sprite), net.ServerAuthoritative(**self.fields(sprite))]
        net.attach(sprite, *components, body=sprite.body)
        return sprite

    def new_sprite(self):
        return arcade.SpriteSolidColor(16, 16)

    def equip(self, sprite):
        """Give a new sprite its attributes, before it is attached."""

    def components(self, sprite):
        state = self.state(sprite)
        return {
            "gliding": [net.Interpolated()],
            "reckoned": [net.Extrapolated()],
            "owned": [net.Predicted(self.move, state=state), net.Interpolated()],
            "shared": [net.Predicted(self.move, state=state, everyone=True)],
        }.get(sprite.kind, [])

    def fields(self, sprite):
        """The arguments of its `ServerAuthoritative`."""
        return {"mark": 0}

    def state(self, sprite):
        """The `state` of its `Predicted`, if it has one."""
        return []

    def move(self, sprite, controls, dt):
        if controls is None:
            return
        if controls.run:
            self.notes.lists["running"].append(sprite.name)
        self.walk(sprite, controls, dt)
        if controls.use:
            getattr(self, f"trick_{self.tricks()[controls.trick]}")(sprite, controls)

    def walk(self, sprite, controls, dt):
        sprite.center_x += controls.x * 60 * dt

    def touched_by(self, sprite):
        """The first other sprite that it touches, as its player sees it."""
        return next(iter(net.check_for_collision_with_list(sprite, self.sprites)), None)

    def trick_turn(self, sprite, controls):
        if sprite.body is None:
            sprite.angle += 30

    def on_tick(self, dt):
        waiting = self.notes.lists["for on_tick"]
        while waiting:
            waiting.pop(0)()

    @net.on_client(Probe)
    def on_probe(self, message):
        self.notes.lists["probes"].append(message.text)

    @net.on_server(Probe)
    def on_answer(self, message, peer):
        self.notes.lists["probes"].append(message.text)


def is_alive(sprite):
    """Whether it is in its match. The library has no public word for that."""
    return entity_or_none(sprite).present


def named(value):
    """A value with each sprite and peer in it replaced by its name."""
    if isinstance(value, arcade.BasicSprite | net.Peer):
        return value.name
    if isinstance(value, dict):
        return [(named(key), named(each)) for key, each in value.items()]
    return [named(each) for each in value] if isinstance(value, list | tuple) else value
