"""`list_cli.py PROGRAM…` lists each command's usage, and the flags that its parent lacks."""

import re
import subprocess
import sys
from pathlib import Path


def describe(program, path, inherited):
    text = subprocess.check_output([program, *path, "-h"], text=True)
    name = " ".join([Path(program).name, *path])
    flags = set(re.findall(r"^ +((?:-\w, )?--[\w-]+(?: <\S+>)?)", text, re.MULTILINE))
    print(re.search(r"^Usage: (.*)", text, re.MULTILINE)[1])
    for flag in flags - inherited:
        print(f"{name}: {flag}")
    listing = re.search(r"Commands:\n(.*?)\n\n", text, re.DOTALL)
    for command in re.findall(r"^  (\S+)", listing[1] if listing else "", re.MULTILINE):
        if command != "help":
            describe(program, [*path, command], flags)


for program in sys.argv[1:]:
    describe(program, [], set())
