# Written by scripts/generate.py from its twin in ../aio. Do not edit.
"""The portable reader."""

from __future__ import annotations

import contextlib
import datetime
import json
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from .. import _native
from .._bell import Bell
from .._calls import StrPath, Urls, absolute, encode, url_list
from .._errors import Error, Refused
from .._record import decode
from .._records import (
    Cues,
    DecisionResult,
    DownloadProgress,
    ErrorCode,
    GlanceFrame,
    PendingDecision,
    ReaderState,
    SyncReport,
)
from .._values import ReaderIdentity
from ._streams import Hints
from ._wait import call, wait_for

if TYPE_CHECKING:
    from typing_extensions import Self


class Reader:
    """A `portable-reader/v1` client: cards and a Glance that open offline, and an Outbox on disk.

    An answer is on disk when its call returns, and the next `sync` sends it. `Refused` means that
    nothing was recorded. A call that is interrupted may still record.
    """

    def __init__(
        self,
        store: StrPath,
        url: Urls = None,
        *,
        token: str | None = None,
        identity: ReaderIdentity | None = None,
        capabilities: Iterable[str] | None = None,
        data_dir: StrPath | None = None,
        device_id: str | None = None,
        pocket_surface: bool = False,
        prompt_lifetime: float | None = None,
    ) -> None:
        """Touches neither disk nor network. Entering it, or the first call, opens the store.

        Args:
            store: The folder for all that the reader keeps. It is made if need be.
            url: As for a live client, like `token`, `capabilities`, `data_dir` and `device_id`.
            identity: Needed for firmware and packs. Daemons then send no session cards.
            pocket_surface: Whether to ask for the small feed of a Pocket reader.
            prompt_lifetime: The seconds for which a recorded prompt may wait, in place of 3600.
        """
        options = encode(
            urls=url_list(url),
            token=token,
            identity=identity,
            capabilities=capabilities,
            data_dir=data_dir,
            device_id=device_id,
            pocket_surface=pocket_surface,
            prompt_lifetime_ms=None if prompt_lifetime is None else prompt_lifetime * 1000,
        )
        self._store = absolute(store)
        self._reader = _native.Reader(self._store, options)
        self._is_used = self._is_closed = False

    def state(self) -> ReaderState:
        """What to show now, from the store alone."""
        return decode(ReaderState, self._call("state"))

    def results(self) -> tuple[DecisionResult, ...]:
        """The latest 10,000 decisions that have ended, oldest first."""
        return decode(tuple[DecisionResult, ...], self._call("results"))

    def sync(
        self,
        *,
        battery_percent: float | None = None,
        battery_millivolts: float | None = None,
        rssi: float | None = None,
    ) -> SyncReport:
        """Pushes the Outbox, and pulls the feed with any readings that are given.

        If it fails or is interrupted nothing is lost, and `state` says when to try again.
        """
        report = self._call(
            "sync",
            battery_percent=battery_percent,
            battery_millivolts=battery_millivolts,
            rssi=rssi,
        )
        return decode(SyncReport, report)

    def inbox(self, timeout: float | None = None) -> Iterator[bool]:
        """Gives `True` on connecting, and then whenever it is worth syncing.

        It raises `Refused` unless the daemon knows the product of `identity` and has an Inbox,
        which AgentDeck's own do not yet. Hints can be lost, so keep to `next_sync_sec` as well.
        `timeout` is as in `Sign.states`.
        """
        return Hints(self._start, timeout)

    def allow(self, ticket: str | None) -> PendingDecision:
        """Records Allow for the gate that `ticket` was shown with, and hides its card."""
        return self._record("allow", ticket=ticket)

    def deny(self, ticket: str | None) -> PendingDecision:
        """Records Deny for the gate that `ticket` was shown with, and hides its card."""
        return self._record("deny", ticket=ticket)

    def select(self, ticket: str | None, index: int) -> PendingDecision:
        """Records the option with this `index`, and hides its card."""
        return self._record("select", ticket=ticket, index=index)

    def respond(self, ticket: str | None, text: str) -> PendingDecision:
        """Records up to 512 characters as the answer to a question, and hides its card."""
        return self._record("respond", ticket=ticket, text=text)

    def choose(self, ticket: str | None, choice_id: str) -> PendingDecision:
        """Records a module card's choice, and hides the card."""
        return self._record("choose", ticket=ticket, choice_id=choice_id)

    def dismiss(self, card: str) -> PendingDecision:
        """Hides a card until it changes, without answering it. `card` is its ticket or its id."""
        return self._record("dismiss", card=card)

    def prompt(self, card: str, text: str) -> PendingDecision:
        """Records text for a card's session. `card` is its ticket or its id."""
        return self._record("prompt", card=card, text=text)

    def withdraw(self, decision_id: int) -> DecisionResult:
        """Takes a decision out of the Outbox. If it was ever sent, it ends as `unconfirmed`."""
        return decode(DecisionResult, self._call("withdraw", id=decision_id))

    def take_cues(
        self,
        *,
        notify: bool = False,
        quiet_hours: tuple[datetime.time, datetime.time] | None = None,
    ) -> Cues:
        """The weather cues to show and, if `notify`, those to ask for attention for, once each.

        `quiet_hours` is the start and the end, in local time, of a span with no notification.
        """
        hours = None if quiet_hours is None else _in_minutes(*quiet_hours)
        return decode(Cues, self._call("takeCues", notify=notify, quiet_hours=hours))

    def fetch_frame(
        self, board: str | None = None, *, size: tuple[int, int] | None = None, png: bool = False
    ) -> GlanceFrame:
        """Gets the Glance as the daemon draws it for a board, and saves it.

        `size` is a width and a height in place of the board's. `png` asks for a PNG file in place
        of packed pixels.
        """
        return decode(GlanceFrame, self._frame("fetchFrame", board, size, png))

    def saved_frame(
        self, board: str | None = None, *, size: tuple[int, int] | None = None, png: bool = False
    ) -> GlanceFrame | None:
        """What `fetch_frame` last gave for these arguments, from the store alone."""
        frame = self._frame("savedFrame", board, size, png)
        return None if frame is None else decode(GlanceFrame, frame)

    def download(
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
            wait_for(bell, fetch)
        finally:
            running.cancel()
            bell.close()

    def set_token(self, token: str) -> None:
        """Replaces the token. An empty one clears it."""
        self._call("setToken", token=token)

    def set_url(self, url: str) -> None:
        """Replaces the daemon's address. No token moves to a new address."""
        self.set_urls([url])

    def set_urls(self, urls: Iterable[str]) -> None:
        """Replaces the daemon's addresses, or goes back to the local daemon if there are none."""
        self._call("setUrls", urls=url_list(urls))

    def suspend(self) -> None:
        """Stops syncs, downloads and Inboxes until `resume`, and waits until no file is locked."""
        self._call("suspend")

    def resume(self) -> None:
        """Allows them again."""
        self._call("resume")

    def close(self) -> None:
        """Ends running syncs, downloads and Inboxes, and waits until no file is locked."""
        self._is_closed = True
        if self._is_used:
            # It fails only where there is nothing to end: with no store, or in a forked child.
            with contextlib.suppress(Error):
                call(self._reader.call, "suspend")

    def __enter__(self) -> Self:
        self._call("open")
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} on {self._store}>"

    def _start(self, name: str, args: str, bell: _native.Bell) -> _native.Call:
        if self._is_closed:
            raise Refused("The reader was closed. Make a new one.", ErrorCode.CLOSED)
        self._is_used = True
        return self._reader.call(name, args, bell)

    def _call(self, name: str, /, **args: object) -> Any:
        return call(self._start, name, **args)

    def _record(self, name: str, /, **args: object) -> PendingDecision:
        return decode(PendingDecision, self._call(name, **args))

    def _frame(self, name: str, board: str | None, size: tuple[int, int] | None, png: bool) -> Any:
        width, height = size or (None, None)
        return self._call(name, board=board, width=width, height=height, png=png)


def _in_minutes(start: datetime.time, end: datetime.time) -> dict[str, int]:
    offset = datetime.datetime.now().astimezone().utcoffset() or datetime.timedelta()
    return {
        "startMinute": start.hour * 60 + start.minute,
        "endMinute": end.hour * 60 + end.minute,
        "utcOffsetMinutes": offset // datetime.timedelta(minutes=1),
    }
