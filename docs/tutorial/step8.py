"""Step 8: the game of step 6, with a menu from which players host and join."""

from step6 import HEIGHT, WIDTH, Game, GameView

import arcade_netsync as net

if __name__ == "__main__":
    net.run(Game, GameView, title="Robots", size=(WIDTH, HEIGHT), menu=True)
