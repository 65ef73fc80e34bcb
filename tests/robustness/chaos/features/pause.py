"""Pausing and resuming."""

from ..feature import Feature, action


class Pause(Feature):
    share = 0.3

    @action(1.5, paused=[True, False, False])
    def pause(self, paused):
        self.world.net.paused = paused

    def calm_down(self):
        self.world.net.paused = False

    def describe_world(self, world, client):
        return {"pause": world.net.paused}
