"""The `deckwire` logger."""

import logging

from . import _native
from ._records import DeckState, LinkState

logger = logging.getLogger("deckwire")


def forward() -> None:
    """Logs what the native thread has noted since the last time, with the time of each note."""
    for level, created, text in _native.take_logs():
        if logger.isEnabledFor(level):
            record = logger.makeRecord(logger.name, level, "", 0, text, (), None)
            record.created, record.msecs = created, created % 1 * 1000
            logger.handle(record)


def link_changed(state: DeckState) -> None:
    """Only what a person has to mend is a warning. A daemon that sleeps is not."""
    needs_person = state.link in (LinkState.UNAUTHORIZED, LinkState.INCOMPATIBLE)
    level = logging.WARNING if needs_person else logging.INFO
    logger.log(level, "The link is %s.%s", state.link, f" {state.reason}" if state.reason else "")
