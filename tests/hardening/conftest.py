"""The `deckwire` command, in a scratch home and under limits that a runaway would hit."""

import json
import os
import resource
import subprocess
import urllib.request
from pathlib import Path

import pytest

BIN = Path(os.environ["DECKWIRE_BIN_DIR"])
MEMORY_CAP = 256 << 20
# Processor time, so a busy machine does not reach it.
CPU_CAP_SEC = 60


class Home:
    def __init__(self, path):
        self.path, self.children = path, []
        self.environment = {"HOME": str(path), "DECKWIRE_HOME": str(path), "PATH": os.defpath}
        self.limits = {resource.RLIMIT_DATA: MEMORY_CAP, resource.RLIMIT_CPU: CPU_CAP_SEC}

    def _limit(self):
        for kind, most in self.limits.items():
            resource.setrlimit(kind, (most, most))

    def start(self, *arguments, program="deckwire"):
        child = subprocess.Popen(
            [BIN / program, *map(str, arguments)],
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

    def run(self, *arguments, given="", program="deckwire"):
        """The exit status, and both outputs as one."""
        child = self.start(*arguments, program=program)
        said = "".join(child.communicate(given, timeout=120))
        assert child.returncode >= 0, f"{arguments} crashed: {said}"
        assert "panicked" not in said
        return child.returncode, said

    def serve(self, *flags):
        daemon = self.start("serve", "--port", "0", *flags)
        line = daemon.stdout.readline()
        assert line.startswith("listening on"), daemon.communicate()
        self.url = line.split()[-1]
        self.port = int(self.url.rsplit(":", 1)[1])
        return daemon

    def token(self):
        return (self.path / "auth-token").read_text().strip()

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
        with opener.open(request, timeout=120) as reply:
            return reply.read().decode(errors="replace")


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    yield home
    for child in home.children:
        child.kill()
        child.wait()
    if (tmp_path / "daemon.json").exists():
        home.run("down")
