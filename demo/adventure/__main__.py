"""`python -m arcade_netsync_demo.adventure`."""

import arcade_netsync as net

from .rules import Adventure
from .view import SIZE, AdventureView


def main() -> None:
    menu = net.Menu(play_label="Play alone", play_at_once=True)
    net.run(Adventure, AdventureView, title="Slime Keep", size=SIZE, resizable=True, menu=menu)


if __name__ == "__main__":
    main()
