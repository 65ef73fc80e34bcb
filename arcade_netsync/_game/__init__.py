"""What a game declares: its World, components, controls and messages."""
