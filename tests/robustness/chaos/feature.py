"""What a feature adds to a random game.

To add a feature, put a module with one `Feature` subclass in `features/`. It is found by itself,
and goes by the module's name. `features/pause.py` is the smallest, and `features/large.py` is a
fair example. Each seed plays with some of the features, so none may count on another unless it
names that one in `needs`.
"""

from .world import SIDE


class Missing(Exception):
    """An action's sprite or player is not there, so the action is passed over."""


class Pick:
    """An action's argument. A script holds a plain value for it, such as a sprite's name."""

    def draw(self, game, dice):
        """A plain value. It may raise `Missing`."""
        raise NotImplementedError

    def resolve(self, game, value):
        """What the action is given for that value. It may raise `Missing`."""
        return value

    def simpler(self, value):
        """The values that the shrinker tries in its place."""
        return []


class OneOf(Pick):
    def __init__(self, choices):
        self.choices = choices

    def draw(self, game, dice):
        return dice.choice(self.choices)

    def simpler(self, value):
        return [] if value == self.choices[0] else [self.choices[0]]


class Named(Pick):
    """One of `among(game)`, a dict by name. The last choices are favoured, so that actions meet."""

    def __init__(self, among, none=0.0):
        self.among, self.none = among, none

    def draw(self, game, dice):
        names = list(self.among(game))
        if dice.random() < self.none or (self.none and not names):
            return None
        if not names:
            raise Missing
        recent = [name for name in game.recent if name in names]
        return dice.choice(recent if recent and dice.random() < 0.6 else names)

    def resolve(self, game, value):
        if value is None:
            return None
        if (found := self.among(game).get(value)) is None:
            raise Missing
        return found

    def simpler(self, value):
        return [None] if self.none and value is not None else []


class NewName(Pick):
    def __init__(self, prefix):
        self.prefix = prefix

    def draw(self, game, dice):
        return f"{self.prefix}{len(game.script.steps)}"


class Place(Pick):
    def draw(self, game, dice):
        return dice.randrange(SIDE), dice.randrange(SIDE)


class Kind(Pick):
    def draw(self, game, dice):
        return dice.choice([kind for feature in game.features for kind in feature.kinds])

    def simpler(self, value):
        return [] if value == "plain" else ["plain"]


class Traits(Pick):
    """Words with spaces between them."""

    def draw(self, game, dice):
        odds = (pair for feature in game.features for pair in feature.traits.items())
        return " ".join(trait for trait, share in odds if dice.random() < share)

    def simpler(self, value):
        return [" ".join(each for each in value.split() if each != gone) for gone in value.split()]


def sprite_that(test, none=0.0):
    """A listed sprite of the server's for which `test(sprite)` is true."""
    return Named(lambda game: {n: s for n, s in game.sprites().items() if test(s)}, none)


def sprite_with(trait):
    return sprite_that(lambda sprite: trait in sprite.traits)


SPRITE, SPRITE_OR_NONE = sprite_that(lambda _: True), sprite_that(lambda _: True, none=0.3)
PEER, PEER_OR_NONE = Named(lambda game: game.peers()), Named(lambda game: game.peers(), none=0.3)
# A client's manager; anything with `controls`, which may also be a local player or a bot.
CLIENT, PLAYER = Named(lambda game: game.open_clients()), Named(lambda game: game.players)
NAME, PLACE, KIND, TRAITS = NewName("s"), Place(), Kind(), Traits()


def action(weight=1.0, *, in_tick=True, **arguments):
    """Marks a `Feature`'s method as something that may happen next. Names are shared by all.

    Args:
        weight: How often it is chosen, against the others.
        in_tick: Whether it is server code, which may also be run from `on_tick`.
        **arguments: For each, a `Pick`, or a sequence of plain values with the simplest first.
    """

    def mark(method):
        method.weight, method.in_tick = weight, in_tick
        method.picks = {n: p if isinstance(p, Pick) else OneOf(p) for n, p in arguments.items()}
        return method

    return mark


class Feature:
    """One game's use of a feature. Each hook is optional.

    A check yields a sentence for each fault. It reads the game's own objects where it can, so that
    it does not share a blind spot with `Match.differences`.

    Attributes:
        rules: A subclass of `Chaos`. The game's World inherits from those of all its features.
        share: The part of all games that have this feature.
        needs: The names of the features that must come with it.
        always_holds: Whether its checks are still made after `Game.forget_the_past`.
        kinds: The kinds of sprite that its `rules` add.
        traits: The traits that its `rules` add, each with the part of all sprites that has it.
        options: Settings of the `Match`, each with the values to choose from.
    """

    rules = None
    share = 0.4
    needs = ()
    always_holds = False
    kinds = ()
    traits = {}  # noqa: RUF012
    options = {}  # noqa: RUF012

    def __init__(self, game):
        self.game = game

    @property
    def world(self):
        """The server's."""
        return self.game.match.server.world

    @staticmethod
    def is_available():
        """False if the library under test is a release from before this feature."""
        return True

    def settings(self):
        """More settings for the `Match`, which a script need not hold."""
        return {}

    def settings_of(self, name):
        """More settings for the client of that name."""
        return {}

    def expects(self, error):
        """Whether this feature has asked for an exception that came out of a frame."""
        return False

    def watch(self):
        """Checks after each frame."""
        return ()

    def calm_down(self):
        """Undo whatever would keep the game from coming to rest."""

    def motion(self):
        """Numbers that stand still once the server is at rest."""
        return ()

    def probe(self):
        """At rest, start something that `check` will look for."""

    def may_see(self, client, sprite):
        """Whether a client should have a sprite of the server's. None if either would be right."""
        return True

    def describe(self, sprite, client):
        """A dict that is equal at rest for the server's sprite and for that client's."""
        return {}

    def describe_world(self, world, client):
        """Likewise for the two Worlds."""
        return {}

    def check(self):
        """Checks at rest."""
        return ()

    def last_words(self):
        """Do something just before the server shuts down."""

    def check_closed(self):
        """Checks after the server has shut down, and the clients have had time to hear of it."""
        return ()
