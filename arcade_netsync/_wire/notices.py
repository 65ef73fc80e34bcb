"""What crosses the lanes besides messages. Each notice is a list that starts with its kind."""

# From the server, on the events lane.
# [kind, tick, sprite's key or 0, message number or effect's name, value, snapshot to wait for]
EVENT = 0
# [kind, checksum, description]: lets a client say how its sprite differs from the server's.
LAYOUT = 1
# [kind, shot]: what a ray was tested against, for the overlay.
SHOT = 2
# [kind]: the game may ask in any tick what a player saw, so every input must be sent, and say it.
SEND_VIEWS = 3
# [kind, local player's number, its peer's id]
PLAYER_ADDED = 4
# [kind, local player's number, reason, the error's kind]
PLAYER_REMOVED = 5

# [kind]: a rewind or a collision check stopped at `max_rewind`, for the overlay.
CAPPED = 11
# [kind, seconds]: how long every player's input is to be held back.
INPUT_DELAY = 12
# [kind, payload]: as of a STATE packet, for the snapshot that comes before a goodbye.
LAST_SNAPSHOT = 13

# From a client, on the events lane.
# [kind, local player's number, name, the id of its peer with an earlier server or 0]
ADD_PLAYER = 6
# [kind, local player's number]
REMOVE_PLAYER = 7

# From a client, in place of a message's type: its local player leaves, after its last message.
LEAVES = -1

# From the server, on the values lane: [kind, sprite's id, field's number, version, payload].
# The payload is the whole value packed and compressed, a patch, or nil.
WHOLE, PATCH, FORGET = range(8, 11)
