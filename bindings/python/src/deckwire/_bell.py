"""The socket pair through which the native thread wakes a waiting one."""

from __future__ import annotations

import socket

from . import _native


class Bell:
    """A native bell, and once somebody has to wait, the end of the socket pair that hears it."""

    socket: socket.socket | None = None

    def __init__(self) -> None:
        self.native = _native.Bell()

    def connect(self) -> None:
        """Makes the socket pair. Earlier rings went unheard, so look again before waiting."""
        self.socket, writer = socket.socketpair()
        self.socket.setblocking(False)
        writer.setblocking(False)
        self.native.attach(writer.detach())

    def close(self) -> None:
        """Closes this end. The other goes with the native bell."""
        if self.socket is not None:
            self.socket.close()

    __del__ = close
