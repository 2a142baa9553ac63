"""Shows that the model test and the simulation can fail: each must notice every check that goes.

All mutants are built into one copy of the source, each behind a switch, so there is one build.
`run.py WORD` tries only those with that word in their names.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from table import FIRST_SEEDS, MODEL, SIMULATION

ROOT = Path(__file__).resolve().parents[2]
COPY = Path(os.environ["CARGO_TARGET_DIR"]) / "mutants"
MUTANTS = [("model", *row) for row in MODEL] + [("simulation", *row) for row in SIMULATION]
# The arguments of each test, and what it says when its own checks fail.
TESTS = {
    "model": (["model::"], "panicked at sdk/core/tests/live/model"),
    "simulation": ([], "A promise is broken"),
}
ADDITIONS = {
    "sdk/protocol/src/lib.rs": """
/// Whether this mutant is switched on.
pub fn is_mutant(number: usize) -> bool {
    static ON: std::sync::LazyLock<Option<usize>> =
        std::sync::LazyLock::new(|| std::env::var("MUTANT").ok()?.parse().ok());
    *ON == Some(number)
}
""",
    # Under a name of its own, since other crates have tests named `live` too.
    "sdk/core/Cargo.toml": '\n[[test]]\nname = "model"\npath = "tests/live/main.rs"\n',
}


def mutate(source, number, name, code, without):
    """Puts a switch around the expression that `code` has between « and »."""
    parts = [r"\s*".join(map(re.escape, part.split())) for part in re.split("[«»]", code)]
    found = list(re.finditer(r"{}\s*({})\s*{}".format(*parts), source))
    if len(found) != 1:
        sys.exit(f"The check '{name}' is in its file {len(found)} times. Update table.py.")
    start, end = found[0].span(1)
    switch = f"(if deckwire_protocol::is_mutant({number}) {{ {without} }} else {{ {found[0][1]} }})"
    return source[:start] + switch + source[end:]


def write_copy():
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    files = {name: (ROOT / name).read_bytes() for name in names if (ROOT / name).is_file()}
    for number, (_, name, file, code, without) in enumerate(MUTANTS):
        files[file] = mutate(files[file].decode(), number, name, code, without).encode()
    for file, addition in ADDITIONS.items():
        files[file] += addition.encode()
    for old in [path for path in COPY.rglob("*") if path.is_file()]:
        if old.relative_to(COPY).as_posix() not in files:
            old.unlink()
    # A file that is as it was keeps its time, and is not compiled again.
    for name, content in files.items():
        path = COPY / name
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def build():
    # The dependencies of the ordinary build serve again. The setting keeps our own crates apart.
    command = ["cargo", "test", "--locked", "--workspace", "--no-run", "--message-format=json"]
    command += ["--config", "profile.dev.package.deckwire-scan.codegen-units=17"]
    command += [f"--test={test}" for test in TESTS]
    built = subprocess.run(command, cwd=COPY, stdout=subprocess.PIPE, text=True, check=False)
    messages = [json.loads(line) for line in built.stdout.splitlines()]
    if built.returncode:
        said = [it["message"] for it in messages if "message" in it]
        sys.exit("".join(it["rendered"] for it in said if it["level"] == "error"))
    return {it["target"]["name"]: it["executable"] for it in messages if it.get("executable")}


def run(programs, test, **settings):
    environment = {**os.environ, "RUST_BACKTRACE": "0", **settings}
    command = [programs[test], *TESTS[test][0]]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def is_caught(programs, number):
    test, name = MUTANTS[number][:2]
    first = FIRST_SEEDS.get(name, 0)
    ran = run(programs, test, MUTANT=str(number), DECKWIRE_SEEDS=f"{first}..{first + 10_000}")
    caught = ran.returncode != 0 and TESTS[test][1] in ran.stdout
    seeds = re.findall(r"DECKWIRE_SEEDS=(\d+)", ran.stdout)
    # A schedule that fails anyway would catch every mutant.
    caught &= not any(run(programs, test, DECKWIRE_SEEDS=it).returncode for it in seeds)
    seed = "".join(f", seed {it}" for it in seeds)
    print(f"caught by the {test}{seed}: {name}" if caught else f"SURVIVED: {name}\n{ran.stdout}")
    return caught


def main():
    write_copy()
    programs = build()
    for test in TESTS:
        unchanged = run(programs, test, DECKWIRE_SEEDS="0..100")
        if unchanged.returncode:
            sys.exit(f"The {test} fails with no mutant:\n{unchanged.stdout}")
    word = "".join(sys.argv[1:])
    chosen = [number for number, mutant in enumerate(MUTANTS) if word in mutant[1]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        caught = sum(pool.map(lambda number: is_caught(programs, number), chosen))
    print(f"{caught} of {len(chosen)} mutants caught")
    sys.exit(not chosen or caught < len(chosen))


if __name__ == "__main__":
    main()
