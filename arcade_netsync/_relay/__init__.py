"""Crossing home routers: the relay, and the sockets through which hosts and guests use it."""
