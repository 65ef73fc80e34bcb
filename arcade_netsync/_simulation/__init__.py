"""One World's sprites and ticks, the same on the server and on clients."""
