"""How calls and their arguments cross to the native module."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._errors import InvalidArgument
from ._record import Record, camel
from ._records import ErrorCode

Start = Callable[[str, str, _native.Bell], _native.Call]
"""Starts a call by name: a client's `call`, or `call_function`."""

Urls = str | Iterable[str] | None
StrPath = str | os.PathLike[str]


def encode(**args: object) -> str:
    """The arguments as JSON. Their types are checked on the other side, once for all languages."""
    try:
        named = {camel(name): value for name, value in args.items()}
        return json.dumps(named, default=_plain, allow_nan=False)
    except ValueError:
        raise invalid("A number must be finite.") from None


def call_now(start: Start, name: str, /, **args: object) -> Any:
    """Makes a call that never waits."""
    result = start(name, encode(**args), _native.Bell()).result()
    assert result is not None, f"{name} needs a wait"
    return json.loads(result)


def url_list(urls: Urls) -> object:
    """One address, several or none, as a list."""
    return [urls] if isinstance(urls, str) else urls or []


def well_formed(text: object) -> object:
    """Text without lone surrogates, which a file's name can hold and Rust's text cannot."""
    if not isinstance(text, str):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def absolute(path: StrPath) -> str:
    """A path that does not move with a later `os.chdir`. An empty one stays so, to be refused."""
    return os.fspath(path) and str(Path(path).absolute())


def seconds(timeout: float | None) -> float:
    """A checked timeout, which is infinite if there is none."""
    if timeout is None:
        return math.inf
    if not (isinstance(timeout, int | float) and timeout >= 0):
        raise invalid("A timeout is a number of seconds from 0, or None for no limit.")
    return timeout


def milliseconds(timeout: float | None) -> float | None:
    """A checked timeout, as the native module takes it."""
    limit = seconds(timeout) * 1000
    return limit if limit < math.inf else None


def invalid(message: str) -> InvalidArgument:
    """The error for a mistake that is found on this side."""
    return InvalidArgument(message, ErrorCode.INVALID_ARGUMENT)


def _plain(value: object) -> object:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return {"hex": value.hex()}
    if isinstance(value, Iterable) and not isinstance(value, Mapping):
        return list(value)
    # No argument takes this, so the error will name the argument and the type that it needs.
    return [[]]
