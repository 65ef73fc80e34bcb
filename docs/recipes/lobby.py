"""A match that starts when everyone is ready. Enter says so, or takes it back."""

from dataclasses import dataclass

import arcade

import arcade_netsync as net


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)


@dataclass
class Ready:
    ready: bool


class Lobby(net.World):
    controls = Controls
    started = net.field(False)
    # The ids of the peers who are ready.
    ready = net.field(set())

    def setup(self):
        self.players = arcade.SpriteList()

    @net.prefab
    def player(self):
        player = arcade.SpriteCircle(16, arcade.color.AQUA)
        self.players.append(player)
        net.attach(player, net.Predicted(self.move), net.Interpolated())
        return player

    def move(self, player, controls, dt):
        player.center_x += controls.x * 300 * dt
        player.center_y += controls.y * 300 * dt

    @net.on_server(Ready)
    def on_ready(self, message, peer):
        if message.ready:
            self.ready.add(peer.id)
        else:
            self.ready.discard(peer.id)

    def on_tick(self, dt):
        peers = self.net.peers
        if not self.started and peers and all(peer.id in self.ready for peer in peers):
            self.started = True
            for peer in peers:
                self.on_join(peer)

    def on_join(self, peer):
        if self.started:
            self.spawn(self.player(), owner=peer, position=(400, 300))

    def on_leave(self, peer):
        self.ready.discard(peer.id)


class LobbyView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        world = self.manager.world
        self.clear()
        world.players.draw()
        if not world.started:
            for row, peer in enumerate(world.net.peers):
                status = "ready" if peer.id in world.ready else "press Enter"
                arcade.Text(f"{peer.name}: {status}", 40, 540 - 30 * row, font_size=18).draw()

    def on_key_press(self, symbol, modifiers):
        world = self.manager.world
        if symbol == arcade.key.ENTER and world.net.me is not None:
            world.net.send(Ready(world.net.me.id not in world.ready))


if __name__ == "__main__":
    net.run(Lobby, LobbyView)
