"""Read a protocol buffer by its field numbers, without a schema or the protobuf library."""

from collections import defaultdict

# These are the wire types, which say how a field's value is encoded.
_VARINT = 0
_FIXED_64 = 1
_LENGTH_DELIMITED = 2
_FIXED_32 = 5

# A map is a list of messages that have these two fields.
MAP_KEY = 1
MAP_VALUE = 2


class Message:
    """A message gives its fields by number. A missing field reads as empty, or as 0.

    Bytes that are not a message raise `ValueError` or `IndexError`.
    """

    def __init__(self, content: bytes | memoryview = b"") -> None:
        self._fields: dict[int, list[int | memoryview]] = defaultdict(list)
        view = memoryview(content)
        position = 0
        while position < len(view):
            key, position = _varint(view, position)
            field, wire_type = key >> 3, key & 0b111
            value, position = _value(view, position, wire_type)
            self._fields[field].append(value)

    def messages(self, field: int) -> list["Message"]:
        """Return the messages in a repeated field."""
        return [Message(each) for each in self._fields[field] if not isinstance(each, int)]

    def message(self, field: int) -> "Message":
        """Return the message in a field."""
        return next(iter(self.messages(field)), Message())

    def texts(self, field: int) -> list[str]:
        """Return the strings in a repeated field."""
        return [
            str(each, "utf-8", errors="replace")
            for each in self._fields[field]
            if not isinstance(each, int)
        ]

    def text(self, field: int) -> str:
        """Return the string in a field."""
        return next(iter(self.texts(field)), "")

    def numbers(self, field: int) -> list[int]:
        """Return the signed integers in a repeated field, whether it is packed or not."""
        unsigned = []
        for each in self._fields[field]:
            if isinstance(each, int):
                unsigned.append(each)
                continue
            position = 0
            while position < len(each):
                value, position = _varint(each, position)
                unsigned.append(value)
        # A negative number is stored as its two's complement in 64 bits.
        return [value - (value >> 63) * 2**64 for value in unsigned]

    def number(self, field: int) -> int:
        """Return the signed integer in a field."""
        return next(iter(self.numbers(field)), 0)

    def map(self, field: int) -> dict[str, "Message"]:
        """Return a field that maps strings to messages."""
        return {entry.text(MAP_KEY): entry.message(MAP_VALUE) for entry in self.messages(field)}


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
