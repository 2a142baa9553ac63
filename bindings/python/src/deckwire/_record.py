"""The bases of the generated records and enums, and how they are read from JSON."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from enum import Enum
from types import UnionType
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

if TYPE_CHECKING:
    from typing_extensions import Self

T = TypeVar("T")
Decoder = Callable[[Any], Any]
Fields = dict[str, tuple[str, Decoder | None]]
_AS_PARSED = (str, int, bool, str | None, int | None, bool | None)
_DECODERS: dict[object, Decoder] = {}
_FIELD_DECODERS: dict[object, Fields] = {}
_NEW, _SET = object.__new__, object.__setattr__


class OpenEnum(str, Enum):
    """A string with known values. One from a later daemon is kept, and equals no known one."""

    if TYPE_CHECKING:
        _value_: str

        def __new__(cls, value: str) -> Self: ...

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        if not isinstance(value, str):
            return None
        # It is not registered, since a daemon could invent values without end.
        unknown = str.__new__(cls, value)
        unknown._name_ = "UNKNOWN"
        unknown._value_ = value
        return unknown

    @property
    def is_known(self) -> bool:
        """Whether this version of the package knows the value."""
        return type(self).__members__.get(self._name_) is self

    def __str__(self) -> str:
        return str.__str__(self)

    def __format__(self, format_spec: str) -> str:
        return format(str(self), format_spec)

    def __repr__(self) -> str:
        kind = type(self).__name__
        return f"{kind}.{self._name_}" if self.is_known else f"{kind}({str(self)!r})"

    def __reduce_ex__(self, proto: object) -> tuple[type[Self], tuple[str]]:
        return type(self), (str(self),)


class Record:
    """A frozen dataclass. Its `repr` leaves out the fields that are `None` or empty."""

    __slots__ = ()
    _tag: ClassVar[str | None] = None
    """In the base of a union, the key whose value tells its cases apart."""

    def to_dict(self) -> dict[str, Any]:
        """The record as plain data for `json.dumps`, with the protocol's camel-case keys."""
        data = {self._tag: getattr(self, self._tag)} if self._tag else {}
        for field in _fields(type(self)):
            value = getattr(self, field.name)
            if value is not None or field.default is not None:
                data[camel(field.name)] = _plain(value)
        return data

    def __repr__(self) -> str:
        values = ((f.name, getattr(self, f.name)) for f in _fields(type(self)) if f.repr)
        shown = ", ".join(f"{name}={value!r}" for name, value in values if value not in (None, ()))
        return f"{type(self).__name__}({shown})"


def camel(name: str) -> str:
    """The JSON key of a Python name."""
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def decode(kind: type[T], data: Any) -> T:
    """Builds a value of a generated type from what `json.loads` gave."""
    value: T = decoder(kind)(data)
    return value


def decoder(kind: object) -> Decoder:
    """The function that builds values of a type, made once for each type."""
    return _DECODERS.get(kind) or _DECODERS.setdefault(kind, _make_decoder(kind))


def edit(record: Any, rows: list[Any], places: list[int], columns: dict[str, list[Any]]) -> None:
    """Puts edited copies in these places. Each column has a new value for each place."""
    fields = _FIELD_DECODERS[record]
    copies = [rows[at].__dict__.copy() for at in places]
    for key, column in columns.items():
        name, read = fields[key]
        for copy, value in zip(copies, map(read, column) if read else column, strict=True):
            copy[name] = value
    for at, copy in zip(places, copies, strict=True):
        rows[at] = new = _NEW(record)
        _SET(new, "__dict__", copy)


def field_types(record: Any) -> dict[str, tuple[str, Any]]:
    """Each JSON key of a record, with its field's name and type."""
    hints = get_type_hints(record)
    return {camel(field.name): (field.name, hints[field.name]) for field in _fields(record)}


def _make_decoder(kind: Any) -> Decoder:
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        present = decoder(inner[0])
        return lambda data: None if data is None else present(data)
    if origin is tuple:
        item = decoder(inner[0])
        return lambda data: tuple(map(item, data))
    if isinstance(kind, type) and issubclass(kind, OpenEnum):
        known = {case.value: case for case in kind}
        return lambda data: known.get(data) or kind(data)
    if not (isinstance(kind, type) and issubclass(kind, Record)):
        scalar: Decoder = kind
        return scalar
    if not dataclasses.is_dataclass(kind):
        return _union_decoder(kind)
    return _record_decoder(kind)


def _record_decoder(record: Any) -> Decoder:
    fields = _FIELD_DECODERS[record] = _field_decoders(record)

    def build(data: dict[str, Any]) -> Any:
        values = {}
        for key, value in data.items():
            if key in fields:
                name, read = fields[key]
                values[name] = read(value) if read else value
        # `__init__` would set each absent field too, for which the class's default serves as well.
        new = _NEW(record)
        _SET(new, "__dict__", values)
        return new

    return build


def _field_decoders(record: Any) -> Fields:
    return {
        key: (name, None if hint in _AS_PARSED else decoder(hint))
        for key, (name, hint) in field_types(record).items()
    }


def _union_decoder(base: type[Record]) -> Decoder:
    tag = str(base._tag)
    cases = {getattr(case, tag): decoder(case) for case in base.__subclasses__()}
    return lambda data: cases[data[tag]](data)


def _fields(record: Any) -> tuple[dataclasses.Field[Any], ...]:
    return dataclasses.fields(record)


def _plain(value: object) -> object:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, tuple | bytes):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, str) else value
