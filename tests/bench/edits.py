"""How long a large edit takes from Claude's hook to a surface."""

import contextlib
import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

from rig import BIN, Process, medians, table

SIZE = 10_000_000


def _edits():
    """Each holds 10 MB, as its old and its new text together."""
    dice = random.Random(1)
    lines = [f"total_{at:06} = price({dice.random():.17f})\n" for at in range(SIZE // 84)]
    page, shuffled = "".join(lines), "".join(dice.sample(lines, len(lines)))
    coins = ["".join(dice.choices(["a" * 10 + "\n", "b" * 10 + "\n"], k=SIZE // 22)) for _ in "12"]
    secrets = "".join(f"mysql -pA{at:07} TOKEN=b{at:07} " for at in range(SIZE // 66))
    return {
        "One line changes, at the end": (page, page + "done\n"),
        "The first and the last line change": (page, f"start\n{page}done\n"),
        "Every line changes": (page, page.replace("price", "costs")),
        "The lines are shuffled": (page, shuffled),
        "Two kinds of line, at random": coins,
        "One line, full of secrets": (secrets, secrets + "x"),
        "Lines of 4,000 characters, full of secrets": [
            "\n".join(text[at : at + 4000] for at in range(0, len(text), 4000))
            for text in (secrets, secrets.lower())
        ],
        "Five million lines": ("a\n" * (SIZE // 4), "b\n" * (SIZE // 4)),
    }


def _shown_ms(old, new):
    with tempfile.TemporaryDirectory() as home, contextlib.ExitStack() as running:
        deckwire, hook = [BIN / "deckwire", "--data-dir", home], Path(home, "hook.json")
        running.enter_context(Process(*deckwire, "serve", "--port", "0", "--hooks")).line()
        change = {"file_path": "/shop/a.py", "old_string": old, "new_string": new}
        hook.write_text(json.dumps({"session_id": "s", "tool_name": "Edit", "tool_input": change}))
        with Process(*deckwire, "watch", "--json") as surface, hook.open() as body:
            while json.loads(surface.line()).get("link") != "live":
                pass
            started = time.perf_counter()
            forward = [*deckwire, "hooks", "forward", "PermissionRequest"]
            with subprocess.Popen(forward, stdin=body) as forwarder:
                while "Edit /shop/a.py" not in surface.line():
                    pass
                took = time.perf_counter() - started
                forwarder.kill()
    return took * 1000


def edits():
    texts = _edits()
    found = medians(lambda name: {"ms": _shown_ms(*texts[name])}, list(texts))
    times = {name: figures["ms"] for name, figures in found.items()}
    table("An edit of 10 MB, from its hook to a surface", ["Edit", "ms"], times.items())
    yield "The slowest edit of 10 MB, against a second", max(times.values()), 1000, "ms", 1.0
