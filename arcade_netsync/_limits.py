"""Every limit that a peer or a game can run into, with what it bounds."""

# Bytes of UDP payload. It passes every common tunnel without IP fragmentation.
MAX_DATAGRAM = 1200
# Bytes that DTLS adds to a datagram with the costlier of our two ciphers.
DTLS_OVERHEAD = 37

# Bytes in one message from a client, so that a peer cannot make us buffer without end.
MAX_MESSAGE_BYTES = 2 * 1024 * 1024
# The server may send twice as much, so that no client's message is too large to pass on.
MAX_SERVER_MESSAGE_BYTES = 2 * MAX_MESSAGE_BYTES
# Bytes waiting for one peer's acks, so that a silent peer cannot grow our memory.
MAX_QUEUED_BYTES = 8 * 1024 * 1024
# Bytes in one sprite's fields or one prefab's arguments, which are resent until acknowledged.
MAX_VALUE_BYTES = 16 * 1024
# Bytes of a list, dict or set above which its changes travel, reliably, in place of the whole.
LARGE_VALUE_BYTES = 600
# Bytes and items in such a value. A grid of 1,000 by 1,000 small numbers is a quarter of it.
MAX_LARGE_VALUE_BYTES = 4_000_000
# Generations of dead sprites that are rebuilt for a late joiner, to be a prefab's arguments.
MAX_STAND_IN_DEPTH = 16
# Bytes in all that one client predicts, once unpacked, and in what it steers, which travels in one
# piece. They bound a compression bomb.
MAX_PREDICTED_BYTES, MAX_STEERED_BYTES = 1024 * 1024, 256 * 1024
# Containers within containers, so that no value exhausts the stack.
MAX_NESTING = 16
# Items in one message. A one-byte empty list costs 56 bytes once unpacked.
MAX_ITEMS = 200_000

# Messages a second from one client, and the burst that may follow an outage.
MESSAGE_RATE, MESSAGE_BURST = 200, 4000
# Work a second on reading one client's messages, and the work that it may save up. A unit is one
# item of a message, which takes some 6 microseconds, so this is about 6% of a core.
MESSAGE_WORK_RATE, MESSAGE_WORK_BURST = 10_000, 30_000
# Packets a second from one client beyond its inputs, so that one cannot take the server's CPU.
PACKET_RATE, PACKET_BURST = 600, 1200

MAX_PLAYERS = 1024
# Players who have left and keep their seats. Their sprites take memory, and room in every save.
MAX_ABSENT = 256
# Guests that are kept ready to take over. Each costs the host's uplink.
MAX_HEIRS = 2
# WebSockets from browsers. With the connections for pages, it is under the 512 that Windows polls.
MAX_BROWSERS = 128
# Players that share one client. Their inputs must fit in one datagram.
MAX_LOCAL_PLAYERS = 8
MAX_ENTITIES = 30_000
# A dead sprite's slot rests while clients still draw it, so there are more slots than sprites.
MAX_SLOTS = 65_536
# Snapshots kept for deltas and rewinds. It bounds what a server can make a client allocate.
MAX_HISTORY = 256

# Bytes in a save once unpacked, and the lists in it, each of which takes 60 bytes or more to read.
MAX_SAVE_BYTES, MAX_SAVE_LISTS = 32 * 1024 * 1024, 2_000_000

MAX_NAME_LENGTH = 32
MAX_TITLE_LENGTH = 48
MAX_SECRET_BYTES = 400
MAX_REASON_LENGTH = 200

# Seconds for which a goodbye waits for what was sent before it.
LONGEST_GOODBYE = 3.0
# Seconds that a client may run ahead of the last snapshot: the cap on one replay.
MAX_PREDICTION = 1.0
# Seconds. A longer frame is a stall, and its backlog is dropped, not fast-forwarded.
MAX_FRAME = 0.25
# Seconds that remote sprites may be drawn behind the newest snapshot when the delay adapts.
MAX_ADAPTIVE_DELAY = 0.35
# Seconds for which a player's input may be held back. More feels broken, and lengthens rewinds.
MAX_INPUT_DELAY = 0.2
# Seconds that interpolated sprites carry on after snapshots run out.
MAX_OVERRUN = 0.15
