import contextlib
import socket

import pytest

from deckwire.testing import TestDaemon


class Daemon(TestDaemon):
    """The kit's daemon, with short forms for a roster of one session."""

    def call(self, route, **body):
        method, path = route.split()
        return self.operate(method, path if path[0] == "/" else f"/operator/{path}", body or None)

    def add_shop(self, session_id="s1", project="shop", **fields):
        self.add_session(session_id, project_name=project, **fields)

    def gate(self, question="Allow Bash: make", session_id="s1", **fields):
        """Raises a prompt, and gives a function that waits for its answer."""
        return self.ask(session_id, question, **fields).answer


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """With DECKWIRE_HOME set and a scratch HOME, no test can find a daemon that is not its own."""
    for name in ("DECKWIRE_URL", "DECKWIRE_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("DECKWIRE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def serve(monkeypatch):
    with contextlib.ExitStack() as started:

        def start(*flags):
            daemon = started.enter_context(Daemon(flags))
            monkeypatch.setenv("DECKWIRE_HOME", str(daemon.data_dir))
            return daemon

        yield start


@pytest.fixture
def daemon(serve):
    """A daemon with one idle session, `s1`."""
    daemon = serve()
    daemon.add_shop()
    return daemon


@pytest.fixture
def dead_url():
    """An address of ours at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"ws://127.0.0.1:{held.getsockname()[1]}"
