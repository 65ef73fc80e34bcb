"""What the datagrams hold: packets, acks, reliable lanes and every byte format."""
