"""Runs each example of docs/python.md and of the package's README against the demo daemon."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from kit import PATIENCE, run

PAGES = [Path(__file__).parents[3] / "docs" / "python.md", Path(__file__).parents[1] / "README.md"]
EXAMPLES = {
    f"{page.stem}_{number}": code
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
}


@pytest.mark.parametrize("code", EXAMPLES.values(), ids=EXAMPLES)
def test_an_example_prints_what_its_comment_promises(serve, tmp_path, code):
    serve("--scenario", "demo", "--speed", "4")
    promised = re.search(r"print\(.*# (?:prints )?([\w.-]+)", code)[1]
    command = [sys.executable, "-u", "-W", "error", "-c", code]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as example:
        signal.signal(signal.SIGALRM, lambda *_: example.kill())
        signal.alarm(PATIENCE)
        example.stdin.write("y\n" * 20)
        example.stdin.flush()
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
