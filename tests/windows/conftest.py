"""Wine, a place whose every path needs quoting, and the Windows programs that a test plays."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from kit import PATIENCE, eventually

PROGRAMS = Path(os.environ["WINDOWS_PROGRAMS"])
DRIVE = Path(os.environ["WINEPREFIX"]) / "drive_c"
WINE = {
    "HOME": str(PROGRAMS),
    "LANG": "C.UTF-8",
    "PATH": os.environ["PATH"],
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
    "WINEPREFIX": os.environ["WINEPREFIX"],
}
END_OF_INPUT = b"\x04\n"


def on_windows(path):
    return "C:\\" + str(path.relative_to(DRIVE)).replace("/", "\\")


@pytest.fixture(scope="session", autouse=True)
def _wine():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    quiet = {"env": WINE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    DRIVE.parent.mkdir()
    # It stays, so that Wine's own services never hold a pipe of a test's.
    subprocess.run(["wineserver", "--persistent"], check=True, **quiet)
    try:
        subprocess.run(["wine", "wineboot", "--init"], check=True, **quiet)
        shutil.copy(PROGRAMS / "bcryptprimitives.dll", DRIVE / "windows/system32")
        yield
    finally:
        subprocess.run(["wineserver", "--kill"], **quiet)
        subprocess.run(["wineserver", "--wait"], **quiet)


class Puppet:
    """The test's end of a running puppet.exe."""

    def __init__(self, connection):
        connection.settimeout(PATIENCE)
        self.connection, self.input = connection, connection.makefile("rb")
        self.pid = int(self._field())
        self.arguments = [self._field() for _ in range(int(self._field()))]
        self.variables = dict(field.split("=", 1) for field in iter(self._field, ""))

    def _field(self):
        return b"".join(iter(lambda: self.input.read(1).strip(b"\0"), b"")).decode()

    def read(self):
        return json.loads(self.input.readline())

    def write(self, value):
        self.connection.sendall(json.dumps(value).encode() + b"\r\n")

    def exit(self):
        self.input.close()
        self.connection.close()

    def wait_until_killed(self):
        """Gives the input that was not read."""
        try:
            return self.input.read()
        except ConnectionResetError:
            return b""


class Machine:
    def __init__(self):
        profile = next(user for user in (DRIVE / "users").iterdir() if user.name != "Public")
        self.home = Path(tempfile.mkdtemp(prefix="O'Neil 김 $x ", dir=profile))
        self.data, self.project = self.home / "my data", self.home / "my shop"
        self.program = self.home / "my tools/deckwire.exe"
        self.npm = self.home / "npm folder"
        for folder in (self.project, self.program.parent, self.npm):
            folder.mkdir()
        os.link(PROGRAMS / "deckwire.exe", self.program)
        self.place_puppet(self.npm / "puppet.exe")
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(PATIENCE)
        self.env = WINE | {
            "CLAUDE_CONFIG_DIR": on_windows(self.home / "claude"),
            "DECKWIRE_HOME": on_windows(self.data),
            "PUPPET_PORT": str(self.listener.getsockname()[1]),
            "WINEPATH": on_windows(self.npm),
        }
        self.processes, self.puppets = [], []

    def place_puppet(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PROGRAMS / "puppet.exe", path)

    def install_as_npm_does(self, name, line):
        """A batch file, and beside it a script for Git Bash that Windows cannot start."""
        (self.npm / f"{name}.cmd").write_text(f"@ECHO off\r\n{line}\r\n")
        (self.npm / name).write_text("#!/bin/sh\nexit 1\n")

    def spawn(self, command, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        options = pipes | {"cwd": self.project, "env": self.env} | options
        self.processes.append(subprocess.Popen(command, **options))
        return self.processes[-1]

    def start(self, *arguments, **options):
        return self.spawn(["wine", on_windows(self.program), *arguments], **options)

    def run(self, *arguments, status=0):
        """Gives the output, or with another status the errors too."""
        # Wine passes its standard error on to every child, so that cannot be a pipe.
        with tempfile.TemporaryFile("w+", encoding="utf-8") as errors:
            process = self.start(*arguments, stderr=errors)
            output = finish(process, status=None)
            errors.seek(0)
            said = f"{output}\n{errors.read()}"
        assert process.returncode == status, said
        return said if status else output

    def json(self, *arguments):
        return json.loads(self.run("--json", *arguments))

    def serve(self, *flags):
        daemon = self.start("serve", "--port", "0", *flags)
        assert daemon.stdout.readline().startswith("listening on ws://127.0.0.1:")
        return daemon

    def prompt(self):
        return eventually(lambda: self.json("status")["prompts"])[0]

    def gate(self, question="Allow Bash: make"):
        """Gives the process that asks, and the prompt."""
        self.run("session", "create", "--project", "shop", "--id", "shop")
        return self.start("ask", "shop", question, "--timeout", str(PATIENCE)), self.prompt()

    def puppet(self, *arguments):
        """The next one that calls. With arguments, it is started here."""
        if arguments:
            self.spawn(["wine", on_windows(self.npm / "puppet.exe"), *arguments])
        self.puppets.append(Puppet(self.listener.accept()[0]))
        return self.puppets[-1]


def finish(process, given=None, status=0):
    output = process.communicate(given, timeout=PATIENCE)[0]
    assert status in (None, process.returncode), output
    return output.strip()


@pytest.fixture
def pc():
    machine = Machine()
    yield machine
    for puppet in machine.puppets:
        puppet.exit()
    finish(machine.start("down"), status=None)
    for process in machine.processes:
        process.kill()
        process.wait()
    machine.listener.close()
