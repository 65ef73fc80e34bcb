"""hello.py with a menu of its own, and no `net.run`: H hosts, and a digit joins a listed game."""

import arcade
from hello import Arena, ArenaView

import arcade_netsync as net


class Lobby(arcade.View):
    def __init__(self) -> None:
        super().__init__()
        self.finder = net.GameFinder(Arena)
        self.manager: net.NetworkManager[Arena] | None = None
        self.message = "Press H to host, or a game's number to join it."
        self.label = arcade.Text("", 40, 540, font_size=16, width=720, multiline=True)

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        place = symbol - arcade.key.KEY_1
        if self.manager is None and symbol == arcade.key.H:
            self.manager = net.NetworkManager.host(Arena, ":0", listed="Hello")
        elif self.manager is None and 0 <= place < len(self.finder.games[:9]):
            self.manager = net.NetworkManager.join(Arena, self.finder.games[place].address)

    def on_update(self, delta_time: float) -> None:
        self.finder.update(delta_time)
        if self.manager is None:
            return
        self.manager.update(delta_time)
        if self.manager.error is not None:
            self.message, self.manager = str(self.manager.error), None
        elif self.manager.connected:
            self.finder.close()
            self.window.show_view(ArenaView(self.manager))

    def on_draw(self) -> None:
        lines = [self.message]
        for number, game in enumerate(self.finder.games[:9], start=1):
            lines.append(f"{number}: {game.title} ({game.players} playing)")
        self.label.text = "\n".join(lines)
        self.clear()
        self.label.draw()


if __name__ == "__main__":
    window = arcade.Window(800, 600, "Hello")
    lobby = Lobby()
    window.run(lobby)
    if lobby.manager is not None:
        lobby.manager.close()
