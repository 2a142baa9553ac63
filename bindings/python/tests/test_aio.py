import asyncio
import contextlib
import os

import pytest
from kit import PATIENCE

import deckwire
import deckwire.aio


def play(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, PATIENCE))


async def follow_with_cancels(iterator, seen, is_done):
    """Reads in tasks that are cancelled at each point of a wait in turn. Gives how many were."""

    async def follow():
        async for item in iterator:
            seen.append(item)

    cancels = 0
    while not is_done():
        task = asyncio.create_task(follow())
        for _ in range(cancels % 7):
            await asyncio.sleep(0)
        task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await task
        cancels += 1
    return cancels


def test_cancelling_an_async_for_loses_no_event(daemon):
    sent = [f"n{count}" for count in range(200)]

    def send():
        for raw in sent:
            daemon.call("POST timeline", type="chat_response", raw=raw, sessionId="s1")

    async def main():
        async with deckwire.aio.Dashboard(daemon.url) as deck:
            await deck.wait_until_live()
            await deck.query_timeline("s1")
            events, seen = deck.events(), []
            sending = asyncio.create_task(asyncio.to_thread(send))
            assert await follow_with_cancels(events, seen, lambda: len(seen) >= len(sent)) > 7
            await sending
            assert [event.entry.raw for event in seen] == sent

    play(main())


def test_cancelling_an_async_for_loses_no_state(daemon):
    async def main():
        async with deckwire.aio.Sign(daemon.url) as deck:
            await deck.wait_until_live()
            states, seen = deck.states(), []
            for name in map(str, range(20)):
                daemon.call("PATCH sessions/s1", projectName=name)

                def is_shown(name=name):
                    return seen and seen[-1].sessions[0].project_name == name

                await follow_with_cancels(states, seen, is_shown)
            assert len({state.sessions[0].project_name for state in seen} - {"shop"}) == 20

    play(main())


def test_a_wait_leaves_the_loop_free_and_ends_at_its_timeout(dead_url):
    async def main():
        async with deckwire.aio.Sign(dead_url) as deck:
            forever = asyncio.create_task(deck.wait_until_live())
            with pytest.raises(deckwire.Timeout):
                await anext(deck.events(timeout=0.01))
            assert not forever.done()
        with pytest.raises(deckwire.Refused, match="closed"):
            await forever

    play(main())


def test_a_second_reader_of_one_iterator_is_refused_and_the_first_goes_on(dead_url):
    async def main():
        async with deckwire.aio.Sign(dead_url) as deck:
            events = deck.events()
            first = asyncio.ensure_future(anext(events, "ended"))
            await asyncio.sleep(0)
            with pytest.raises(RuntimeError, match="already"):
                await anext(events)
        assert await first == "ended"

    play(main())


def test_a_client_outlives_an_event_loop(daemon):
    deck = deckwire.aio.Controller(daemon.url)
    play(deck.wait_until_live())
    answer = daemon.gate("Which?", options=["a", "b"])

    async def choose():
        async for state in deck.states():
            if state.prompts:
                return await deck.select(state.prompts[0].ticket, 1)

    assert play(choose()).is_known
    assert answer() == "b"
    play(deck.close())


@pytest.mark.skipif(not os.access("/proc/self/fd", os.R_OK), reason="counts /proc/self/fd")
def test_cancelled_calls_leave_nothing_behind(daemon):
    daemon.call("PATCH sessions/s1", state="processing")

    async def main():
        async with deckwire.aio.Controller(daemon.url) as deck:
            await deck.wait_until_live()
            before = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
            # More than the client allows in progress at once.
            for _ in range(1100):
                task = asyncio.create_task(deck.wait_for_idle("s1"))
                await asyncio.sleep(0)
                task.cancel()
                with pytest.raises(asyncio.CancelledError):
                    await task
                await asyncio.sleep(0.0001)
            while len(os.listdir("/proc/self/fd")) > before:  # noqa: ASYNC110, PTH208
                await asyncio.sleep(0.01)
            await deck.refresh_usage()

    play(main())
