"""Takes inputs, runs ahead of the server, and replays when the server differs."""
