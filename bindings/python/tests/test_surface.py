"""What a whole surface uses: pairings, several daemons, the prompt on screen, and the test kit."""

import subprocess
import time
from pathlib import Path

import pytest
from kit import PATIENCE, eventually, python, state_where

import deckwire
from deckwire.testing import TestDaemon

ROOT = Path(__file__).parents[3]


def test_a_saved_daemon_and_a_named_one_are_one_surface(home):
    with TestDaemon(["--require-token"]) as laptop, TestDaemon() as server:
        saved = deckwire.add_daemon("laptop", f"{laptop.url}?token={laptop.token}")
        assert deckwire.list_daemons() == (saved,)
        assert laptop.token not in repr(saved)
        for daemon in laptop, server:
            daemon.add_session("shop")
        names = ["laptop", f"server={server.url}"]
        with deckwire.Controller(daemons=names, prompt_events=True) as deck:
            events = deck.events(timeout=PATIENCE)
            asked = server.ask("shop", "Which?", options=["SQLite", "Postgres"])
            assert next(events).prompt.session_id == "server/shop"
            assert deck.screen.highlight(0).prompt.daemon == "server"
            assert deck.screen.highlight(-1).highlight == 1
            with pytest.raises(deckwire.DeckwireError) as refused:
                deck.screen.press("highlighted")
            assert (refused.value.code, refused.value.kind) == ("too_soon", "refused")
            eventually(lambda: deck.screen.show().ready_in_ms == 0)
            deck.screen.press("highlighted")
            assert (asked.answer(), laptop.received()) == ("Postgres", [])
            assert isinstance(next(events), deckwire.PromptEndedEvent)

            server.stop()
            state = state_where(
                deck, lambda it: [d.link for d in it.daemons] == ["live", "offline"]
            )
            assert [deckwire.status_of(row) for row in state.sessions] == ["idle", "offline"]
    deckwire.remove_daemon("laptop")
    with pytest.raises(deckwire.InvalidArgument, match="No daemon is saved"):
        deckwire.Sign(daemon="laptop")


def test_a_surface_that_scrolls_allows_a_diff_only_once_it_was_seen():
    with TestDaemon() as daemon, deckwire.Controller(f"{daemon.url}?token={daemon.token}") as deck:
        deck.screen.scrolls()
        daemon.add_session("shop")
        asked = daemon.ask("shop", "Allow Edit", detail="@@\n+  a")
        eventually(lambda: (shown := deck.screen.show()) and shown.ready_in_ms == 0)
        shown = deck.screen.show()
        assert shown.prompt.detail == deckwire.detail_lines(shown.prompt.question_detail)
        assert shown.prompt.detail[1].kind is deckwire.LineKind.ADDED
        with pytest.raises(deckwire.Refused, match="not been in view"):
            deck.screen.press("once")
        assert not deck.screen.see(shown.showing, start=True, end=True).unseen
        eventually(lambda: deck.screen.show().ready_in_ms == 0)
        deck.screen.touch()
        deck.screen.press("once")
        assert asked.answer() == "allow"


def test_the_variables_name_a_daemon_as_they_do_for_the_command(monkeypatch, tmp_path):
    with TestDaemon(["--require-token"]) as daemon:
        monkeypatch.setenv("DECKWIRE_URL", daemon.url)
        monkeypatch.setenv("DECKWIRE_TOKEN", daemon.token)
        with deckwire.Sign() as deck, deckwire.Reader(tmp_path / "store") as reader:
            assert deck.wait_until_live(PATIENCE).link == "live"
            assert reader.sync().results == ()


def test_the_readmes_surface_answers_on_a_saved_pairing():
    code = (ROOT / "README.md").read_text("utf-8").split("```python\n")[1].split("```")[0]
    code = code.replace("Controller()", 'Controller(daemon="studio")')
    with TestDaemon(["--require-token"]) as daemon:
        daemon.add_session("shop")
        asked = daemon.ask("shop", "Allow Bash: make")
        deckwire.add_daemon("studio", f"{daemon.url}?token={daemon.token}")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(python(code), text=True, **pipes) as surface:
            try:
                assert "Allow Bash: make" in surface.stdout.readline()
                # A person who has read it, and so is not too soon.
                time.sleep(0.5)
                print("y", file=surface.stdin, flush=True)
                assert asked.answer() == "allow"
            finally:
                surface.kill()


@pytest.mark.parametrize("deckwire_daemon", [["--like", "node"]], indirect=True)
def test_a_sign_polls_agentdeck_unless_it_keeps_its_socket(deckwire_daemon):
    for keep_socket, mode in [(False, "polled"), (True, "negotiated")]:
        with deckwire.Sign(keep_socket=keep_socket) as deck:
            assert deck.wait_until_live(PATIENCE).mode == mode


@pytest.mark.parametrize("deckwire_daemon", [["--like", "legacy"]], indirect=True)
def test_the_fixture_leads_a_client_to_its_daemon(deckwire_daemon):
    with deckwire.Sign() as deck:
        assert deck.wait_until_live(PATIENCE).mode == "legacy"
    with pytest.raises(RuntimeError, match="nothing"):
        deckwire_daemon.set_fault("nothing")
    with pytest.raises(RuntimeError, match="did not start"):
        TestDaemon(["--like", "nothing"])
