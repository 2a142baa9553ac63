#!/usr/bin/env python3
"""Writes the licences of the crates that some of Deckwire's crates link, on any system.

notices.py FOLDER CRATE…     writes FOLDER/THIRD-PARTY-NOTICES.txt
"""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NOTICE = re.compile(r"((un)?licen[cs]e|copying|copyright|notice|ofl)(?!.*\.(rs|toml|py)$)", re.I)
UNLINKED = {"tests", "testdata", "examples", "benches"}
RULE = "=" * 79


def _cargo(*arguments):
    command = ["cargo", *arguments, "--locked", "--quiet"]
    ran = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    if ran.returncode:
        sys.exit("The licence notices need cargo, and the source of every crate.")
    return ran.stdout


def _linked(roots):
    flags = ["--edges=normal,no-proc-macro", "--target=all", "--prefix=none"]
    tree = _cargo("tree", *flags, *(f"--package={root}" for root in roots))
    names = {tuple(line.split()[:2]) for line in tree.splitlines()}
    crates = json.loads(_cargo("metadata", "--format-version=1", "--all-features"))["packages"]
    return [it for it in crates if it["source"] and (it["name"], f"v{it['version']}") in names]


def _texts(crate):
    """Also from its folders, where a crate keeps the licences of code and fonts that it took in."""
    folder = Path(crate["manifest_path"]).parent
    for file in sorted(folder.rglob("*")):
        parts = file.relative_to(folder).parts
        if file.is_file() and any(map(NOTICE.match, parts)) and not UNLINKED.intersection(parts):
            yield file.read_text(encoding="utf-8", errors="replace").strip()


def _notices(crates):
    yield (
        "This package holds the Rust standard library (MIT OR Apache-2.0, by The Rust Project\n"
        "Developers) and code from the crates below, unchanged. Each has its source's address."
    )
    holders = {}
    for crate in crates:
        name, licence = f"{crate['name']} {crate['version']}", crate["license"] or "see below"
        lines = [f"{name}: {licence}", crate["repository"], ", ".join(crate["authors"])]
        texts = list(_texts(crate))
        if not texts:
            terms = [
                it for it in re.findall(r"[\w.-]+", licence) if it not in ("OR", "AND", "WITH")
            ]
            lines += [f"Its terms: https://spdx.org/licenses/{term}.html" for term in terms]
        yield "\n  ".join(filter(None, lines))
        for text in texts:
            holders.setdefault(" ".join(text.split()), (text, {}))[1][name] = None
    for text, names in holders.values():
        yield f"{RULE}\n{', '.join(names)}\n{RULE}\n\n{text}"


if len(sys.argv) < 3:
    sys.exit(__doc__)
notices = "\n\n".join(_notices(_linked(sys.argv[2:]))) + "\n"
Path(sys.argv[1], "THIRD-PARTY-NOTICES.txt").write_text(notices, encoding="utf-8")
