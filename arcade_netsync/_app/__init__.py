"""What a program touches: the manager, the launcher and Arcade's window."""
