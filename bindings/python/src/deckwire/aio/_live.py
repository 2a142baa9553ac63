"""The three live clients."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable
from typing import TYPE_CHECKING, Any, ClassVar

from .. import _native
from .._calls import StrPath, Urls, call_now, encode, milliseconds, url_list
from .._errors import Refused
from .._mirror import Mirror
from .._record import decode
from .._records import DeckEvent, DeckState, ErrorCode, Outcome, Session, Ticket, TimelineEntry
from .._values import Identity
from ._streams import Events, States
from ._wait import call

if TYPE_CHECKING:
    from typing_extensions import Self


class LiveClient:
    """What `Sign`, `Dashboard` and `Controller` share. Make one of those."""

    _kind: ClassVar[str] = "LiveClient"

    def __init__(
        self,
        url: Urls = None,
        *,
        token: str | None = None,
        identity: Identity | None = None,
        capabilities: Iterable[str] | None = None,
        data_dir: StrPath | None = None,
        device_id: str | None = None,
    ) -> None:
        """Starts connecting, without waiting, and reconnects until it is closed.

        Args:
            url: A pairing URL, `ws://…`, `host` or `host:port`, or up to 16 of them for one
                daemon. Without any, the client finds the daemon on this machine.
            token: The pairing token, in place of one in the URL.
            identity: The name to register under.
            capabilities: What to offer, in place of the class's defaults.
            data_dir: The only folder in which to look for the local daemon.
            device_id: 32 hex digits that name this installation, for an operator to approve.
        """
        options = encode(
            urls=url_list(url),
            token=token,
            identity=identity,
            capabilities=capabilities,
            data_dir=data_dir,
            device_id=device_id,
        )
        self._client = _native.Client(self._kind, options)
        self._mirror = Mirror(self._client)

    @property
    def state(self) -> DeckState:
        """The state at this moment. Reading it never waits."""
        return self._mirror.read()

    def states(self, timeout: float | None = None) -> AsyncIterator[DeckState]:
        """The current state, and then each change. A slow loop gets only the latest.

        A lost daemon is a state whose `status` is `offline`, and not an exception. After `close`
        there is one last such state. If nothing changes for `timeout` seconds, that step raises
        `Timeout`, and the iterator can still be used.
        """
        return States(self._mirror, timeout)

    def events(self, timeout: float | None = None) -> AsyncIterator[DeckEvent]:
        """Timeline rows and review news from now on, in order. `timeout` is as in `states`.

        The newest 256 are held, and a `DroppedEvent` stands for any that were lost before them.
        """
        return Events(self._mirror, timeout)

    async def wait_until_live(self, timeout: float | None = None) -> DeckState:
        """Waits for a live link, and gives the state.

        It raises `Unauthorized` as soon as the token is refused, and `Unreachable` at the timeout.
        """
        await self._call("waitUntilLive", timeout_ms=milliseconds(timeout))
        return self.state

    async def wait_for_idle(self, session_id: str, timeout: float | None = None) -> Session:
        """Waits until a session is idle with no prompt queued, and gives its row."""
        limit = milliseconds(timeout)
        row = await self._call("waitForIdle", session_id=session_id, timeout_ms=limit)
        return decode(Session, row)

    async def refresh_usage(self) -> None:
        """Asks for fresh usage figures, which then arrive in the state."""
        await self._call("refreshUsage")

    def suspend(self) -> None:
        """Drops the socket and all tickets, and stops retrying until `resume`."""
        call_now(self._client.call, "suspend")

    def resume(self) -> None:
        """Connects again at once, suspended or not."""
        call_now(self._client.call, "resume")

    def network_changed(self) -> None:
        """Connects again at once, unless suspended."""
        call_now(self._client.call, "networkChanged")

    def set_token(self, token: str) -> None:
        """Replaces the token, and connects again. An empty one clears it."""
        call_now(self._client.call, "setToken", token=token)

    def set_url(self, url: str) -> None:
        """Replaces the daemon's address. No token moves to a new address."""
        self.set_urls([url])

    def set_urls(self, urls: Iterable[str]) -> None:
        """Replaces the daemon's addresses, or goes back to the local daemon if there are none."""
        call_now(self._client.call, "setUrls", urls=url_list(urls))

    async def close(self) -> None:
        """Ends the client and its iterators. Closing again, or in a forked child, does nothing."""
        try:
            await self._call("close")
        except Refused as error:
            if error.code != ErrorCode.CLOSED:
                raise

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        try:
            return f"<{type(self).__name__} {self.state.link}>"
        except Refused:
            return f"<{type(self).__name__} of another process>"

    async def _call(self, name: str, /, **args: object) -> Any:
        return await call(self._client.call, name, **args)


