"""Python's copy of a client's state, kept in step by patches."""

from __future__ import annotations

import json
from typing import Any, get_args

from . import _logs, _native
from ._record import decoder, field_types
from ._records import DeckState

_FIELDS = field_types(DeckState)


class Mirror:
    """Rows that did not change stay the same objects.

    It has no lock, which a signal handler or a forked child could wait on for ever. A reader that
    loses a race holds an old version, and its next read is given the whole state.
    """

    def __init__(self, client: _native.Client) -> None:
        self.client = client
        self._held: tuple[int, DeckState] | None = None

    def read(self) -> DeckState:
        """The state at this moment."""
        version, old = self._held or (0, None)
        text = self.client.state(version)
        if text is None:
            assert old is not None, "version 0 always gets the whole state"
            return old
        patch = json.loads(text)
        new = _apply(old, patch["set"])
        self._held = patch["version"], new
        _logs.forward()
        if old is None or (old.link, old.reason) != (new.link, new.reason):
            _logs.link_changed(new)
        return new


def _apply(old: DeckState | None, changes: dict[str, Any]) -> DeckState:
    values: dict[str, Any] = {}
    for key, (name, kind) in _FIELDS.items():
        before: Any = getattr(old, name, None)
        if key not in changes:
            values[name] = before
        elif isinstance(data := changes[key], list):
            read = decoder(get_args(kind)[0])
            values[name] = tuple(before[row] if isinstance(row, int) else read(row) for row in data)
        else:
            values[name] = decoder(kind)(data)
    return DeckState(**values)
