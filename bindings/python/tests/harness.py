"""A real daemon to test against, and child processes. The signs' tests use them too."""

import json
import os
import subprocess
import sys
import textwrap
import time
import urllib.request

PATIENCE = 60
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Daemon:
    """`deckwire serve` on a free port of loopback."""

    def __init__(self, folder, *flags):
        self.folder, self.flags, self.port = folder, flags, 0
        self.start()

    def start(self):
        """Starts it, on the port that it had if it ran before."""
        where = ["--port", str(self.port), "--data-dir", str(self.folder)]
        command = [os.environ["DECKWIRE_BIN"], "serve", *where, *self.flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().split()[-1]
        self.port = int(self.url.rpartition(":")[2])
        self.token = (self.folder / "auth-token").read_text().strip()

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def operate(self, route, **body):
        method, path = route.split()
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.port}{path if path[0] == '/' else '/operator/' + path}",
            data=json.dumps(body).encode() if body else None,
            headers={"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"},
            method=method,
        )
        with _DIRECT.open(request, timeout=PATIENCE) as reply:
            return json.load(reply)

    def add_session(self, session_id="s1", project="shop", **fields):
        self.operate("POST sessions", id=session_id, projectName=project, **fields)

    def ask(self, question="Allow Bash: make", session_id="s1", **fields):
        """Raises a prompt, and gives a function that waits for its answer."""
        asked = self.operate(f"POST sessions/{session_id}/prompts", question=question, **fields)
        return lambda: self.operate(f"GET prompts/{asked['id']}?waitSec=30").get("answer")


def eventually(condition):
    """Waits until the condition gives something true, and gives that."""
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return found


def state_where(deck, condition):
    return next(state for state in deck.states(timeout=PATIENCE) if condition(state))


def python(code, *arguments):
    """The command that runs this code, with every warning as an error."""
    return [sys.executable, "-W", "error", "-c", textwrap.dedent(code), *map(str, arguments)]


def run(command, **options):
    """Runs a command that must succeed with nothing on stderr, and gives its output."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout
