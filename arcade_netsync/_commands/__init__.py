"""Programs and their flags: `net.run`, the relay and the load test."""
