"""Runs the Python of the guides and of the package's README against the demo daemon."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from kit import PATIENCE, run, state_where

import deckwire

DOCS = Path(__file__).parents[3] / "docs"
PAGES = [DOCS / "python.md", DOCS / "reader.md", Path(__file__).parents[1] / "README.md"]
# The screen takes no answer from a person who has had no time to read.
PERSON = ["sh", "-c", "while sleep 0.5; do echo y; done"]
EXAMPLES = {
    f"{page.stem}_{number}": code
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
}


@pytest.mark.parametrize("code", EXAMPLES.values(), ids=EXAMPLES)
def test_an_example_prints_what_its_comment_promises(serve, tmp_path, code):
    serve("--scenario", "demo", "--speed", "4")
    with deckwire.Sign() as sign:
        state_where(sign, lambda state: state.status == "approval")
    promised = re.search(r"print\(.*# (?:prints )?([\w.-]+)", code)[1]
    command = [sys.executable, "-u", "-W", "error", "-c", code]
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with (
        subprocess.Popen(PERSON, stdout=subprocess.PIPE) as person,
        subprocess.Popen(command, cwd=tmp_path, text=True, stdin=person.stdout, **pipes) as example,
    ):
        signal.signal(signal.SIGALRM, lambda *_: example.kill())
        signal.alarm(PATIENCE)
        kept = any(promised in line for line in example.stdout)
        # An example that does not end by itself is one that follows the daemon for ever.
        if re.search(r"for \w+ in deck\.(states|events)\(", code):
            example.terminate()
        errors = example.communicate()[1]
        signal.alarm(0)
    assert (kept, errors) == (True, "")
    assert example.returncode in (0, -signal.SIGTERM)


def test_the_examples_pass_mypy_strict(tmp_path):
    for name, code in EXAMPLES.items():
        (tmp_path / f"{name}.py").write_text(code, "utf-8")
    assert f"in {len(EXAMPLES)} source files" in run(
        [sys.executable, "-m", "mypy", "--strict", "."], cwd=tmp_path
    )
