"""How a thread waits. The other modules here are written from their twins in `aio`."""

import contextlib
import socket

from .. import _native

# A signal does not interrupt a wait on Windows, nor when it reaches another thread.
_LOOK_FOR_SIGNALS_SEC = 0.1


def sleep_on(bell: _native.Bell, heard_on: socket.socket, most_sec: float) -> None:
    """Returns when the bell rings or the time is up, or sooner. Other threads run meanwhile."""
    heard_on.settimeout(min(most_sec, _LOOK_FOR_SIGNALS_SEC))
    with contextlib.suppress(TimeoutError):
        heard_on.recv(256)


def give_way() -> None:
    """Threads take turns by themselves."""
