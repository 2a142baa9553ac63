"""Finding a daemon, starting one, and pairing with one."""

from __future__ import annotations

from collections.abc import Iterable

from .._calls import StrPath
from .._native import call_function
from .._record import decode
from .._records import SavedDaemon
from .._values import Address, Advertised, Attached, LocalDaemon
from ._wait import call


async def find_local(data_dir: StrPath | None = None) -> LocalDaemon:
    """Finds the daemon on this machine, or only that of `data_dir`. Else raises `Unreachable`."""
    return decode(LocalDaemon, await call(call_function, "findLocal", data_dir=data_dir))


async def attach_or_spawn(
    program: StrPath = "deckwire",
    *,
    port: int | None = None,
    data_dir: StrPath | None = None,
    args: Iterable[StrPath] = (),
) -> Attached:
    """Finds the local daemon, or else starts a reference daemon that outlives this process.

    Args:
        program: The `deckwire` command: a path, or a name to look up in `PATH`.
        port: The only port to attach to or listen on. With 0, a new daemon takes any free one.
        data_dir: The only folder to look in, and the one that a new daemon uses.
        args: More arguments for `deckwire serve`.
    """
    found = await call(
        call_function, "attachOrSpawn", program=program, port=port, data_dir=data_dir, args=args
    )
    return decode(Attached, found)


async def browse(duration: float = 3) -> tuple[Advertised, ...]:
    """Listens for `duration` seconds, and gives the daemons that advertise themselves by mDNS."""
    found = await call(call_function, "browse", duration_ms=duration * 1000)
    return decode(tuple[Advertised, ...], found)


async def pair(url: str, code: str, device_name: str) -> Address:
    """Trades the daemon's code, of six digits or eight, for a `url` and a `token` to store.

    `device_name` is for the operator to see. A code allows few wrong tries, so this never retries.
    """
    paired = await call(call_function, "pair", url=url, code=code, device_name=device_name)
    return decode(Address, paired)


async def add_daemon(name: str, url: str, data_dir: StrPath | None = None) -> SavedDaemon:
    """Saves a pairing URL under a name, for the option `daemon`.

    The daemon is asked who it is, but need not answer. An address with no token saves none. A name
    that is taken is refused, unless it is the same daemon's.
    """
    saved = await call(call_function, "addDaemon", name=name, url=url, data_dir=data_dir)
    return decode(SavedDaemon, saved)
