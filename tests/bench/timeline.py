"""What an event and then `timeline()` cost, beside a client that keeps a plain list.

Each client holds the newest 500 rows. After each event its caller takes the list and reads its last
row. At a row that ends a run, it prints how many events it has had since the last one.
"""

import contextlib
import itertools
import statistics
import sys

from replay import encode, serving
from rig import HERE, table

NODE, WASM, PYTHON = "Deckwire, Node", "Deckwire, WebAssembly in Node", "Deckwire, Python"
WS, WEBSOCKETS = "Node `ws` and a list", "websockets and a list"
CLIENTS = {
    NODE: ["node", HERE / "peers/timeline.mjs", "deckwire"],
    WASM: ["node", "--no-addons", HERE / "peers/timeline.mjs", "deckwire"],
    PYTHON: [sys.executable, HERE / "peers/timeline.py", "deckwire"],
    WS: ["node", HERE / "peers/timeline.mjs", "ws"],
    WEBSOCKETS: [sys.executable, HERE / "peers/timeline.py", "websockets"],
}
# V8 compiles in bursts for the first thousands of events, so a steady median takes many turns.
ROWS, EVENTS, TURNS, PAUSE = 500, 100, 31, 0.003
_serials = itertools.count()


def _row(ends_run=False):
    serial = next(_serials)
    return {
        "ts": 1_798_191_341_206 + 1000 * serial,
        "type": "chat_end" if ends_run else "chat_response",
        "raw": f"Part {serial} builds now, and its tests pass. Shall I go on with the next one?",
        "detail": f"I changed part {serial} so that it reads its settings once. " * 5,
        "sessionId": f"session-{serial % 10}",
        "projectName": "shop",
        "agentType": "claude-code",
        "localHm": "12:00",
    }


def _run(count):
    rows = [_row(ends_run=left == 0) for left in reversed(range(count))]
    return [encode({"type": "timeline_event", "entry": row}) for row in rows]


def timeline():
    def cost(name, run):
        client, replay = running[name]
        before = client.cpu_us()
        replay.write(run, PAUSE)
        seen, held = map(int, client.line().split())
        assert held == ROWS, f"{name} has {held} rows"
        # An event that was dropped has saved work, which must not count in the client's favour.
        return (client.cpu_us() - before) / seen

    with contextlib.ExitStack() as stack:
        running = {name: stack.enter_context(serving(it)) for name, it in CLIENTS.items()}
        warming = _run(4 * ROWS)
        for name in CLIENTS:
            cost(name, warming)
        turns = [_run(EVENTS) for _ in range(TURNS)]
        taken = [{name: cost(name, run) for name in CLIENTS} for run in turns]
    costs = {name: statistics.median(turn[name] for turn in taken) for name in CLIENTS}
    title = f"The whole process's CPU for an event and then the timeline of {ROWS} rows"
    table(title, ["Client", "µs"], costs.items())
    for name, peer in [(PYTHON, WEBSOCKETS), (NODE, WS), (WASM, WS)]:
        measure = f"{name}, an event and then `timeline()`, against {peer}"
        yield measure, costs[name], costs[peer], "µs", 2
