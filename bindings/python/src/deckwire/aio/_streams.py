"""The subscriptions. Each ends when its client closes, or when nothing refers to it."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator
from typing import Generic, TypeVar

from .._bell import Bell
from .._calls import Start, seconds
from .._errors import Error
from .._mirror import Mirror
from .._record import decode
from .._records import DeckEvent, DeckState, ErrorCode
from ._sleep import give_way
from ._wait import wait_for

T = TypeVar("T")


class _Stream(AsyncIterator[T], Generic[T]):
    """Unlike a generator, it goes on after a timeout, an interrupt or a cancellation."""

    def __init__(self, timeout: float | None) -> None:
        self._within = seconds(timeout)
        self._bell = Bell()
        self._in_use = False

    def _fetch(self) -> T | None:
        raise NotImplementedError

    async def __anext__(self) -> T:
        await give_way()
        if self._in_use:
            raise RuntimeError("This iterator is already being read. Give each reader its own.")
        try:
            self._in_use = True
            return await wait_for(self._bell, self._fetch, self._within)
        finally:
            self._in_use = False


class States(_Stream[DeckState]):
    """The current state, and then the latest one whenever it has changed."""

    def __init__(self, mirror: Mirror, timeout: float | None) -> None:
        super().__init__(timeout)
        self._mirror = mirror
        self._watch = mirror.client.watch(self._bell.native)
        self._last: DeckState | None = None

    def _fetch(self) -> DeckState | None:
        is_over = self._watch.is_over()
        state = self._mirror.read()
        if self._mirror.differ(self._last, state):
            self._last = state
            return state
        if is_over:
            raise StopAsyncIteration
        return None


class Events(_Stream[DeckEvent]):
    """Each event since the subscription, in order."""

    def __init__(self, mirror: Mirror, timeout: float | None) -> None:
        super().__init__(timeout)
        # The mirror holds the client, which would close if it were dropped.
        self._mirror = mirror
        self._queue = mirror.client.events(self._bell.native)

    def _fetch(self) -> DeckEvent | None:
        is_over = self._queue.is_over()
        if (text := self._queue.take()) is not None:
            return decode(DeckEvent, json.loads(text))
        if is_over:
            raise StopAsyncIteration
        return None


class Hints(_Stream[bool]):
    """`True` for each hint from a reader's Inbox. Those that come meanwhile count as one."""

    def __init__(self, start: Start, timeout: float | None) -> None:
        super().__init__(timeout)
        self._running = start("inbox", "{}", self._bell.native)

    def _fetch(self) -> bool | None:
        try:
            self._running.result()
        except Error as error:
            # Only closing or suspending the reader cancels it.
            if error.code == ErrorCode.CANCELLED:
                raise StopAsyncIteration from None
            raise
        return True if self._running.take_progress() else None
