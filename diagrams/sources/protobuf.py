"""Reading a protocol buffer by its field numbers, with no schema and no TensorFlow."""

from collections import defaultdict


class Message:
    """Raises `ValueError` or `IndexError` for bytes that are none. A missing field is empty."""

    def __init__(self, content: bytes | memoryview = b"") -> None:
        self._fields: dict[int, list[int | memoryview]] = defaultdict(list)
        view, position = memoryview(content), 0
        while position < len(view):
            key, position = _varint(view, position)
            if key & 7 not in (0, 1, 2, 5):
                raise ValueError("it is not a protocol buffer")
            if key & 7 == 0:
                value, position = _varint(view, position)
                self._fields[key >> 3].append(value)
                continue
            size, position = (
                _varint(view, position) if key & 7 == 2 else (8 if key & 7 == 1 else 4, position)
            )
            if position + size > len(view):
                raise ValueError("it is truncated")
            self._fields[key >> 3].append(view[position : position + size])
            position += size

    def messages(self, number: int) -> list["Message"]:
        return [Message(each) for each in self._fields[number] if not isinstance(each, int)]

    def message(self, number: int) -> "Message":
        return next(iter(self.messages(number)), Message())

    def texts(self, number: int) -> list[str]:
        return [
            str(each, "utf-8", "replace")
            for each in self._fields[number]
            if not isinstance(each, int)
        ]

    def text(self, number: int) -> str:
        return next(iter(self.texts(number)), "")

    def numbers(self, number: int) -> list[int]:
        """Packed or not."""
        found = []
        for each in self._fields[number]:
            position = 0
            if isinstance(each, int):
                found.append(each)
            while not isinstance(each, int) and position < len(each):
                value, position = _varint(each, position)
                found.append(value)
        return [value - (value >> 63 << 64) for value in found]

    def number(self, number: int) -> int:
        return next(iter(self.numbers(number)), 0)

    def map(self, number: int) -> dict[str, "Message"]:
        return {entry.text(1): entry.message(2) for entry in self.messages(number)}


def _varint(view: memoryview, position: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte, position = view[position], position + 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, position
    raise ValueError("it is not a protocol buffer")
