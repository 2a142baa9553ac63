"""What clients cost.

A client reads and keeps each roster. Whenever the first row has a new gate, it prints how many
rosters its caller has been given since the last one.
"""

import contextlib
import statistics
import sys
import time

from replay import frames, serving
from rig import BIN, HERE, Process, daemon, medians, roster, table

RUST, NODE, PYTHON = "Deckwire, Rust", "Deckwire, Node", "Deckwire, Python"
WS, PICOWS, WEBSOCKETS = "Node `ws` + `JSON.parse`", "picows + msgspec", "websockets + json"
CLIENTS = {
    RUST: [BIN / "deckwire-bench", "client"],
    NODE: ["node", HERE / "peers/client.mjs", "deckwire"],
    PYTHON: [sys.executable, HERE / "peers/client.py", "deckwire"],
    WS: ["node", HERE / "peers/client.mjs", "ws"],
    PICOWS: [sys.executable, HERE / "peers/client.py", "picows"],
    WEBSOCKETS: [sys.executable, HERE / "peers/client.py", "websockets"],
}
WATCH = "`deckwire watch --json`"
CHANGES = ("one", "all")
IDLE_SEC = 25


def _roster_meter(size):
    """Measures microseconds a roster: in a burst, and paced so that the caller gets each one."""
    rows = roster(size)
    burst, paced = (min(4000, 60_000 // size), 150 if size <= 100 else 20)
    # Each is made once, and ends in a gate of its own.
    warming = {change: frames(rows, burst, change == "all") for change in CHANGES}
    runs = {
        (change, pace): frames(rows, count, change == "all")
        for change in CHANGES
        for pace, count in [("burst", burst), ("paced", paced)]
    }

    def measure(name):
        figures = {}
        with serving(CLIENTS[name]) as (client, replay):
            for (change, pace), run in runs.items():
                pause = 0 if pace == "burst" else max(0.004, size / 25_000)
                # A burst reaches a binding's caller as few states, which would not warm its JIT.
                replay.write(warming[change][-paced:] if pause else warming[change], pause / 2)
                client.line()
                before = client.cpu_us()
                replay.write(run, pause)
                seen = int(client.line())
                whole, main = (b - a for a, b in zip(before, client.cpu_us(), strict=True))
                figures[change, pace] = whole / len(run)
                figures[change, f"{pace} main"] = main / (seen if pause else len(run))
        return figures

    return measure


def _roster_costs():
    meters = {size: _roster_meter(size) for size in (10, 100, 1000)}
    subjects = [(size, name) for name in CLIENTS for size in meters]
    found = medians(lambda subject: meters[subject[0]](subject[1]), subjects)
    return {size: {name: found[size, name] for name in CLIENTS} for size in meters}


def _gate_latencies():
    """From the request that raises a gate on our daemon to the caller's line, in microseconds."""
    times = {name: [] for name in CLIENTS}
    with daemon("ours") as ours:
        ours.add_sessions(10)
        for name in [*CLIENTS] * 4:
            with Process(*CLIENTS[name], ours.url) as client:
                for turn in range(150):
                    started = time.perf_counter()
                    ours.call("POST", "/sessions/s0/prompts", {"question": "Allow Bash: make"})
                    client.line()
                    if turn >= 25:
                        times[name].append((time.perf_counter() - started) * 1e6)
                    ours.call("DELETE", "/sessions/s0/prompts")
                    time.sleep(0.002)
    return {name: statistics.quantiles(taken, n=100) for name, taken in times.items()}


def clients():
    latency, costs = _gate_latencies(), _roster_costs()
    usual = costs[100]
    paces = {"burst": "Burst", "paced": "Paced", "paced main": "Paced, main thread"}
    table(
        "CPU in µs for a 100-row roster, as one row changed / every row changed",
        ["Client", *paces.values(), "Gate to caller, p50 / p99"],
        [
            [
                name,
                *(f"{it['one', pace]:,.0f} / {it['all', pace]:,.0f}" for pace in paces),
                f"{latency[name][49]:,.0f} / {latency[name][98]:,.0f}",
            ]
            for name, it in usual.items()
        ],
    )
    table(
        "The same at other sizes",
        ["Client", "10 rows, burst", "10 rows, paced, main thread", "1,000 rows, burst"],
        [
            [
                name,
                *(
                    " / ".join(f"{costs[size][name][change, pace]:,.0f}" for change in CHANGES)
                    for size, pace in [(10, "burst"), (10, "paced main"), (1000, "burst")]
                ),
            ]
            for name in CLIENTS
        ],
    )

    for pace in ("burst", "paced"):
        fastest = min(usual[peer]["one", pace] for peer in (WS, PICOWS))
        ours, ws = usual[RUST], usual[WS]["all", pace]
        yield f"Rust client, one row changed, {pace}", ours["one", pace], fastest, "µs", 0.7
        yield f"Rust client, every row changed, {pace}", ours["all", pace], ws, "µs", 1.0
    for measure, name, peer, change, most in [
        ("Node's JavaScript thread, one row changed", NODE, WS, "one", 0.25),
        ("Node's JavaScript thread, every row changed", NODE, WS, "all", 1.3),
        ("Python's interpreter, one row changed", PYTHON, WEBSOCKETS, "one", 0.25),
    ]:
        for pace in ("burst", "paced"):
            key = change, f"{pace} main"
            yield f"{measure}, {pace}", usual[name][key], usual[peer][key], "µs", most
    for name in (RUST, NODE, PYTHON):
        pairs = [
            (costs[10 * size][name][key], costs[size][name][key])
            for size in (10, 100)
            for key in usual[name]
            if key[1] != "burst main"
        ]
        worst = max(pairs, key=lambda pair: pair[0] / pair[1])
        yield f"{name}: the worst of its costs at ten times the rows", *worst, "µs", 12


def idle():
    commands = CLIENTS | {WATCH: [BIN / "deckwire", "watch", "--json", "--url"]}
    with contextlib.ExitStack() as stack:
        running = {}
        for name, command in commands.items():
            running[name], replay = stack.enter_context(serving(command))
            replay.write(frames(roster(10), 1, every_row=False))
            running[name].line()
        time.sleep(2)
        before = {name: client.wakeups() for name, client in running.items()}
        time.sleep(IDLE_SEC)
        memory = {name: client.rss_kib() / 1024 for name, client in running.items()}
        table(
            f"With a 10-row roster, and then {IDLE_SEC} s in which the daemon only answers pings",
            ["Client", "Resident MiB", "Wake-ups"],
            [
                [name, memory[name], str(it.wakeups() - before[name])]
                for name, it in running.items()
            ],
        )
    yield f"Idle memory of {WATCH}", memory[WATCH], memory[WS], "MiB", 0.2
    yield "Idle memory of a Python sign", memory[PYTHON], memory[WEBSOCKETS], "MiB", 1.0
