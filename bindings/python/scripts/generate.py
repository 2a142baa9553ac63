"""Writes the package's generated files, or with --check fails if they are out of date.

The records come from the Rust ones. The blocking modules are the asyncio ones without `await`.
Usage: generate.py [--check] PATH-OF-deckwire-typegen
"""

import re
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "src" / "deckwire"
WRITTEN_TWICE = {"_sleep.py"}
HEADER = "# Written by scripts/generate.py from its twin in ../aio. Do not edit.\n"
BLOCKING_FORMS = {
    r"\basync (def|with|for)\b": r"\1",
    r"\bawait ": "",
    r"\b__a(enter|exit|iter|next)__\b": r"__\1__",
    r"\bAsyncIterator\b": "Iterator",
    r"\bStopAsyncIteration\b": "StopIteration",
    r"The clients for asyncio": "The blocking clients",
}


def _output(*command: str, given: str | None = None) -> str:
    return subprocess.check_output(command, input=given, encoding="utf-8")


def _blocking(source: str, path: Path) -> str:
    for pattern, replacement in BLOCKING_FORMS.items():
        source = re.sub(pattern, replacement, source)
    for tidy in (["check", "--select=I", "--fix"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *tidy, "--quiet", f"--stdin-filename={path}"]
        source = _output(*ruff, given=source)
    return HEADER + source


def _main(arguments: list[str]) -> str | None:
    if not arguments or arguments[:-1] not in ([], ["--check"]):
        return __doc__
    files = {PACKAGE / "_records.py": _output(arguments[-1], "python")}
    for twin in (PACKAGE / "aio").glob("*.py"):
        if twin.name not in WRITTEN_TWICE:
            path = PACKAGE / "_blocking" / twin.name
            files[path] = _blocking(twin.read_text("utf-8"), path)
    stale = [p for p, text in files.items() if not p.exists() or p.read_text("utf-8") != text]
    if stale and "--check" in arguments:
        return f"Out of date: {', '.join(map(str, stale))}. Run this again without --check."
    for path in stale:
        path.write_text(files[path], "utf-8", newline="\n")
    return None


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1:]))
