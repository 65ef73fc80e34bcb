"""When nobody answers because this machine would not send, and what to say then."""

import errno

from .address import Address
from .network import Socket


def try_send(socket: Socket, data: bytes, to: Address, delay: float = 0.0) -> OSError | None:
    """Send, and return the system's refusal of this very datagram, not of an earlier one."""
    earlier = socket.send_error
    socket.send(data, to, delay)
    return None if socket.send_error is earlier else socket.send_error


def local_cause(send_error: OSError | None) -> str | None:
    """A sentence for the player, or None if everything that we sent did leave this machine."""
    if send_error is None:
        return None
    refusal = f"This machine could not send to it ({send_error.strerror})."
    if send_error.errno == errno.EHOSTUNREACH:
        return (
            f"{refusal} On a Mac, allow the game, or the terminal that started it, under System "
            "Settings > Privacy & Security > Local Network. Elsewhere, check your connection."
        )
    return f"{refusal} Check your connection, and any VPN or security software."
