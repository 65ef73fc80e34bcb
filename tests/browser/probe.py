"""A game that notes the events that it gets, and plays sounds."""

import arcade

import arcade_netsync as net


class Controls(net.Input):
    scroll: int = net.wheel()
    aim: tuple[float, float] = net.pointer()
    crash: bool = net.pressed(arcade.key.X)


class Probe(net.World):
    controls = Controls
    scrolled = net.field(0)
    aim = net.field((0.0, 0.0))

    @net.prefab
    def player(self):
        net.attach(sprite := arcade.Sprite(), net.Predicted(self.step))
        return sprite

    def step(self, sprite, controls, dt):
        if self.is_server:
            self.scrolled += controls.scroll
            self.aim = controls.aim
            if controls.crash:
                self.net.kick(net.owner(sprite), f"<img src=x> {net.owner(sprite).name}")

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer)


class ProbeView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager, self.events, self.ended = manager, [], 0
        self.sound = arcade.load_sound(f":resources:sounds/hit{1}.wav")

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_key_press(self, symbol, modifiers):
        self.events.append(["press", symbol])
        if symbol in (arcade.key.P, arcade.key.L):
            self.playing = self.sound.play(loop=symbol == arcade.key.L)
            self.playing.push_handlers(on_eos=self.count_ending)
        elif symbol == arcade.key.B:
            raise ValueError("a fault of the game's")

    def count_ending(self):
        self.ended += 1

    def on_key_release(self, symbol, modifiers):
        self.events.append(["release", symbol])

    def on_mouse_press(self, x, y, button, modifiers):
        self.events.append(["click", x, y, button])


if __name__ == "__main__":
    net.run(Probe, ProbeView, title="<b>Probe</b>", size=(400, 300), menu=True)
