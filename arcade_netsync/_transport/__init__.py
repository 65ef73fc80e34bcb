"""Datagrams: addresses, sockets, simulated links and DTLS."""
