"""A game's own components, with each `sync`."""

import arcade_netsync as net

from ..feature import Feature, action, sprite_with
from ..world import Chaos, is_alive

Component = getattr(net, "Component", object)


class Tally(Component):
    """Counts the ticks in which its sprite is steered."""

    name = "shown_tally"

    def on_attach(self, sprite):
        setattr(sprite, self.name, [0])

    def on_step(self, sprite, controls, dt):
        if controls is not None and controls.x:
            getattr(sprite, self.name)[0] += 1

    def save(self, sprite):
        return getattr(sprite, self.name)

    def load(self, sprite, value):
        setattr(sprite, self.name, value)


class PredictedTally(Tally):
    name, sync = "predicted_tally", "predicted"


class ServersTally(Tally):
    name, sync = "servers_tally", "server"


class Census(Component):
    """Keeps a list of the sprites that it is on."""

    def __init__(self, world):
        self.world = world

    def on_attach(self, sprite):
        self.world.notes.lists["census"].append(sprite)

    def on_remove(self, sprite):
        self.world.notes.lists["census"].remove(sprite)


class Rules(Chaos):
    def components(self, sprite):
        tallies = [Tally(), PredictedTally(), ServersTally()] if "tallied" in sprite.traits else []
        return [*super().components(sprite), *tallies, Census(self)]


class Components(Feature):
    rules = Rules
    traits = {"tallied": 0.5}  # noqa: RUF012

    @staticmethod
    def is_available():
        return hasattr(net, "Component")

    @action(sprite=sprite_with("tallied"), tally=["shown_tally", "predicted_tally"])
    def count(self, sprite, tally):
        getattr(sprite, tally)[0] += 100

    def describe(self, sprite, client):
        return {name: getattr(sprite, name, None) for name in ("shown_tally", "predicted_tally")}

    def check(self):
        managers = {"the server": self.game.match.server} | self.game.connected_clients()
        for name, manager in managers.items():
            census = manager.world.notes.lists["census"]
            is_whole = set(census) >= set(manager.world.listed()) and all(map(is_alive, census))
            if not is_whole or len(set(census)) != len(census):
                yield f"On {name}, on_attach and on_remove have not run once for each sprite"
