"""Loads that are within every single limit, and that together must not end the daemon."""

import contextlib
import http.client
import json
import resource
import socket
import urllib.error
from pathlib import Path

import pytest
from conftest import MEMORY_CAP
from kit import PATIENCE, eventually
from websockets.sync.client import connect

LONG = "x" * 500_000


@pytest.fixture
def capped(home):
    """With the cap on the address space too, which the program's own code counts against."""
    home.limits[resource.RLIMIT_AS] = MEMORY_CAP
    return home


def refusal(home, method, route, body):
    with pytest.raises(urllib.error.HTTPError) as refused:
        home.call(method, route, body)
    with refused.value as reply:
        assert reply.code == 400
        return json.load(reply)["error"]


def add_session(home, name, **fields):
    row = {"id": name, "projectName": name, "lasting": False, **fields}
    home.call("POST", "/operator/sessions", row)


def dial(home, stack, sending=b""):
    peer = stack.enter_context(socket.socket())
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    peer.settimeout(120)
    peer.connect(("127.0.0.1", home.port))
    peer.sendall(sending)
    return peer


def upgraded(home, stack):
    """A WebSocket that reads nothing after the handshake."""
    head = (
        f"GET /?token={home.token()} HTTP/1.1\r\n"
        "Host: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
    )
    peer = dial(home, stack, head.encode())
    assert peer.recv(12) == b"HTTP/1.1 101"
    return peer


def frame(first_byte, payload):
    return bytes([first_byte, 0xFF]) + len(payload).to_bytes(8) + bytes(4) + payload


def last_seq(home):
    commands = json.loads(home.call("GET", "/operator/commands"))["commands"]
    return commands[-1]["seq"] if commands else 0


def test_a_verdict_cannot_make_the_roster_unreadable(home):
    home.serve()
    add_session(home, "s")
    said = refusal(home, "POST", "/operator/sessions/s/review", {"risk": LONG})
    assert "at most 32 bytes" in said
    home.ok("status")


def test_nor_can_many_values_or_the_figures(home):
    home.serve()
    folded = ["a"] * 5000
    for at in range(43):
        add_session(home, f"s{at}", foldedSessionIds=folded)
    row = {"projectName": "one more", "foldedSessionIds": folded}
    assert "250,000 JSON values" in refusal(home, "POST", "/operator/sessions", row)
    assert "64 KiB" in refusal(home, "PATCH", "/operator/usage", {"fiveHourResetsAt": LONG})
    assert "64 KiB" in refusal(home, "PATCH", "/operator/display", {"hostHm": LONG})
    home.ok("status")
    assert home.run("reader", "sync")[0] == 0


def test_nor_can_a_recording_or_a_scenario(home):
    line = json.dumps({"t_ms": 0, "dir": "in", "frame": {"type": LONG * 9}})
    (home.path / "r.jsonl").write_text(line)
    status, said = home.run("serve", "--port", "0", "--replay", "r.jsonl")
    assert (status, "r.jsonl:1: no client takes" in said) == (2, True), said
    (home.path / "s.toml").write_text(f'[[session]]\nproject="a"\ncount=1000\nset.goal="{LONG}"')
    status, said = home.run("serve", "--port", "0", "--scenario", "s.toml")
    assert (status, "s.toml:1: the roster would not fit" in said) == (2, True), said


def test_the_largest_recording_is_played(home):
    frames = [json.dumps({"type": "x", "at": at, "text": LONG}) for at in range(134)]
    lines = "".join(f'{{"t_ms":0,"dir":"in","frame":{frame}}}\n' for frame in frames)
    file = home.path / "r.jsonl"
    file.write_text(lines.ljust((64 << 20) + 1))
    assert "64 MiB" in home.ends(2, "serve", "--port", "0", "--replay", file)

    file.write_text(lines.ljust(64 << 20))
    home.serve("--replay", file)
    with connect(home.pairing_url(), proxy=None) as client:
        client.send('{"type":"client_register"}')
        # A plain comparison would print a failure's half a megabyte.
        played = [client.recv(PATIENCE) == frame for frame in frames]
    assert played == [True] * len(frames)


