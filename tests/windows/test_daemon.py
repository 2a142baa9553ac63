"""The daemon's life, gates, readers and saved files."""

import json
import os
import pty
import select
import shutil
import signal
import termios
import time

from conftest import DRIVE, finish, on_windows
from kit import PATIENCE, eventually


def test_the_demo_shows_sessions_and_leaves_no_folder(pc):
    demo = pc.start("demo", "--json")
    assert any(len(json.loads(line)["sessions"]) > 1 for line in demo.stdout)
    assert len(list(DRIVE.rglob("deckwire-demo-*"))) == 1
    demo.send_signal(signal.SIGINT)
    finish(demo)
    assert list(DRIVE.rglob("deckwire-demo-*")) == []


def test_serve_keeps_its_folder_to_itself_and_ends_cleanly_at_ctrl_c(pc):
    daemon = pc.serve()
    assert "another daemon" in pc.run("serve", "--port", "0", status=1).lower()
    assert pc.json("status")["link"] == "live"
    daemon.send_signal(signal.SIGINT)
    finish(daemon)
    assert not (pc.data / "daemon.json").exists()


def test_up_lets_go_of_its_output_and_down_finds_the_daemon_by_its_lock(pc):
    first = pc.json("up", "--port", "0")
    assert first["spawned"]
    (pc.data / "daemon.json").unlink()
    assert pc.json("up", "--port", "0") == first | {"spawned": False}
    assert pc.json("down") == {"stopped": True}
    assert pc.json("down") == {"stopped": False}
    pc.run("status", status=4)


def test_a_gate_is_answered_once(pc):
    pc.serve()
    asking, prompt = pc.gate("Allow Bash: 빌드")
    assert prompt["question"] == "Allow Bash: 빌드"
    assert pc.run("answer", prompt["fingerprint"], "allow") == "cleared"
    assert finish(asking) == "allow"
    pc.run("answer", prompt["fingerprint"], "deny", status=3)


def test_a_pasted_y_answers_nothing_in_the_live_view_and_a_typed_key_does(pc):
    pc.serve()
    asking, _ = pc.gate()
    ours, its = pty.openpty()
    termios.tcsetwinsize(ours, (30, 100))
    pc.start("watch", stdin=its, stdout=its, stderr=its, start_new_session=True)
    screen = b""
    while b"make" not in screen:
        assert select.select([ours], [], [], PATIENCE)[0], screen
        screen += os.read(ours, 1 << 16)
    # The view takes a key only after 400 ms without one.
    for keys in [b"yy", b"yy"] + [b"n"] * PATIENCE:
        time.sleep(1)
        while select.select([ours], [], [], 0)[0]:
            os.read(ours, 1 << 16)
        if asking.poll() is not None:
            break
        os.write(ours, keys)
    assert finish(asking) == "deny"


def test_on_prompt_gives_powershell_the_prompt_only_in_variables(pc):
    pc.place_puppet(pc.program.with_name("powershell.exe"))
    pc.serve()
    question, script = 'Allow Bash: a" & b %PATH% $(c) 김', 'echo "$env:DECKWIRE_QUESTION" >a\\'
    _, prompt = pc.gate(question)
    pc.start("watch", "--on-prompt", script)
    shell = pc.puppet()
    assert shell.arguments == ["-NoProfile", "-NonInteractive", "-Command", script]
    assert shell.variables["DECKWIRE_QUESTION"] == question
    assert shell.variables["DECKWIRE_FINGERPRINT"] == prompt["fingerprint"]


def test_a_reader_decides_offline_and_a_restored_store_doubts_what_waits(pc):
    store, copy = pc.home / "my store", pc.home / "my backup"

    def reader(*arguments, at=store):
        return pc.json("reader", "--store", on_windows(at), *arguments)

    pc.serve()
    asking, _ = pc.gate()
    reader("sync")
    reader("show")
    decision = reader("choose", "session:shop", "allow")
    assert asking.poll() is None
    # It keeps the files' times, as a backup program does.
    shutil.copytree(store, copy)
    assert [result["status"] for result in reader("sync")["results"]] == ["applied"]
    assert finish(asking) == "allow"
    assert reader("withdraw", str(decision["id"]), at=copy)["status"] == "unconfirmed"


def test_a_download_replaces_the_old_file(pc):
    image, target = os.urandom(300_000), pc.project / "firmware.bin"
    (pc.project / "new.bin").write_bytes(image)
    target.write_bytes(b"old")
    pc.serve()
    ota = ["--board", "xteink_x4", "--product-id", "io.pocketdaily.reader"]
    ota += ["--update-channel", "stable"]
    pc.run("stage", "new.bin", *ota)
    pc.run("reader", *ota, "sync")
    pc.run("reader", *ota, "download", "firmware", "firmware.bin")
    assert target.read_bytes() == image
    assert sorted(file.name for file in pc.project.iterdir()) == ["firmware.bin", "new.bin"]


def test_pairings_that_are_saved_at_once_are_all_kept(pc):
    url, names = pc.run("up", "--port", "0"), ["a", "b", "c", "d"]
    for adding in [pc.start("daemons", "add", name, url) for name in names]:
        finish(adding)
    assert sorted(saved["name"] for saved in pc.json("daemons", "list")) == names
    assert pc.json("--daemon", "c", "status")["link"] == "live"


def test_a_file_that_a_scanner_holds_is_replaced_when_it_lets_go(pc):
    url = pc.run("up", "--port", "0")
    pc.run("daemons", "add", "a", url)
    scanner = pc.puppet("--hold", on_windows(pc.data / "pairings.json"))
    assert "No pairing was changed" in pc.run("daemons", "add", "b", url, status=1)
    assert not (pc.data / "pairings.new").exists()
    adding = pc.start("daemons", "add", "c", url)
    eventually((pc.data / "pairings.new").exists)
    scanner.exit()
    finish(adding)
    assert [saved["name"] for saved in pc.json("daemons", "list")] == ["a", "c"]


def test_doctor_warns_of_a_token_outside_the_profile(pc):
    pc.serve()
    assert "other users may read" not in pc.run("doctor")
    pc.run("down")
    pc.env["DECKWIRE_HOME"] = "C:\\for everyone"
    pc.serve()
    assert "other users may read" in pc.run("doctor")
