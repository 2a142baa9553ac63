"""What a sign costs while it polls an imitation of AgentDeck."""

import contextlib
import json
import tempfile
import time
from pathlib import Path

from rig import BIN, Daemon, Process, table

SECONDS = 60


def polling():
    with contextlib.ExitStack() as stack:
        urls, signs = {}, {}
        for like in ("node", "swift"):
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            serve = [BIN / "deckwire", "serve", "--port", "0", "--data-dir", home, "--like", like]
            daemon = Daemon(stack.enter_context(Process(*serve)), home)
            daemon.add_sessions(10)
            urls[f"`--like {like}`"] = daemon.url
        urls["A device token, by TLS"] = daemon.call("POST", "/device-tokens", {}).decode()
        for name, url in urls.items():
            watch = [BIN / "deckwire", "watch", "--json", "--profile", "display-only/v1"]
            signs[name] = stack.enter_context(Process(*watch, "--url", url))
            while json.loads(signs[name].line())["mode"] != "polled":
                pass
        time.sleep(1)
        before = {name: sign.cpu_us() for name, sign in signs.items()}
        time.sleep(SECONDS)
        shares = {name: (it.cpu_us() - before[name]) / SECONDS / 1e4 for name, it in signs.items()}
    rows = [[name, f"{share:.3f}"] for name, share in shares.items()]
    table(f"A sign that polls 10 rows for {SECONDS} s", ["Daemon", "% of a core"], rows)
    for name, share in shares.items():
        yield f"A polling sign: {name}", share * 1e4, 1000, "µs a second", 1.0
