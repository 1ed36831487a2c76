"""What the diagrams of models share."""

from collections.abc import Sequence

from tftool.diagrams.graph import Look

INPUT, OUTPUT = Look("green", meaning="input"), Look("amber", meaning="output")


def describe_tensor(dtype: str, shape: Sequence[int | None] | None) -> str:
    """Such as `float32 [?, 28, 28]`, less what is unknown."""
    sizes = ", ".join("?" if size is None or size < 0 else str(size) for size in shape or ())
    return f"{dtype} {f'[{sizes}]' if shape is not None else ''}".strip()
