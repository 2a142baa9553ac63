# Written by scripts/generate.py from its twin in ../aio. Do not edit.
"""The blocking clients, and the calls that wait. Records and exceptions are in `deckwire`."""

from ._daemons import attach_or_spawn, browse, find_local, pair
from ._live import Controller, Dashboard, LiveClient, Sign, Viewer
from ._reader import Reader

__all__ = [
    "Controller",
    "Dashboard",
    "LiveClient",
    "Reader",
    "Sign",
    "Viewer",
    "attach_or_spawn",
    "browse",
    "find_local",
    "pair",
]
