"""What tokens, proofs and TLS cost."""

import contextlib
import json
import ssl
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from rig import BIN, REGISTRATION, daemon, medians
from websockets.sync.client import connect

HOOKS = 200
CLIENTS = 200


def _hook_ms(home):
    """From the start of the command that Claude runs to its end."""
    hook = json.dumps({"session_id": "c1", "tool_name": "Bash", "tool_input": {"command": "make"}})
    command = [BIN / "deckwire", "hooks", "forward", "PreToolUse", "--data-dir", home]
    started = time.perf_counter()
    subprocess.run(command, input=hook.encode(), check=True)
    return (time.perf_counter() - started) * 1000


def _connection_kib(it, home):
    """By TLS, after each client has taken a roster of 100 rows."""
    pinned = ssl.create_default_context(cafile=Path(home) / "tls.pem")
    tls = {"ssl": pinned, "server_hostname": "deckwire", "proxy": None}
    before = it.process.rss_kib()
    with contextlib.ExitStack() as sockets:
        for _ in range(CLIENTS):
            socket = sockets.enter_context(connect(it.url.replace("ws", "wss", 1), **tls))
            socket.send(REGISTRATION)
            while "sessions_list" not in socket.recv():
                pass
        return (it.process.rss_kib() - before) / CLIENTS


def _measure(_):
    with tempfile.TemporaryDirectory() as home, daemon("ours", home) as it:
        hook = statistics.median(_hook_ms(home) for _ in range(HOOKS))
        it.call("DELETE", "/sessions/observed:claude:c1")  # It fails unless the hooks arrived.
        it.add_sessions(100)
        return {"hook": hook, "connection": _connection_kib(it, home)}


def trust():
    found = medians(_measure, ["ours"])["ours"]
    yield "A local hook, with the daemon's proof, against 5 ms", found["hook"], 5, "ms", 1.0
    yield "Daemon's memory for a client by TLS, against 64 KiB", found["connection"], 64, "KiB", 1.0
