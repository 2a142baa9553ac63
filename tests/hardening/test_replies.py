"""What answers a client, or feeds the daemon, sends too much."""

import json
import sys

import pytest
from kit import http_mock, socket_mock
from shapes import HUGE, costly, just_allowed

VALUES = costly(4 << 20) | just_allowed()
GRANT = {"profile": "dashboard-live/v1", "capabilities": ["sessions.read"]}
WELCOME = {"type": "surface_welcome", "protocol": 1, **GRANT}
ROSTER = {"type": "sessions_list", "sessions": []}


def replying(body, only=""):
    """Answers with this body, or with blanks for as long as they are read, on `only` that route."""
    parts = [body.encode()] if body else [b" " * (1 << 20)] * (HUGE >> 20)
    return http_mock(lambda request: parts if request.path.startswith(only) else None)


@pytest.mark.parametrize(
    "template",
    [
        '{"type":"sessions_list","sessions":%s}',
        '{"type":"sessions_list","sessions":[{"id":"a","state":"awaiting_option","options":%s}]}',
        '{"type":"timeline_history","entries":%s}',
        '{"type":"usage_update","scopedLimits":%s}',
    ],
)
def test_a_live_client_refuses_a_frame_or_goes_on(home, template):
    for name, value in (VALUES | {"oversized": " " * (5 << 20)}).items():
        with socket_mock([template % value, WELCOME, ROSTER]) as url:
            status, said = home.run("status", "--profile", "dashboard-live/v1", "--url", url)
        is_refused = status == 4 and "over the limit" in said
        assert status == 0 if name.startswith("small") else is_refused, (name, said[:500])


@pytest.mark.parametrize("command", ["reader sync", "session list", "pair 123456", "pair 12345678"])
def test_an_http_client_refuses_a_reply(home, command):
    for name, value in (VALUES | {"endless": None}).items():
        body = value and f'{{"mode":"daemon","implementation":"other","cards":{value}}}'
        with replying(body) as url:
            status, said = home.run(*command.split(), "--url", url)
        assert (status, len(said) < 2000) == (4, True), (name, said[:500])


def test_a_reader_keeps_a_bounded_part_of_a_wide_feed(home):
    cards = ",".join(f'{{"cardId":"{at}","module":{{}}}}' for at in range(60_000))
    with replying(f'{{"type":"card_feed","serverTime":1,"cards":[{cards}]}}', "/feed") as url:
        assert home.run("reader", "sync", "--url", url)[0] == 0
    assert len(json.loads(home.run("reader", "show", "--json")[1])["cards"]) == 512


def test_the_daemon_serves_a_feed_without_a_bad_forecast(home):
    for value in [*VALUES.values(), None]:
        with replying(value) as url:
            weather = ("--weather", "1.0,2.0", "--weather-contact", "me@example.org")
            daemon = home.serve(*weather, "--weather-url", f"http://{url}/")
            assert "weather" not in json.loads(home.call("GET", "/feed")).get("glance", {})
            daemon.terminate()
            assert daemon.wait() == 0


def test_the_daemon_ends_an_agent_that_prints_a_costly_line(home):
    home.serve()
    agent = "import sys; input(); print(open('line').read(), flush=True); sys.stdin.read()"
    for name, value in (costly(16 << 20) | {"oversized": "1" * (17 << 20)}).items():
        (home.path / "line").write_text(f'{{"jsonrpc":"2.0","method":"m","params":{value}}}')
        status, said = home.run(
            "session", "create", "--project", "p", "--", sys.executable, "-c", agent
        )
        assert (status != 0, "The agent printed a line" in said) == (True, True), (name, said[:500])
