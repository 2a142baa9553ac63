"""The portable reader."""

from __future__ import annotations

import contextlib
import datetime
import json
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Any

from .. import _native
from .._bell import Bell
from .._calls import StrPath, absolute, encode
from .._errors import Error, Refused
from .._record import decode
from .._records import (
    Cues,
    DecisionResult,
    DownloadProgress,
    ErrorCode,
    GlanceFrame,
    SyncReport,
)
from ._streams import Hints
from ._table import ReaderCalls
from ._wait import call, wait_for

if TYPE_CHECKING:
    from typing_extensions import Self


class Reader(ReaderCalls):
    """A `portable-reader/v1` client: cards and a Glance that open offline, and an Outbox on disk.

    An answer is on disk when its call returns, and the next `sync` sends it. `Refused` means that
    nothing was recorded. A call that is interrupted may still record.
    """

    async def sync(
        self,
        *,
        battery_percent: float | None = None,
        battery_millivolts: float | None = None,
        rssi: float | None = None,
    ) -> SyncReport:
        """Pushes the Outbox, and pulls the feed with any readings that are given.

        If it fails or is interrupted nothing is lost, and `state` says when to try again.
        """
        report = await self._call(
            "sync",
            battery_percent=battery_percent,
            battery_millivolts=battery_millivolts,
            rssi=rssi,
        )
        return decode(SyncReport, report)

    def inbox(self, timeout: float | None = None) -> AsyncIterator[bool]:
        """Gives `True` on connecting, and then whenever it is worth syncing.

        It raises `Refused` unless the daemon knows the product of `identity` and has an Inbox,
        which AgentDeck's own do not yet. Hints can be lost, so keep to `next_sync_sec` as well.
        `timeout` is as in `Sign.states`.
        """
        return Hints(self._start, timeout)

    async def withdraw(self, decision_id: int) -> DecisionResult:
        """Takes a decision out of the Outbox. If it was ever sent, it ends as `unconfirmed`."""
        return decode(DecisionResult, await self._call("withdraw", id=decision_id))

    async def take_cues(
        self,
        *,
        notify: bool = False,
        quiet_hours: tuple[datetime.time, datetime.time] | None = None,
    ) -> Cues:
        """The weather cues to show and, if `notify`, those to ask for attention for, once each.

        `quiet_hours` is the start and the end, in local time, of a span with no notification.
        """
        hours = None if quiet_hours is None else _in_minutes(*quiet_hours)
        return decode(Cues, await self._call("takeCues", notify=notify, quiet_hours=hours))

    async def fetch_frame(
        self, board: str | None = None, *, size: tuple[int, int] | None = None, png: bool = False
    ) -> GlanceFrame:
        """Gets the Glance as the daemon draws it for a board, and saves it.

        `size` is a width and a height in place of the board's. `png` asks for a PNG file in place
        of packed pixels.
        """
        return decode(GlanceFrame, await self._frame("fetchFrame", board, size, png))

    async def saved_frame(
        self, board: str | None = None, *, size: tuple[int, int] | None = None, png: bool = False
    ) -> GlanceFrame | None:
        """What `fetch_frame` last gave for these arguments, from the store alone."""
        frame = await self._frame("savedFrame", board, size, png)
        return None if frame is None else decode(GlanceFrame, frame)

    async def download(
        self,
        kind: str,
        path: StrPath,
        *,
        on_progress: Callable[[DownloadProgress], object] | None = None,
    ) -> None:
        """Puts the `DownloadKind` that the last sync offered at `path`, once it is verified.

        After a failure or an interruption, the next call goes on where this one stopped.
        """
        bell = Bell()
        running = self._start("download", encode(kind=kind, path=absolute(path)), bell.native)

        def fetch() -> str | None:
            result, progress = running.result(), running.take_progress()
            if on_progress and progress:
                on_progress(decode(DownloadProgress, json.loads(progress)))
            return result

        try:
            await wait_for(bell, fetch)
        finally:
            running.cancel()
            bell.close()

    async def suspend(self) -> None:
        """Stops syncs, downloads and Inboxes until `resume`, and waits until no file is locked."""
        await self._call("suspend")

    async def close(self) -> None:
        """Ends running syncs, downloads and Inboxes, and waits until no file is locked."""
        self._is_closed = True
        if self._is_used:
            # It fails only where there is nothing to end: with no store, or in a forked child.
            with contextlib.suppress(Error):
                await call(self._reader.call, "suspend")

    async def __aenter__(self) -> Self:
        await self._call("open")
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} on {self._store}>"

    def _open(self, store: StrPath, options: str) -> None:
        self._store = absolute(store)
        self._reader = _native.Reader(self._store, options)
        self._is_used = self._is_closed = False

    def _start(self, name: str, args: str, bell: _native.Bell) -> _native.Call:
        if self._is_closed:
            raise Refused("The reader was closed. Make a new one.", ErrorCode.CLOSED)
        self._is_used = True
        return self._reader.call(name, args, bell)

    async def _call(self, name: str, /, **args: object) -> Any:
        return await call(self._start, name, **args)

    async def _frame(
        self, name: str, board: str | None, size: tuple[int, int] | None, png: bool
    ) -> Any:
        width, height = size or (None, None)
        return await self._call(name, board=board, width=width, height=height, png=png)


def _in_minutes(start: datetime.time, end: datetime.time) -> dict[str, int]:
    offset = datetime.datetime.now().astimezone().utcoffset() or datetime.timedelta()
    return {
        "startMinute": start.hour * 60 + start.minute,
        "endMinute": end.hour * 60 + end.minute,
        "utcOffsetMinutes": offset // datetime.timedelta(minutes=1),
    }
