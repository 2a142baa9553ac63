"""The values and functions that need no daemon."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from . import _native
from ._calls import StrPath, call_now
from ._record import Record, decode
from ._records import Capability, SavedDaemon, Session, Status

__all__ = [
    "Address",
    "Advertised",
    "Answer",
    "Attached",
    "DenyWith",
    "Identity",
    "LocalDaemon",
    "ReaderIdentity",
    "TextAnswer",
    "list_daemons",
    "parse_address",
    "remove_daemon",
    "status_of",
]


@dataclass(frozen=True, repr=False)
class TextAnswer(Record):
    """A person's own words, for a question that has an option of the kind `freeform_input`."""

    text: str
    """Up to 4,096 characters."""


@dataclass(frozen=True, repr=False)
class DenyWith(Record):
    """Denies a gate or refuses a plan with words for the agent, if the prompt `takes_reason`."""

    reason: str
    """Up to 4,096 characters."""


Answer = Literal["allow", "deny"] | DenyWith | int | Sequence[int] | TextAnswer
"""Allow or deny for a gate. For a question: an option's `index`, a list of them if it
`takes_several`, or text if it takes any."""


@dataclass(frozen=True, repr=False)
class Identity(Record):
    """The name that a live client registers under."""

    client_id: str
    """A reverse-DNS id, such as `org.example.sign`."""
    client_version: str
    """The client's release."""
    product_id: str | None = field(default=None, kw_only=True)
    """The product's id, if it is not `client_id`."""
    label: str | None = field(default=None, kw_only=True)
    """The name that the daemon shows."""


@dataclass(frozen=True, repr=False)
class ReaderIdentity(Record):
    """A product's full identity, which a reader needs for firmware and packs."""

    client_id: str
    """The implementation, in reverse-DNS form."""
    client_version: str
    """Its release. Reporting a staged image's version tells the daemon that it is installed."""
    product_id: str
    """The product. AgentDeck's daemons refuse those that they do not know."""
    board: str
    """The hardware."""
    update_channel: str
    """The product's release stream."""
    capabilities: tuple[Capability, ...] | None = field(default=None, kw_only=True)
    """What to offer. Without a list, all of the profile's capabilities are offered."""

    @staticmethod
    def from_manifest(
        path: StrPath,
        *,
        product_id: str | None = None,
        board: str | None = None,
        update_channel: str | None = None,
    ) -> ReaderIdentity:
        """Reads an `agentdeck-surface.json`. The other arguments choose, if it declares several."""
        saved = Path(path).read_bytes()
        choice = {"product_id": product_id, "board": board, "update_channel": update_channel}
        found = call_now(_native.call_function, "identityFromManifest", saved=saved, **choice)
        return decode(ReaderIdentity, found)


@dataclass(frozen=True, kw_only=True, repr=False)
class Address(Record):
    """Where a daemon is. Pass `url` and `token` to a client."""

    url: str
    """The address with its pin and without its token, which is safe to store and to show."""
    host: str
    """Its host name or IP address."""
    port: int
    """Its port."""
    secure: bool
    """Whether it uses TLS."""
    token: str | None = field(default=None, repr=False)
    """The pairing token, which `repr` leaves out."""


@dataclass(frozen=True, kw_only=True, repr=False)
class LocalDaemon(Record):
    """A daemon that answered on this machine."""

    address: Address
    """Its address for live clients."""
    http_address: Address
    """Its address for a reader, which is nearly always the same."""
    folder: str | None
    """Its data folder, unless it was found by its port."""
    pid: int | None
    """Its process id, if it gave one."""
    is_reference: bool
    """Whether it is Deckwire's reference daemon."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Attached(Record):
    """What `attach_or_spawn` found or started."""

    daemon: LocalDaemon
    """Where it is."""
    spawned: bool
    """Whether this call started it."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Advertised(Record):
    """A daemon that advertises itself. Anyone can, so give a token only to one that you chose."""

    name: str
    """Its instance name. Clean it before printing it."""
    addresses: tuple[Address, ...]
    """Where it is, IPv4 first. None of these has a token."""


def parse_address(url: str) -> Address:
    """Reads a pairing URL, `ws://…`, `http://…`, `host` or `host:port`."""
    return decode(Address, call_now(_native.call_function, "parseAddress", url=url))


def list_daemons(data_dir: StrPath | None = None) -> tuple[SavedDaemon, ...]:
    """The saved pairings, oldest first, without their tokens."""
    found = call_now(_native.call_function, "listDaemons", data_dir=data_dir)
    return decode(tuple[SavedDaemon, ...], found)


def remove_daemon(name: str, data_dir: StrPath | None = None) -> None:
    """Forgets a saved pairing, and its token."""
    call_now(_native.call_function, "removeDaemon", name=name, data_dir=data_dir)


def status_of(session: Session) -> Status:
    """What a session needed when its row was sent. It says nothing of the link."""
    return Status(call_now(_native.call_function, "statusOf", session=session))
