"""One random game: a match, what has been done to it, and the checks that close it."""

import collections
import contextlib
import functools
import logging
import traceback
from typing import NamedTuple

import arcade_netsync as net
from arcade_netsync.testing import Match

from .feature import Missing, Named
from .features import FEATURES

# Seconds. Few frames at rest make a game cheap.
SLOW_FRAME = 0.1
# Seconds in which a game must come to rest. At 6 kB/s, catching up after an outage takes a while.
PATIENCE = 20
GOOD_LINK = net.Link(0.05)


class Step(NamedTuple):
    action: str
    arguments: dict
    in_tick: bool = False


class Script(NamedTuple):
    """All that is needed to play a game again. As text, it is a test's body."""

    seed: int
    features: list
    settings: dict
    steps: list

    def __str__(self):
        start = _call(self.seed, " ".join(self.features), **self.settings)
        lines = [f"game = Game({start})"]
        for name, arguments, in_tick in self.steps:
            lines.append(f"game.{'do_in_tick' if in_tick else 'do'}({_call(name, **arguments)})")
        return "\n".join([*lines, "assert game.finish() == []"]).replace("'", '"')


class Game:
    """Starts with the clients "A" and "B", and no sprite.

    Attributes:
        clients: Each client's manager by its name, closed ones too.
        players: Whatever has `controls`, by its peer's name.
        troubled: The clients that have had worse than lag. Last words need not reach them.
        faults: What has been found wrong so far.
    """

    def __init__(self, seed, features="", **settings):
        self.script = Script(seed, features.split(), settings, [])
        self.features = [FEATURES[name](self) for name in ("basics", *features.split())]
        self._checked = self.features
        self.actions = {
            name: getattr(feature, name)
            for feature in self.features
            for name, member in vars(type(feature)).items()
            if hasattr(member, "picks")
        }
        self.clients, self.players, self.troubled, self.faults = {}, {}, set(), []
        self.recent = collections.deque(maxlen=3)
        self.cleanup = contextlib.ExitStack()
        self._listen_to_the_log()
        self.world_class = _world_class(tuple(f.rules for f in self.features if f.rules))
        for feature in self.features:
            settings = feature.settings() | settings
        self.match = Match(self.world_class, 0, net.Link(0.15), seed, **settings)
        for name in "AB":
            self.join(name, link=GOOD_LINK)
        while not (self.faults or all(each.connected or each.error for each in self.match.clients)):
            self.step(0.05)
        for client in self.match.clients:
            client.link = net.Link(0.15)

    @property
    def world(self):
        """The server's."""
        return self.match.server.world

    def has(self, feature):
        return feature in self.script.features

    def sprites(self):
        """The server's listed sprites by name. A name that ends in / is that one's newest shot."""
        return {"".join(each.name.partition("/")[:2]): each for each in self.world.listed()}

    def peers(self):
        return {peer.name: peer for peer in self.world.net.peers}

    def open_clients(self):
        return {name: each for name, each in self.clients.items() if each.status != "closed"}

    def connected_clients(self):
        return {name: each for name, each in self.clients.items() if each.connected}

    def join(self, name, **settings):
        for feature in self.features:
            settings = feature.settings_of(name) | settings
        client = self.match.join(wait=False, name=name, connect_timeout=60, **settings)
        self.clients[name] = self.players[name] = client
        return client

    def forget_the_past(self):
        """A World has been replaced, so what features have noted down may be untrue.

        From now on, clients are only compared with the server.
        """
        self._checked = [feature for feature in self.features if feature.always_holds]

    def may_see(self, client, sprite):
        """True, False, or None if either would be right."""
        answers = {feature.may_see(client, sprite) for feature in self.features}
        return None if None in answers else False not in answers

    def do(self, action, /, **arguments):
        """Do an action now, between two frames."""
        self.script.steps.append(Step(action, arguments))
        self._act(action, arguments)

    def do_in_tick(self, action, /, **arguments):
        """Do an action in the server's next `on_tick`."""
        self.script.steps.append(Step(action, arguments, in_tick=True))
        self.world.notes.lists["for on_tick"].append(lambda: self._act(action, arguments))

    def step(self, dt):
        with self.catching():
            self.match.step(dt)
        self._gather("watch")
        for name, manager in (("the server", self.match.server), *self.clients.items()):
            faults = manager.world.notes.faults
            if self._checked is self.features:
                self.faults += (f"On {name}, {each}" for each in faults)
            faults.clear()

    def run(self, seconds):
        for _ in range(round(seconds / SLOW_FRAME)):
            self.step(SLOW_FRAME)

    def finish(self):
        """Come to rest, probe, and shut down. Returns the faults: nothing, if all is well."""
        with self.cleanup, self.catching(), self.match:
            for stage in (self._come_to_rest, self._probe, self._shut_down):
                if not self.faults:
                    with self.catching():
                        stage()
        return list(dict.fromkeys(self.faults))

    def _act(self, action, arguments):
        method = self.actions[action]
        with self.catching(), contextlib.suppress(Missing):
            picks = method.picks
            resolved = {name: picks[name].resolve(self, each) for name, each in arguments.items()}
            self.recent += (each for n, each in arguments.items() if isinstance(picks[n], Named))
            method(**resolved)

    @contextlib.contextmanager
    def catching(self):
        try:
            yield
        except Exception as error:
            self._note_error(error)

    def _note_error(self, error):
        if not any(feature.expects(error) for feature in self.features):
            trace = "".join(traceback.format_tb(error.__traceback__)[-6:])
            self.faults.append(f"{type(error).__name__}: {error}\n{trace}")

    def _listen_to_the_log(self):
        """Of a frame's exceptions, only the first is raised. The others are logged."""
        log, handler = logging.getLogger("arcade_netsync"), logging.Handler(logging.ERROR)
        handler.emit = lambda record: record.exc_info and self._note_error(record.exc_info[1])
        log.addHandler(handler)
        self.cleanup.callback(log.removeHandler, handler)

    def _gather(self, hook):
        for feature in self._checked:
            self.faults += getattr(feature, hook)()

    def _come_to_rest(self):
        self.world.notes.lists["for on_tick"].clear()
        for feature in self.features:
            feature.calm_down()
        for client in self.open_clients().values():
            client.link = GOOD_LINK
        deadline, still = self.match.time + PATIENCE, 0
        while still < 2 and self.match.time < deadline and not self.faults:
            before = self._motion()
            self.run(0.3)
            after = self._motion()
            moves = (abs(old - new) for old, new in zip(before, after, strict=False))
            rests = len(before) == len(after) and max(moves, default=0) < 0.01
            is_whole = self.open_clients() == self.connected_clients()
            still = still + 1 if rests and is_whole else 0

    def _motion(self):
        return [number for feature in self.features for number in feature.motion()]

    def _probe(self):
        for feature in self.features:
            feature.probe()
        for seconds in (0.6, 0.6, 1, 2, 4, 8):
            self.run(seconds)
            if not (found := self._check()):
                break
        self.faults += found
        if not self.faults:
            self._check_no_corrections()

    def _check(self):
        found = [fault for feature in self._checked for fault in feature.check()]
        return found or self.match.differences()

    def _check_no_corrections(self):
        """The probe itself may cost one a little late, but they must not go on."""
        for _ in range(3):
            before = {name: each.stats.corrections for name, each in self.clients.items()}
            self.run(0.4)
            found = [
                f"{name} is corrected at rest: {client.stats.last_correction}"
                for name, client in self.connected_clients().items()
                if client.stats.corrections != before[name]
            ]
            if not found:
                return
        self.faults += found

    def _shut_down(self):
        for feature in self.features:
            feature.last_words()
        self.match.server.close()
        for _ in range(30):
            if self.open_clients():
                self.step(SLOW_FRAME)
        self._gather("check_closed")


@functools.cache
def _world_class(rules):
    # A feature's rules come before those of the features that they extend.
    bases = sorted(rules, key=lambda each: (-len(each.__mro__), -each.precedence))
    return type("Mixed", tuple(bases), {"__module__": __name__})


def _call(*values, **named):
    return ", ".join([*map(repr, values), *(f"{name}={each!r}" for name, each in named.items())])
