"""The package and the interpreter's life: exits, signals and forks."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from kit import PATIENCE, python, run

WAYS_TO_EXIT = [
    """
    for state in deckwire.Sign(url).states():
        if state.link == "live":
            sys.exit()
    """,
    """
    deck = deckwire.Dashboard(url)
    for follow in (lambda: list(deck.states()), lambda: list(deck.events())):
        threading.Thread(target=follow, daemon=True).start()
    deck.wait_until_live()
    """,
    """
    import asyncio
    async def main():
        global deck, left_running
        deck = deckwire.aio.Controller(url)
        await deck.wait_until_live()
        left_running = asyncio.ensure_future(anext(deck.events()))
        await deck.refresh_usage()
    asyncio.run(main())
    """,
    """
    decks = [deckwire.Controller(url) for _ in range(4)]
    """,
    """
    deck = deckwire.Sign(url)
    def spin():
        while True:
            deck.timeline(), deck.state
    threading.Thread(target=spin, daemon=True).start()
    deck.wait_until_live()
    """,
]
PRELUDE = """
    import atexit, os, sys, threading
    import deckwire
    url = sys.argv[1]
"""


def test_a_hundred_exits_without_close_are_all_clean(serve):
    daemon = serve("--scenario", "demo", "--speed", "20")
    commands = [python(PRELUDE + way, daemon.url) for way in WAYS_TO_EXIT] * 20
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, commands)) == [""] * 100


def test_a_client_still_works_in_an_exit_handler(daemon):
    code = """
    import atexit, sys
    atexit.register(lambda: print(deck.wait_until_live().link, deck.close()))
    import deckwire
    deck = deckwire.Sign(sys.argv[1])
    """
    assert run(python(code, daemon.url)) == "live None\n"


@pytest.mark.parametrize(
    "wait",
    [
        "list(deckwire.Sign(url).states())",
        "deckwire.Sign(url).wait_until_live()",
        "import asyncio; asyncio.run(deckwire.aio.Sign(url).wait_until_live())",
    ],
)
def test_ctrl_c_ends_a_wait_with_no_daemon(dead_url, wait):
    # The other thread can print only while the wait has released the GIL.
    code = f"""
    import signal
    signal.signal(signal.SIGINT, signal.default_int_handler)
    def tell():
        while sys._current_frames()[threading.main_thread().ident].f_code.co_name not in (
            "_read_any", "select"
        ):
            pass
        print("waiting", flush=True)
    threading.Thread(target=tell, daemon=True).start()
    try:
        {wait}
    except KeyboardInterrupt:
        print("interrupted")
    """
    command = python(PRELUDE + code, dead_url)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout.readline() == "waiting\n"
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=PATIENCE)[0] == "interrupted\n"
    assert child.returncode == 0


@pytest.mark.parametrize(("wakeup_is_taken", "longest_ms"), [(False, 3_600_000), (True, 100)])
def test_a_signal_that_cannot_interrupt_a_wait_still_ends_it(dead_url, wakeup_is_taken, longest_ms):
    code = f"""
    import _thread, select, signal, socket
    signal.signal(signal.SIGINT, signal.default_int_handler)
    theirs, other = socket.socketpair()
    theirs.setblocking(False)
    before = theirs.fileno() if {wakeup_is_taken} else -1
    signal.set_wakeup_fd(before)
    real = select.poll
    class Spied:
        def __init__(self):
            select.poll, self.real = real, real()
            self.register = self.real.register
        def poll(self, ms):
            print(round(ms))
            threading.Timer(0, _thread.interrupt_main).start()
            return self.real.poll(ms)
    select.poll = Spied
    try:
        deckwire.Sign(url).wait_until_live()
    except KeyboardInterrupt:
        print(signal.set_wakeup_fd(-1) == before)
    theirs.close(), other.close()
    """
    assert run(python(PRELUDE + code, dead_url)).split() == [str(longest_ms), "True"]


def test_a_signal_handler_can_close_the_client_that_is_waited_on(daemon):
    code = """
    import signal
    deck = deckwire.Sign(url)
    signal.signal(signal.SIGALRM, lambda *_: deck.close())
    deck.wait_until_live()
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    print(list(deck.states())[-1].status)
    """
    assert run(python(PRELUDE + code, daemon.url)) == "offline\n"


@pytest.mark.parametrize("spare", [0, 2])
def test_a_client_waits_and_closes_with_no_file_descriptor_left(daemon, spare):
    code = f"""
    import asyncio, contextlib, resource, time
    async def main():
        deck, twin = deckwire.Controller(url), deckwire.aio.Controller(url)
        while (deck.state.link, twin.state.link) != ("live", "live"):
            time.sleep(0.01)
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        held = []
        with contextlib.suppress(OSError):
            while True:
                held.append(os.open(os.devnull, os.O_RDONLY))
        for descriptor in held[:{spare}]:
            os.close(descriptor)
        with contextlib.suppress(deckwire.Timeout):
            next(deck.events(timeout=0.2))
        deck.close()
        await twin.close()
        print(deck.state.link == twin.state.link != "live")
    asyncio.run(main())
    """
    assert run(python(PRELUDE + code, daemon.url)) == "True\n"


def test_use_after_fork_is_refused_and_the_parent_stays_connected(daemon):
    answer = daemon.gate()
    code = """
    import gc, warnings
    warnings.filterwarnings("ignore", "This process .* is multi-threaded")
    deck = deckwire.Controller(url)
    states = deck.states()
    shown = next(state for state in states if state.prompts).prompts[0]
    if os.fork() == 0:
        for use in (lambda: deck.state, lambda: next(states), lambda: deck.allow(shown.ticket)):
            try:
                use()
            except deckwire.Refused as error:
                print(error.code, "fork" in str(error))
        deck.close()
        del deck, states
        gc.collect()
        with deckwire.Sign(url) as own:
            print(own.wait_until_live().link)
        sys.exit()
    print("child", os.wait()[1])
    # A ticket dies with its connection, so this works only on the first one.
    deck.deny(shown.ticket)
    """
    lines = run(python(PRELUDE + code, daemon.url)).splitlines()
    assert lines == ["closed True"] * 3 + ["live", "child 0"]
    assert answer() == "deny"
