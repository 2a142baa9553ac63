"""The prompt on screen."""

from __future__ import annotations

from typing import Any

from .. import _native
from .._calls import call_now
from .._record import decode
from .._records import Outcome, ShownPrompt
from .._values import Answer
from ._wait import call


class Screen:
    """Chooses the prompt to show, and answers only the one that it last gave out.

    Call `show` each time that you draw, and draw what it gives. A press within 400 ms of a new
    prompt, or of another press, is refused as `too_soon`. Get one from `Controller.screen`.
    """

    def __init__(self, client: _native.Client) -> None:
        self._client = client

    # Generated from the table: Screen.

    def show(self) -> ShownPrompt | None:
        """The prompt to draw now, if one waits. It stays the same one until it ends."""
        found = call_now(self._client.call, "show")
        return None if found is None else decode(ShownPrompt, found)

    def show_next(self) -> ShownPrompt | None:
        """Turns to the next prompt, and gives it to draw."""
        found = call_now(self._client.call, "showNext")
        return None if found is None else decode(ShownPrompt, found)

    def show_session(self, session_id: str) -> ShownPrompt | None:
        """Turns to a session's prompt if it has one, and gives what to draw."""
        found = call_now(self._client.call, "showSession", session_id=session_id)
        return None if found is None else decode(ShownPrompt, found)

    def prefer(self, agent: str | None = None) -> ShownPrompt | None:
        """Prefers one agent's prompts from now on, or nobody's, and gives what to draw."""
        found = call_now(self._client.call, "prefer", agent=agent)
        return None if found is None else decode(ShownPrompt, found)

    def highlight(self, steps: int) -> ShownPrompt | None:
        """Moves the highlight among the options, around either end, and gives what to draw."""
        found = call_now(self._client.call, "highlight", steps=steps)
        return None if found is None else decode(ShownPrompt, found)

    def scrolls(self) -> None:
        """Says that the surface scrolls. Each prompt can then only be refused until it was seen."""
        call_now(self._client.call, "scrolls")

    def see(self, showing: int, start: bool, end: bool) -> ShownPrompt | None:
        """Says whether the start and the end of a `showing` are in view, and gives what to draw.

        Call it after each drawing and each scroll. It implies `scrolls`.
        """
        found = call_now(self._client.call, "see", showing=showing, start=start, end=end)
        return None if found is None else decode(ShownPrompt, found)

    def touch(self) -> None:
        """Says that a finger went down, anywhere. The next press counts from this moment."""
        call_now(self._client.call, "touch")

    async def press(self, button: str) -> Outcome:
        """Answers the prompt on screen with `once`, `always`, `reject` or `highlighted`."""
        found = await self._call("press", button=button)
        return decode(Outcome, found)

    async def choose(self, choice: Answer) -> Outcome:
        """Gives the prompt on screen any answer, such as an option that was tapped."""
        found = await self._call("choose", choice=choice)
        return decode(Outcome, found)

    # End of generated code.

    async def _call(self, name: str, /, **args: object) -> Any:
        return await call(self._client.call, name, **args)