def test_idle_sockets_keep_nothing_of_what_they_sent(capped):
    capped.serve()
    message = frame(0x82, bytes(128 << 10))
    with contextlib.ExitStack() as stack:
        # If each kept its 128 KiB, the daemon would have no room for the last of these.
        for at in range(600):
            upgraded(capped, stack).sendall(message)
            capped.call("GET", f"/operator/commands?after={at}&waitSec=60")
        assert last_seq(capped) == 600
        capped.ok("status")


def test_unfinished_messages_and_bodies_are_turned_away(capped):
    capped.serve()
    start = frame(0x82, bytes(128 << 10))[:-1]
    head = (capped.head("POST /hooks/Stop") + "Content-Length: 9999999\r\n\r\n").encode()
    with contextlib.ExitStack() as stack:
        sockets, posts = [], []
        for _ in range(320):
            sockets.append(upgraded(capped, stack))
            posts.append(dial(capped, stack, head))
            for peer in (sockets[-1], posts[-1]):
                with contextlib.suppress(OSError):
                    peer.sendall(start)
        capped.ok("status")
        assert b"daemon_full" in posts[-1].recv(1000)
        told = b"".join(iter(lambda: sockets[-1].recv(1 << 16), b""))
        assert (1013).to_bytes(2) + b"the daemon has no room" in told


def test_replies_and_rosters_that_nobody_reads_are_bounded(home):
    home.serve()
    for at in range(6):
        add_session(home, f"s{at}", goal=LONG)
    with (
        contextlib.ExitStack() as stack,
        connect(home.pairing_url(), proxy=None, max_size=None) as keen,
    ):
        # Each deaf client is stuck in a roster of its own.
        for at in range(90):
            upgraded(home, stack).sendall(frame(0x81, b'{"type":"client_register"}'))
            home.call("GET", f"/operator/commands?after={at}&waitSec=60")
            add_session(home, f"more{at}")
            while f'"more{at}"' not in keen.recv(120):
                pass
        request = (home.head("GET /operator/sessions") + "\r\n").encode()
        statuses = [dial(home, stack, request).recv(12)[-3:] for _ in range(24)]
        assert statuses == [b"200"] * 22 + [b"503"] * 2


def test_long_fields_of_timeline_rows_are_cut(capped):
    capped.serve()
    for field in ["status", "type", "projectName", "runId", "taskSummary"]:
        capped.call("POST", "/operator/timeline", {"type": "error", "raw": "r", field: LONG})
    entries = json.loads(capped.call("GET", "/operator/timeline"))["entries"]
    assert entries[0]["status"] == "x" * 255 + "…"
    assert [len(json.dumps(entry)) < 5000 for entry in entries] == [True] * 5


def test_the_timeline_is_bounded_in_bytes(home):
    home.serve()
    row = {"type": "error"} | dict.fromkeys(["raw", "detail", "taskSummary"], "\1" * 4096)
    for _ in range(240):
        home.call("POST", "/operator/timeline", row)
    entries = json.loads(home.call("GET", "/operator/timeline"))["entries"]
    sizes = [len(json.dumps(entry, separators=(",", ":"), ensure_ascii=False)) for entry in entries]
    assert (max(sizes) <= 64 << 10, 7 << 20 < sum(sizes) <= 8 << 20) == (True, True)


def test_a_long_name_is_refused(home):
    home.serve()
    add_session(home, "s")
    for method, route, field in [("POST", "", "projectName"), ("PATCH", "/s", "displayName")]:
        said = refusal(home, method, f"/operator/sessions{route}", {field: LONG})
        assert "at most 4096 characters" in said


