"""Oversized and costly files, wherever one is read."""

import pytest
from shapes import HUGE, costly, just_allowed

SERVE = ("serve", "--port", "0")
# The file, the most that is read of it, how a value is put in it, and the command that refuses it.
REFUSED = {
    "scenario": ("my.toml", 1 << 20, "seed = %s", (*SERVE, "--scenario", "my.toml")),
    "recording": ("my.jsonl", 4 << 20, '{"frame":%s}', (*SERVE, "--replay", "my.jsonl")),
    "daemon's manifest": ("m.json", 1 << 20, '{"profiles":%s}', (*SERVE, "--manifest", "m.json")),
    "stage's manifest": (
        "m.json",
        1 << 20,
        '{"profiles":%s}',
        ("stage", "m.json", "--board", "b", "--manifest", "m.json"),
    ),
    "reader's manifest": (
        "m.json",
        1 << 20,
        '{"profiles":%s}',
        ("reader", "show", "--manifest", "m.json"),
    ),
    "sidecar": (
        "packs/p.manifest.json",
        1 << 20,
        '{"fontPack":{"size":%s}}',
        (*SERVE, "--packs", "packs"),
    ),
    "token": ("auth-token", 1 << 20, "%s", SERVE),
    "certificate": ("tls.pem", 1 << 20, "%s", SERVE),
    "daemon's store": ("portable.db", 1 << 20, "%s", SERVE),
    "reader's store": ("reader/reader.sqlite", 1 << 20, "%s", ("reader", "show")),
    "settings": ("s.json", 4 << 20, '{"hooks":%s}', ("hooks", "install", "--settings", "s.json")),
}


def contents(path, size, template):
    """Writes each bad content in turn."""
    path.parent.mkdir(exist_ok=True)
    for name, value in (costly(size) | just_allowed()).items():
        path.write_text(template % value)
        yield name
    with path.open("wb") as sparse:
        sparse.write(b"[")
        sparse.truncate(HUGE)
    yield "huge"
    path.unlink(missing_ok=True)


@pytest.mark.parametrize("kind", REFUSED)
def test_the_command_stops_and_says_why(home, kind):
    file, size, template, command = REFUSED[kind]
    for name in contents(home.path / file, size, template):
        status, said = home.run(*command)
        assert status in (1, 2), (name, said[:500])
        assert any(word in said for word in (file, "manifest", "store")), (name, said[:500])
        assert len(said) < 2000, (name, said[:500])


def test_the_conformance_runner_fails_such_a_manifest(home):
    for name in contents(home.path / "m.json", 1 << 20, '{"profiles":%s}'):
        status, said = home.run("manifest", "m.json", program="deckwire-conform")
        assert (status, len(said) < 50_000) == (1, True), (name, said[:500])


def test_a_saved_session_is_left_out_and_named(home):
    for name in contents(home.path / "sessions/1.json", 16 << 20, '{"format":1,"timeline":%s}'):
        daemon = home.serve()
        daemon.terminate()
        assert "1.json is left out" in daemon.communicate()[1], name


def test_a_device_is_left_out_and_named(home):
    for name in contents(home.path / "devices/1.json", 1 << 20, '{"format":1,"name":%s}'):
        daemon = home.serve()
        daemon.terminate()
        said = daemon.communicate()[1]
        assert "1.json" in said, name
        assert ("that device is not let in" in said, len(said) < 2000) == (True, True), name


def test_files_that_are_only_notes_are_passed_over(home):
    for name in contents(home.path / "daemon.json", 16 << 20, '{"port":%s}'):
        assert home.run("down") == (0, f"no daemon runs from {home.path}\n"), name
    for name in contents(home.path / "reader/shown.json", 16 << 20, '{"card":%s}'):
        assert home.run("reader", "show")[0] == 0, name


def test_a_huge_image_or_pack_is_refused(home):
    (home.path / "packs").mkdir()
    with (home.path / "packs/p.cpfont").open("wb") as sparse:
        sparse.truncate(HUGE)
    (home.path / "packs/p.manifest.json").write_text("""{
        "fontPack": {"id": "p", "version": 1, "format": 4, "size": 64, "md5": "", "licenseSpdx": "OFL-1.1"},
        "attribution": "a",
        "sources": [{"name": "n", "url": "u", "revision": "r", "licenseSpdx": "OFL-1.1", "attribution": "a"}]
    }""")  # noqa: E501
    status, said = home.run(*SERVE, "--packs", "packs")
    assert (status != 0, "14 MiB" in said) == (True, True), said
    home.serve()
    status, said = home.run("stage", "packs/p.cpfont", "--board", "trmnl_75")
    assert (status != 0, "32 MiB" in said) == (True, True), said
