"""`python -m arcade_netsync_demo.adventure`."""

import platformdirs

import arcade_netsync as net

from .rules import Adventure
from .view import SIZE, AdventureView


def main() -> None:
    save = platformdirs.user_data_path("slime_keep", appauthor=False) / "adventure.save"
    # With a match to go on from, the menu asks first.
    menu = net.Menu(play_label="Play alone", play_at_once=not save.exists())
    net.run(
        Adventure,
        AdventureView,
        title="Slime Keep",
        size=SIZE,
        resizable=True,
        menu=menu,
        save=save,
        keep_seats=True,
        migrate=True,
    )


if __name__ == "__main__":
    main()
