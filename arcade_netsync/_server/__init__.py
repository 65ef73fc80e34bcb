"""The server: admits peers, applies their inputs and sends snapshots."""
