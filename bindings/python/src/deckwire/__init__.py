"""An independent SDK for the AgentDeck Surface Protocol v1.

There is one client for each profile. A `Sign` shows, a `Dashboard` also has the timeline, a
`Controller` answers prompts, and a `Reader` works offline. `deckwire.aio` has them for asyncio.

    with deckwire.Sign() as deck:
        for state in deck.states():
            print(state.status)
"""

from typing import TYPE_CHECKING

from . import _native
from ._blocking import *
from ._errors import *
from ._record import OpenEnum as OpenEnum
from ._record import Record as Record
from ._records import *
from ._values import *

__version__: str = _native.VERSION

if TYPE_CHECKING:
    from . import aio as aio
else:

    def __getattr__(name: str) -> object:
        # Importing asyncio takes a small board most of a second, and a blocking sign needs none.
        if name == "aio":
            import deckwire.aio

            return deckwire.aio
        raise AttributeError(f"module 'deckwire' has no attribute {name!r}")