def test_remembered_commands_are_bounded(capped):
    capped.serve()
    numbers = json.dumps({"type": "query_usage", "more": [0] * 5000}, separators=(",", ":"))
    objects = json.dumps({"type": "x", "more": [{"a": 0}] * 120})
    with contextlib.ExitStack() as stack:
        peer = upgraded(capped, stack)
        for command, count in [(numbers, 20), (objects, 2000)]:
            peer.sendall(frame(0x81, command.encode()) * count)
        capped.call("GET", "/operator/commands?after=2019&waitSec=100")
        assert last_seq(capped) == 2020
        peer.sendall(frame(0x81, numbers.encode()))
        (kept,) = json.loads(capped.call("GET", "/operator/commands?after=2020&waitSec=60"))[
            "commands"
        ]
        assert kept["command"] == numbers[:199] + "…"


def test_two_thousand_saved_sessions_fit_and_keep_their_history(capped):
    def rows(at):
        row = '{"ts":%d,"type":"chat_response","raw":"row %d","sessionId":"s%d"}'
        return ",".join(row % (2000 * number + at, number, at) for number in range(200))

    folder = capped.path / "sessions"
    folder.mkdir()
    for at in range(1, 2001):
        row = json.dumps({"id": f"s{at}", "projectName": "p"})
        (folder / f"{at}.json").write_text(f'{{"format":1,"row":{row},"timeline":[{rows(at)}]}}')
    daemon = capped.serve()
    entries = json.loads(capped.call("GET", "/operator/timeline"))["entries"]
    assert [it["sessionId"] for it in entries] == [f"s{at}" for at in range(1001, 2001)]
    # The first has no row left in memory, and the last has one.
    for name in ["s1", "s2000"]:
        capped.call(
            "POST", "/operator/timeline", {"type": "error", "raw": "new", "sessionId": name}
        )
    amended = entries[-1] | {"raw": "amended", "upsert": True}
    capped.call("POST", "/operator/timeline", amended)
    daemon.terminate()
    assert (daemon.communicate()[1].count("left out"), daemon.returncode) == (0, 0)
    for at, last in [(1, "row 199"), (2000, "amended")]:
        saved = [it["raw"] for it in json.loads((folder / f"{at}.json").read_text())["timeline"]]
        assert saved == [*(f"row {number}" for number in range(1, 199)), last, "new"]


def test_with_every_descriptor_in_use_the_rest_are_refused_and_the_store_works(home):
    home.limits[resource.RLIMIT_NOFILE] = 128
    home.serve()
    with contextlib.ExitStack() as stack:
        operator = stack.enter_context(
            contextlib.closing(http.client.HTTPConnection("127.0.0.1", home.port))
        )
        # One that has shown no token would give way to a newcomer.
        owner = {"Authorization": f"Bearer {home.token()}"}
        operator.request("GET", "/health", headers=owner)
        operator.getresponse().read()
        for _ in range(63):
            upgraded(home, stack)
        operator.request("POST", "/operator/sessions", '{"projectName":"saved"}', owner)
        assert operator.getresponse().status == 200
        assert b"daemon_full" in dial(home, stack, b"GET /health HTTP/1.1\r\n\r\n").recv(1000)
        for command in ["status", "down"]:
            status, said = home.run(command)
            assert (status, "is full" in said) == (4, True), said
    eventually(lambda: home.run("status")[0] == 0)


def test_out_of_descriptors_it_serves_those_it_has_sleeps_and_recovers(home):
    daemon = home.serve()
    task = Path(f"/proc/{daemon.pid}")
    with contextlib.ExitStack() as stack, connect(home.pairing_url(), proxy=None) as client:
        limits = resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
        waiting = dial(home, stack, b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
        eventually(lambda: "cannot accept" in daemon.stderr.readline())
        assert client.ping().wait(120)
        # A thread that spins is never seen asleep.
        eventually(lambda: (task / "stat").read_text().rsplit(") ", 1)[1].startswith("S"))
        resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, limits)
        assert waiting.recv(12) == b"HTTP/1.1 200"