class Viewer(LiveClient):
    """What `Sign` and `Dashboard` share."""

    def timeline(self) -> tuple[TimelineEntry, ...]:
        """The newest 500 timeline rows, oldest first."""
        return decode(tuple[TimelineEntry, ...], call_now(self._client.call, "timeline"))

    def session_timeline(self, session_id: str) -> tuple[TimelineEntry, ...]:
        """The rows of one session among those. The id may be the roster's or the timeline's."""
        rows = call_now(self._client.call, "timeline", session_id=session_id)
        return decode(tuple[TimelineEntry, ...], rows)

    async def query_timeline(self, session_id: str) -> tuple[TimelineEntry, ...]:
        """Fetches a session's history from the daemon. Needs `timeline.read`."""
        rows = await self._call("queryTimeline", session_id=session_id)
        return decode(tuple[TimelineEntry, ...], rows)


class Sign(Viewer):
    """A `display-only/v1` client: the roster, usage and the host's dimming. It controls nothing.

    It has a timeline only if `capabilities` asks for one.
    """

    _kind = "Sign"


class Dashboard(Viewer):
    """A `dashboard-live/v1` client: all that a `Sign` has, and the timeline with its tool rows."""

    _kind = "Dashboard"


class Controller(LiveClient):
    """A `companion-control/v1` client: the roster and usage, and control of sessions.

    `Refused` means that nothing was sent. No command waits for a later connection, and none is
    sent twice. Interrupting a call does not recall its command.
    """

    _kind = "Controller"

    async def allow(self, ticket: Ticket | None) -> Outcome:
        """Allows the gate that `ticket` was shown with. It is refused if that has changed."""
        return Outcome(await self._call("allow", ticket=ticket))

    async def deny(self, ticket: Ticket | None) -> Outcome:
        """Denies the gate that `ticket` was shown with. It is refused if that has changed."""
        return Outcome(await self._call("deny", ticket=ticket))

    async def select(self, ticket: Ticket | None, index: int) -> Outcome:
        """Chooses an option by its `index`, which need not be its position in the list."""
        return Outcome(await self._call("select", ticket=ticket, index=index))

    async def prompt(self, session_id: str, text: str) -> None:
        """Sends up to 4,096 characters to a session."""
        await self._call("prompt", session_id=session_id, text=text)

    async def prompt_and_wait(
        self, session_id: str, text: str, timeout: float | None = None
    ) -> Session:
        """Sends text, waits until the session has been busy and is idle again, and gives its row.

        A daemon may never show a very short turn, so `Timeout` does not prove the text lost.
        """
        limit = milliseconds(timeout)
        row = await self._call("promptAndWait", session_id=session_id, text=text, timeout_ms=limit)
        return decode(Session, row)

    async def interrupt(self, session_id: str) -> None:
        """Stops a session's turn."""
        await self._call("interrupt", session_id=session_id)

    async def escape(self, session_id: str) -> None:
        """Presses Escape in a session."""
        await self._call("escape", session_id=session_id)

    async def focus(self, session_id: str) -> None:
        """Moves the focus that all of the daemon's clients share."""
        await self._call("focus", session_id=session_id)

    async def clear_focus(self) -> None:
        """Clears that focus."""
        await self._call("clearFocus")

    async def review(self, session_id: str) -> None:
        """Starts an independent review, whose news comes through `events` and the session's row."""
        await self._call("review", session_id=session_id)
