"""Recognising AVX-512 code by its bytes, without a disassembler."""

import re

from tftool.wheels.binaries import elf
from tftool.wheels.binaries.model import Source

# The commonest instructions with an EVEX prefix, which starts with 0x62. Random bytes match about
# once in a gigabyte.
_EVEX = re.compile(
    rb"\x62(?:"
    rb"[\xf1\xe1\xd1\xc1\xb1\x71\x61][\x7c-\x7f\xfd-\xff][\x08\x28\x48]"
    rb"[\x10\x11\x28\x29\x6f\x7f]"  # moves
    rb"|[\xf2\xe2\xd2][\x7d\xfd][\x08\x28\x48][\x18\x19\x58\x59\x7a-\x7c]"  # broadcasts
    rb")"
)
_ENOUGH = 4
_BLOCK = 1024**2


def has_avx512(source: Source) -> bool:
    """Return whether a file is ELF, and its code has several AVX-512 instructions."""
    found = 0
    for code in elf.code_ranges(source) if source.read(0, 4) == elf.MAGIC else ():
        for start in range(code.start, min(code.stop, source.size), _BLOCK):
            found += len(_EVEX.findall(source.read(start, min(_BLOCK, code.stop - start))))
            if found >= _ENOUGH:
                return True
    return False
