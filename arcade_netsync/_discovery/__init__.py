"""Being found and finding: listings on the local network and the relay, and the router's port."""
