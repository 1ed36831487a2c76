"""Assertions that say what they got."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Iterator


def equal(actual: Any, expected: Any) -> None:
    """Assert equality. Tensors, arrays and shapes compare as the plain values that they hold."""
    assert plain(actual) == plain(expected), f"got {plain(actual)!r}, not {plain(expected)!r}"


def close(actual: Any, expected: Any, tolerance: float = 1e-5) -> None:
    """Assert that two arrays have the same shape, and values within the tolerance."""
    import numpy

    actual, expected = numpy.asarray(actual), numpy.asarray(expected)
    equal(actual.shape, expected.shape)
    assert numpy.allclose(actual, expected, 0, tolerance), f"got {actual!r}, not {expected!r}"


@contextmanager
def raises(kind: type[BaseException], words: str = "") -> Iterator[None]:
    """Assert that the block raises exactly this type, with these words in its message."""
    try:
        yield
    except kind as error:
        assert type(error) is kind and words in str(error), f"got {error!r}"
    else:
        raise AssertionError(f"no {kind.__name__} was raised")


def plain(value: Any) -> Any:
    """Convert a tensor, an array or a shape to plain Python values."""
    for conversion in ("numpy", "tolist", "as_list"):
        if hasattr(value, conversion):
            value = getattr(value, conversion)()
    return [plain(item) for item in value] if isinstance(value, (list, tuple)) else value
