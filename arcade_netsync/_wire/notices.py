"""What the server sends on the events lane. Each notice is a list that starts with its kind."""

# [kind, tick, sprite's key or 0, message number, message]
EVENT = 0
# [kind, checksum, description]: lets a client say how its sprite differs from the server's.
LAYOUT = 1
# [kind, shot]: what a rewound ray was tested against, for the overlay.
SHOT = 2
