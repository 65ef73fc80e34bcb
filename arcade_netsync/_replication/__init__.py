"""Snapshots: from the server's sprites to each client's copy of them."""
