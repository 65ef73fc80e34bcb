"""Who can press the space bar most often in ten seconds?"""

from dataclasses import dataclass

import arcade

import arcade_netsync as net


@dataclass
class Press:
    pass


class Contest(net.World):
    seconds = net.field(10)
    scores = net.field({})

    def setup(self):
        self.bell = arcade.load_sound(":resources:sounds/upgrade1.wav")
        self.net.every(1, self.count_down)

    @net.on_server(Press)
    def on_press(self, message, peer):
        self.scores[peer] = self.scores.get(peer, 0) + 1

    def count_down(self):
        self.seconds -= 1
        if self.seconds == 0:
            self.ring()
            self.seconds, self.scores = 10, {}

    @net.effect
    def ring(self):
        self.bell.play()


class ContestView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager
        self.label = arcade.Text("", 20, 300, font_size=20)

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        world = self.manager.world
        scores = ", ".join(f"{peer.name}: {score}" for peer, score in world.scores.items())
        self.label.text = f"{world.seconds} s left. {scores}"
        self.clear()
        self.label.draw()

    def on_key_press(self, symbol, modifiers):
        if symbol == arcade.key.SPACE and self.manager.connected:
            self.manager.world.net.send(Press())


if __name__ == "__main__":
    net.run(Contest, ContestView)
