"""What a roster costs in Kotlin and in Swift, by the method of clients.py, in fewer turns.

Each peer decodes the rosters into a class with the 20 fields that they have. Gson gets them from
the JDK's WebSocket. `JSONDecoder` gets them from a bare socket, which costs it next to nothing.
The callers run on their language's default pool, not on a main thread. The JVM has its default
settings, and the time of its compiler and its collector counts.
"""

import os

from clients import roster_costs
from rig import HERE, table

# The turns for each size. The target's workload comes last, when both JVMs are warmest.
# Their compilers still double the cost of every third turn, so a steady median takes many.
SIZES, WORKLOADS = {10: 3, 100: 21, 1000: 3}, ("churning", "ticking")


def _compare(language, command, peer, peer_argument, most):
    ours = f"Deckwire, {language}"
    commands = {ours: [*command, "deckwire"], peer: [*command, peer_argument]}
    costs = {size: roster_costs(size, commands, WORKLOADS, SIZES[size]) for size in SIZES}
    columns = [(size, workload) for workload in WORKLOADS for size in SIZES]
    table(
        f"{language}: the whole process's CPU in µs for a roster",
        ["Client", *(f"{workload.capitalize()}, {size:,} rows" for size, workload in columns)],
        [[name, *(costs[size][name][load] for size, load in columns)] for name in commands],
    )
    usual = [costs[100][name]["ticking"] for name in commands]
    yield f"{ours}, ticking, against {peer}", *usual, "µs", most


def kotlin():
    command = ["java", "-classpath", os.environ["BENCH_CLASSPATH"], "ClientKt"]
    return _compare("Kotlin", command, "the JDK's WebSocket + Gson", "gson", 0.8)


def swift():
    in_swift = HERE.parents[1] / "bindings/uniffi/tests/in-swift-root.sh"
    command = [in_swift, f"{os.environ['BENCH_MOBILE']}/swift/release/client"]
    return _compare("Swift", command, "`JSONDecoder`", "decoder", 0.5)
