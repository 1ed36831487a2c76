"""Encrypted Python code, which PyPI refuses."""

import re
from collections.abc import Callable

_LARGEST_SCANNED = 5 * 1024**2
# No marker is spelt out here, or PyPI would refuse this very file.
_PYARMOR = re.compile(rb"__pyarmor_(?:_\(__name__, __file__,|(?:enter|exit|assert|bcc)__)")
_PYE_BEGIN, _PYE_END = (b"---%s PYE FILE---" % word for word in (b"BEGIN", b"END"))


def encrypted_with(path: str, size: int, read_start: Callable[[int], bytes]) -> str:
    """Return the name of the tool that encrypted a file, or "" if PyPI would find none."""
    if size > _LARGEST_SCANNED or not path.lower().endswith((".py", ".pye")):
        return ""
    content = read_start(size)
    if b"pyarmor" in content and _PYARMOR.search(content):
        return "PyArmor"
    return "SourceDefender" if _PYE_BEGIN in content and _PYE_END in content else ""
