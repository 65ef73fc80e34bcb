"""What the library draws: the game's window, the menu and the overlay."""
