"""What the Python tests share: a scratch home, programs, mock servers and waiting.

It does not import `deckwire`, so suites that test only the command need no build of the package.
"""

import contextlib
import http.server
import json
import os
import resource
import subprocess
import sys
import textwrap
import threading
import time
import urllib.request
from pathlib import Path

PATIENCE = 120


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


class Home:
    """The `deckwire` command in a scratch folder. Closing it ends all that was started there.

    Args:
        path: The folder, which is also the data folder unless `is_named` is false.
        prefix: Words before each command, such as those that enter a namespace.
        is_named: Whether `DECKWIRE_HOME` is set, which stops clients from trying the default ports.
    """

    def __init__(self, path, prefix=(), is_named=True):
        self.path, self.prefix, self.children = Path(path), prefix, []
        self.data = self.path if is_named else self.path / ".deckwire"
        self.programs = Path(os.environ["DECKWIRE_BIN_DIR"])
        self.environment = {"HOME": str(path), "PATH": os.defpath}
        self.environment |= {"DECKWIRE_HOME": str(path)} if is_named else {}
        self.limits = {}

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for child in self.children:
            child.kill()
            child.wait()
        if (self.data / "daemon.json").exists():
            self.run("down")

    def _limit(self):
        for kind, most in self.limits.items():
            resource.setrlimit(kind, (most, most))

    def start(self, *arguments, program="deckwire"):
        child = subprocess.Popen(
            [*self.prefix, self.programs / program, *map(str, arguments)],
            cwd=self.path,
            env=self.environment,
            preexec_fn=self._limit,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.children.append(child)
        return child

    def _finish(self, arguments, given="", **options):
        child = self.start(*arguments, **options)
        output, errors = child.communicate(given, timeout=PATIENCE)
        assert child.returncode >= 0, f"{arguments} crashed: {output}{errors}"
        assert "panicked" not in output + errors
        return child.returncode, output, errors

    def run(self, *arguments, **options):
        """The exit status, and both outputs as one."""
        status, output, errors = self._finish(arguments, **options)
        return status, output + errors

    def ok(self, *arguments, **options):
        """The output of a command that must succeed, without its last line ends."""
        status, output, errors = self._finish(arguments, **options)
        assert status == 0, (arguments, output[:500], errors[:500])
        return output.rstrip("\n")

    def ends(self, wanted, *arguments, **options):
        """Both outputs of a command that must end with this status."""
        status, said = self.run(*arguments, **options)
        assert status == wanted, (arguments, said[:500])
        return said

    def json(self, *arguments):
        return json.loads(self.ok("--json", *arguments))

    def serve(self, *flags):
        daemon = self.start("serve", "--port", "0", *flags)
        line = daemon.stdout.readline()
        assert line.startswith("listening on"), daemon.communicate()
        self.url = line.split()[-1]
        self.port = int(self.url.rsplit(":", 1)[1])
        return daemon

    def token(self):
        return (self.data / "auth-token").read_text().strip()

    def pairing_url(self):
        return f"{self.url}?token={self.token()}"

    def head(self, request):
        """The start of the owner's request."""
        return f"{request} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self.token()}\r\n"

    def call(self, method, route, body=None):
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.port}{route}",
            method=method,
            data=body and json.dumps(body).encode(),
            headers={"Authorization": f"Bearer {self.token()}"},
        )
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(request, timeout=PATIENCE) as reply:
            return reply.read().decode(errors="replace")


@contextlib.contextmanager
def serving(server):
    """Runs a server of `http.server` or `websockets` on a thread, and gives its address."""
    with server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"127.0.0.1:{server.socket.getsockname()[1]}"
        finally:
            server.shutdown()


def http_mock(parts_for, port=0):
    """Serves each request the bytes that `parts_for(request)` lists, or a 404 if it gives None."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if (parts := parts_for(self)) is None:
                self.send_error(404)
                return
            self.send_response(200)
            self.end_headers()
            with contextlib.suppress(OSError):
                for part in parts:
                    self.wfile.write(part)

        do_POST = do_GET  # noqa: N815

        def log_message(self, *_):
            pass

    return serving(http.server.ThreadingHTTPServer(("127.0.0.1", port), Handler))


def socket_mock(frames):
    """Sends each WebSocket client these frames, and then reads until it leaves."""
    from websockets.exceptions import ConnectionClosed
    from websockets.sync.server import serve

    def talk(socket):
        with contextlib.suppress(ConnectionClosed):
            for frame in frames:
                socket.send(frame if isinstance(frame, str) else json.dumps(frame))
            list(socket)

    return serving(serve(talk, "127.0.0.1", 0))
