"""This module has what the diagrams of Keras models and of SavedModels share."""

from collections.abc import Sequence

from tftool.diagrams.graph import Appearance

INPUT = Appearance("green", meaning="input")
OUTPUT = Appearance("amber", meaning="output")


def describe_tensor(dtype: str, shape: Sequence[int | None] | None) -> str:
    """Return a text such as `float32 [?, 28, 28]`. An unknown dtype or shape is left out."""
    if shape is None:
        return dtype.strip()
    sizes = ", ".join("?" if size is None or size < 0 else str(size) for size in shape)
    return f"{dtype} [{sizes}]".strip()
