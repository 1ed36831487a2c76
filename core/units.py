"""Sizes and ages as people write them."""

import re
from collections.abc import Mapping

from tftool.errors import UsageError

_BYTES = {
    "": 1,
    "b": 1,
    **{f"{prefix}b": 1000**power for power, prefix in enumerate("kmgt", 1)},
    **{f"{prefix}ib": 1024**power for power, prefix in enumerate("kmgt", 1)},
    **{prefix: 1024**power for power, prefix in enumerate("kmgt", 1)},
}
_DAY = 86400
_SECONDS = {"": _DAY, "s": 1, "m": 60, "h": 3600, "d": _DAY, "w": 7 * _DAY}


def parse_size(text: str) -> int:
    """Return the bytes in a size such as `300MiB` or `2GB`."""
    return round(_parse(text, _BYTES, "a size, such as 300MiB or 2GB"))


def parse_age(text: str) -> float:
    """Return the seconds in an age such as `12h`. A bare number counts days."""
    return _parse(text, _SECONDS, "an age, such as 12h, 30d or 2w")


def parse_share(text: str) -> float:
    """Return the fraction in a percentage such as `20%`."""
    return _parse(text, {"%": 0.01}, "a percentage, such as 20%")


def format_size(size: float) -> str:
    """Write a number of bytes for people, such as `1.5 MiB`."""
    if size < 1024:
        return f"{size:.0f} B"
    for unit in ("KiB", "MiB", "GiB", "TiB"):  # noqa: B007
        size /= 1024
        if size < 1024:
            break
    return f"{size:.1f} {unit}"


def _parse(text: str, units: Mapping[str, float], expected: str) -> float:
    match = re.fullmatch(r"(\d{1,20}(?:\.\d+)?)\s*([a-z%]*)", text.strip().lower())
    if not match or match[2] not in units:
        raise UsageError(f"{text!r} is not {expected}.")
    return float(match[1]) * units[match[2]]
