"""The ready-made menu. Only `options` can be imported without Arcade."""
