"""Keys, the mouse and gamepads, read from Arcade's window."""
