"""The exceptions: one class for each group of codes that callers treat alike."""

from __future__ import annotations

from ._records import ErrorCode, ErrorKind

__all__ = [
    "Error",
    "InvalidArgument",
    "Refused",
    "Timeout",
    "Unauthorized",
    "Unconfirmed",
    "Unreachable",
]


class Error(Exception):
    """Any failure of Deckwire. Its message names the cause and never holds a token."""

    code: ErrorCode
    """What went wrong. Codes are stable, and messages are not."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = ErrorCode(code)

    def __reduce__(self) -> tuple[type[Error], tuple[str, str]]:
        return type(self), (str(self), str(self.code))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r}, code={str(self.code)!r})"


class Refused(Error):
    """The call was refused, and nothing was sent or recorded."""


class InvalidArgument(Error, ValueError):
    """An address, option or argument cannot be used."""


class Unreachable(Error):
    """No daemon answers, or what answers is not one."""


class Unauthorized(Error):
    """The daemon refused the token, or needs one."""


class Unconfirmed(Error):
    """A wait ended with no confirmation. A command may have been delivered."""


class Timeout(Unconfirmed, TimeoutError):
    """The `timeout` passed."""


# A traceback should give the name to catch.
for _name in __all__:
    globals()[_name].__module__ = "deckwire"

_CLASSES: dict[str, type[Error]] = {
    ErrorKind.REFUSED: Refused,
    ErrorKind.INVALID: InvalidArgument,
    ErrorKind.UNREACHABLE: Unreachable,
    ErrorKind.UNAUTHORIZED: Unauthorized,
    ErrorKind.UNCONFIRMED: Unconfirmed,
}


def from_native(kind: str, code: str, message: str) -> Error:
    """The exception for an error of the native module, which calls this."""
    return (Timeout if code == ErrorCode.TIMEOUT else _CLASSES.get(kind, Error))(message, code)
