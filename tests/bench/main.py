"""Runs the benchmarks that are named, or all, and prints Markdown. A miss fails nothing."""

import resource
import sys

from answers import answers
from clients import clients, idle
from daemons import daemons, outbox
from deck import deck
from decrypt import decrypt
from download import download
from edits import edits
from history import history
from korean import korean
from mobile import kotlin, swift
from partial import partial
from polling import polling
from push import push
from rig import BIN, table
from scaling import scaling
from several import several
from start import start
from timeline import timeline
from trust import trust


def sizes():
    files = {
        "`deckwire`, the command with the daemon": "deckwire",
        "The Node addon": "libdeckwire_node.so",
        "The Python module": "libdeckwire_python.so",
        "The library under Swift and Kotlin": "libdeckwire_uniffi.so",
        "A Rust program with the `reader` feature": "deckwire-bench",
    }
    mib = {name: (BIN / file).stat().st_size / 2**20 for name, file in files.items()}
    table("Stripped sizes", ["File", "MiB"], mib.items())
    return []


PARTS = {
    "clients": clients,
    "kotlin": kotlin,
    "swift": swift,
    "timeline": timeline,
    "answers": answers,
    "several": several,
    "start": start,
    "korean": korean,
    "download": download,
    "idle": idle,
    "partial": partial,
    "polling": polling,
    "daemon": daemons,
    "outbox": outbox,
    "deck": deck,
    "edits": edits,
    "history": history,
    "push": push,
    "decrypt": decrypt,
    "scaling": scaling,
    "sizes": sizes,
    "trust": trust,
}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"There is no benchmark {unknown.pop()!r}. Choose among: {', '.join(PARTS)}.")
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
targets = [target for name in sys.argv[1:] or PARTS for target in PARTS[name]()]
table(
    "Targets",
    ["Measure", "Deckwire", "Against", "Unit", "Ratio", "At most", "Result"],
    [
        [
            measure,
            ours,
            peer,
            unit,
            f"{ours / peer:.2f}",
            f"{most:g}",
            "met" if ours <= most * peer else "**missed**",
        ]
        for measure, ours, peer, unit, most in targets
    ],
)
