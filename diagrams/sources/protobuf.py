"""Read a protocol buffer without the protobuf library."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

# These are the wire types, which say how a field's value is encoded.
_VARINT = 0
_FIXED_64 = 1
_LENGTH_DELIMITED = 2
_FIXED_32 = 5

Schema = Mapping[str, tuple[int, Any]]
"""The number and the kind of each field of a message, by the field's name.

A kind is `int`, `str`, another schema or a `Map`. That of a repeated field is in a list: `[str]`.
"""


class Map(NamedTuple):
    """This is the kind of a field that maps keys of one kind to values of another."""

    key: Any
    value: Any


class Message:
    """A message has its fields as attributes. A missing field reads as empty, or as 0.

    A field is decoded only when it is read. Bytes that are not a message raise `ValueError` or
    `IndexError`.
    """

    def __init__(self, schema: Schema, content: bytes | memoryview = b"") -> None:
        self._schema = schema
        self._fields: dict[int, list[int | memoryview]] = defaultdict(list)
        view = memoryview(content)
        position = 0
        while position < len(view):
            key, position = _varint(view, position)
            number, wire_type = key >> 3, key & 0b111
            value, position = _value(view, position, wire_type)
            self._fields[number].append(value)

    def __getattr__(self, name: str) -> Any:
        number, kind = self._schema[name]
        values = self._fields[number]
        if isinstance(kind, list):
            return _decode(values, kind[0])
        if isinstance(kind, Map):
            entries = _decode(values, {"key": (1, kind.key), "value": (2, kind.value)})
            return {entry.key: entry.value for entry in entries}
        if decoded := _decode(values, kind):
            return decoded[0]
        return kind() if kind in (int, str) else Message(kind)


def _decode(values: list[int | memoryview], kind: Any) -> list[Any]:
    """Return the values of one field as integers, strings or messages."""
    if kind is int:
        # A negative number is stored as its two's complement in 64 bits.
        return [number - (number >> 63) * 2**64 for each in values for number in _unpack(each)]
    views = [each for each in values if not isinstance(each, int)]
    if kind is str:
        return [str(view, "utf-8", errors="replace") for view in views]
    return [Message(kind, view) for view in views]


def _unpack(value: int | memoryview) -> Iterator[int]:
    """Yield an integer, or each of several that are packed into one value."""
    if isinstance(value, int):
        yield value
        return
    position = 0
    while position < len(value):
        number, position = _varint(value, position)
        yield number


def _value(view: memoryview, position: int, wire_type: int) -> tuple[int | memoryview, int]:
    """Return the value of the field at this position, and the position after it."""
    if wire_type == _VARINT:
        return _varint(view, position)
    if wire_type == _LENGTH_DELIMITED:
        size, position = _varint(view, position)
    elif wire_type == _FIXED_64:
        size = 8
    elif wire_type == _FIXED_32:
        size = 4
    else:
        raise ValueError("it is not a protocol buffer")
    end = position + size
    if end > len(view):
        raise ValueError("it is truncated")
    return view[position:end], end


def _varint(view: memoryview, position: int) -> tuple[int, int]:
    """Return the variable-length integer at this position, and the position after it."""
    value = 0
    for shift in range(0, 70, 7):
        byte, position = view[position], position + 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, position
    raise ValueError("it is not a protocol buffer")
