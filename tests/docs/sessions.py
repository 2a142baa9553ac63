"""`sessions.py BIN_DIR` types each console block that follows `<!-- run -->` in the manual.

Every command must succeed, and print the lines shown under it, in order. `…` stands for any text.
A run of 12 or more hexadecimal digits stands for whatever is printed there, in later commands too.
Each page gets a new home, and a daemon on a free port in place of 9120.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"^<!-- run -->\n```console\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
ID = re.compile(r"[0-9a-f]{12,}")


def furnish(home):
    """Fills a home with the few programs that pages use, so that no real agent is ever run."""
    (home / "bin").mkdir()
    for name in ("deckwire", "deckwire-conform", "bash", "sh", "curl", "sed", "git"):
        (home / "bin" / name).symlink_to(shutil.which(name, path=f"{sys.argv[1]}:/usr/bin:/bin"))
    (home / "shop").mkdir()
    (home / "shop/examples").symlink_to(Path("examples").resolve())


def type_in(home, command):
    command = re.sub(r"^deckwire up\b", r"\g<0> --port 0", command)
    found = home / ".deckwire/daemon.json"
    if found.exists():
        command = command.replace(":9120", f":{json.loads(found.read_text())['port']}")
    return subprocess.run(
        [home / "bin/bash", "-c", command],
        cwd=home / "shop",
        env={"HOME": home, "DECKWIRE_HOME": home / ".deckwire", "PATH": home / "bin"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )


def play(page, steps, home):
    ids = {}
    for command, shown in steps:
        done = type_in(home, ID.sub(lambda it: ids.get(it[0], it[0]), command))
        said = f"{page}: $ {command}\n{done.stdout}{done.stderr}"
        if done.returncode != 0:
            sys.exit(f"{said}It ended with status {done.returncode}.")
        printed = iter(done.stdout.splitlines())
        for line in shown.splitlines():
            pattern = ID.sub("([0-9a-f]+)", re.escape(line)).replace("…", ".*")
            match = next(filter(None, (re.fullmatch(pattern, it) for it in printed)), None)
            if not match:
                sys.exit(f"{said}The page shows what was not printed: {line}")
            ids.update(zip(ID.findall(line), match.groups(), strict=True))


pages = 0
for page in sorted(Path("docs").glob("*.md")):
    steps = COMMAND.findall("".join(BLOCK.findall(page.read_text("utf-8"))))
    if steps:
        with tempfile.TemporaryDirectory() as folder:
            furnish(Path(folder))
            try:
                play(page, steps, Path(folder))
            finally:
                type_in(Path(folder), "deckwire down")
        print(f"{page}: {len(steps)} commands")
        pages += 1
sys.exit(0 if pages else "No page has a block to run.")
