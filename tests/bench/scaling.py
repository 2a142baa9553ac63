"""What each command costs at ten times the input. It needs only the `deckwire` binary."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from kit import http_mock, socket_mock
from rig import BIN, Daemon, Process, medians

MOST = 15
WELCOME = {
    "type": "surface_welcome",
    "protocol": 1,
    "profile": "companion-control/v1",
    "capabilities": ["sessions.read", "permission.decide", "prompt.select"],
}


def _cpu_ms(home, *arguments, until=None, printing=None):
    """Of a command that ends, or is stopped once it has printed `until`. Lines set `printing`."""
    command = [BIN / "deckwire", "--data-dir", home, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child:
        said = b""
        for said in child.stdout:
            if printing and b"session" in said:
                printing.set()
            if until and until.encode() in said:
                child.terminate()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = status
    if status != 0:
        sys.exit(f"deckwire {arguments[0]} failed: {said[:500]}")
    return (usage.ru_utime + usage.ru_stime) * 1000


def _row(at):
    """Every other one waits."""
    row = {"id": f"s{at}", "projectName": f"project-{at}", "state": "idle"}
    gate = {"state": "awaiting_permission", "requestId": f"r{at}", "question": f"Allow {at}?"}
    return row | gate if at % 2 else row


def _sending(frames):
    return socket_mock(itertools.chain([WELCOME], frames))


def _roster(count):
    return {"type": "sessions_list", "sessions": [_row(at) for at in range(count)]}


def status(home, count):
    with _sending([_roster(count)]) as url:
        return _cpu_ms(home, "status", "--url", url)


def watch(home, count):
    """The second roster comes once the first is being printed, so the two are compared."""
    printing = threading.Event()

    def rosters():
        yield _roster(count)
        printing.wait()
        yield _roster(count + 2)

    with _sending(rosters()) as url:
        last = f"request r{count + 1}"
        return _cpu_ms(home, "watch", "--url", url, until=last, printing=printing)


def _feeding(cards):
    feed = json.dumps({"type": "card_feed", "serverTime": 1, "cards": cards}).encode()
    return http_mock(lambda _: [feed])


def _session_card(at):
    kind = "live" if at % 2 else "info"
    return {"cardId": f"session:s{at}", "actionClass": kind, "session": _row(at)}


def _module_card(at, choices):
    choices = [{"id": f"c{number}", "label": "Yes"} for number in range(choices)]
    module = {"title": "T", "question": "Q", "sessionId": f"s{at}", "choices": choices}
    return {"cardId": f"module:{at}", "actionClass": "day", "module": module}


def _show(home, cards):
    with _feeding(cards) as url:
        _cpu_ms(home, "reader", "sync", "--url", url)
    return _cpu_ms(home, "reader", "show")


def show(home, count):
    modules = [_module_card(at, 2) for at in range(count)]
    return _show(home, modules + [_session_card(at) for at in range(count // 9)])


def show_choices(home, count):
    return _show(home, [_module_card(0, count)])


def sync(home, count):
    with _feeding([_session_card(at) for at in range(count)]) as url:
        return sum(_cpu_ms(home, "reader", "sync", "--url", url) for _ in ("first", "again"))


def _start(home, *flags):
    return _cpu_ms(home, "serve", "--port", "0", *flags, until="listening on")


def scenario(home, count):
    file = home / "s.toml"
    file.write_text("".join(f"[[session]]\nproject = 'p{at}'\n" for at in range(count)))
    return _start(home, "--scenario", file)


def replay(home, count):
    file = home / "r.jsonl"
    file.write_text((json.dumps({"t_ms": 0, "dir": "in", "frame": _roster(2)}) + "\n") * count)
    return _start(home, "--replay", file)


def _save(home, count):
    (home / "sessions").mkdir()
    for at in range(count):
        rows = [{"ts": ts, "type": "error", "raw": "r", "sessionId": f"s{at}"} for ts in range(20)]
        saved = {"format": 1, "row": {"id": f"s{at}", "projectName": "p"}, "timeline": rows}
        (home / f"sessions/{at + 1}.json").write_text(json.dumps(saved, separators=(",", ":")))


def restore(home, count):
    _save(home, count)
    return _start(home)


def listing(home, count):
    _save(home, count)
    with Process(BIN / "deckwire", "serve", "--port", "0", "--data-dir", home) as process:
        return _cpu_ms(home, "session", "list", "--url", Daemon(process, home).url)


def install(home, count):
    file, own = home / "settings.json", {"hooks": [{"type": "command", "command": "true"}]}
    settings = {"allow": [f"Bash(a{at})" for at in range(count)], "hooks": {"Stop": [own] * count}}
    file.write_text(json.dumps(settings, indent=2))
    return _cpu_ms(home, "hooks", "install", "--settings", file)


CASES = [
    ("`status`", status, 800, "rows, half of them waiting"),
    ("`watch`, piped, over two rosters", watch, 800, "rows, half of them waiting"),
    ("`reader show`", show, 45, "module cards that name sessions"),
    ("`reader show`", show_choices, 900, "choices on a card"),
    ("`reader sync`, twice", sync, 48, "cards, half of them waiting"),
    ("`serve --scenario`", scenario, 100, "sessions"),
    ("`serve --replay`", replay, 1000, "frames"),
    ("`serve`", restore, 200, "saved sessions"),
    ("`session list`", listing, 200, "sessions"),
    ("`hooks install`", install, 200, "rules and hooks"),
]


def scaling():
    for name, command, few, what in CASES:

        def measure(count, command=command):
            with tempfile.TemporaryDirectory() as home:
                return {"cpu": command(Path(home), count)}

        fewer, more = (it["cpu"] for it in medians(measure, [few, 10 * few]).values())
        yield f"{name}: {10 * few:,} {what}, against {few:,}", more, fewer, "ms", MOST
