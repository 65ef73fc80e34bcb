"""The manager: the front that a game holds, over a server, a client or both."""
