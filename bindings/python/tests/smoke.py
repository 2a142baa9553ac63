"""Proves an installed package: the live clients, blocking and async, and the reader's SQLite.

It needs only the standard library, so that it also runs under an emulator.
"""

import asyncio
import importlib.metadata
import platform
import sys
import tempfile
from pathlib import Path

import deckwire
from deckwire.testing import TestDaemon

PATIENCE = 60

installed = Path(deckwire.__file__).parent
assert installed.is_relative_to(sys.argv[1]), f"{installed} is not the package under test"
assert (installed / "py.typed").exists()
assert (installed / "_native.pyi").exists()
assert importlib.metadata.version("deckwire") == deckwire.__version__
assert all("extra ==" in needed for needed in importlib.metadata.requires("deckwire"))


async def status_at(url):
    async with deckwire.aio.Sign(url) as deck:
        return (await deck.wait_until_live(PATIENCE)).status


with tempfile.TemporaryDirectory() as folder, TestDaemon() as daemon:
    daemon.add_session("shop")
    assert asyncio.run(status_at(daemon.url)) == "idle"

    gate = daemon.ask("shop", "Allow Bash: make")
    with deckwire.Controller(daemon.url) as deck:
        deck.allow(next(it for it in deck.states(timeout=PATIENCE) if it.prompts).prompts[0].ticket)
    assert gate.answer() == "allow"

    gate = daemon.ask("shop", "Allow Bash: make")
    with deckwire.Reader(Path(folder, "store"), daemon.url) as reader:
        reader.sync()
        reader.deny(next(card for card in reader.state().cards if card.can_decide).ticket)
        assert reader.sync().results[0].status == "applied"
    assert gate.answer() == "deny"

print(f"It works on {platform.machine()}, with Python {platform.python_version()}.")
