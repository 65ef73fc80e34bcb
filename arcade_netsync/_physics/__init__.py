"""pymunk and Arcade's engines, made fit for replay."""
