"""Which machines a platform tag stands for, and which of a wheel's binaries are meant for them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tftool.wheels.audit.scan import Native, Scan
from tftool.wheels.binaries import Binary

_MAC_ARCHITECTURES = {"universal2": ("x86_64", "arm64"), "intel": ("x86_64",)}


@dataclass(frozen=True)
class Host:
    platform: str
    format: str
    architecture: str

    def runs(self, binary: Binary) -> bool:
        return (binary.format, binary.architecture) == (self.format, self.architecture)

    def binaries(self, scan: Scan) -> Iterator[tuple[Native, Binary]]:
        return ((n, binary) for n in scan.natives for binary in n.binaries if self.runs(binary))


def hosts(scan: Scan) -> list[Host]:
    """None for `any`, or for a platform whose binaries tftool cannot read."""
    found = []
    for platform in sorted({tag.platform for tag in scan.wheel.tags}):
        if tag := re.fullmatch(r"(?:many|musl)?linux(?:\d+|_\d+_\d+)?_(\w+)", platform):
            found.append(Host(platform, "ELF", tag[1].replace("armv6l", "armv7l")))
        elif tag := re.fullmatch(r"macosx_\d+_\d+_(x86_64|arm64|i386|universal2|intel)", platform):
            found += [Host(platform, "Mach-O", a) for a in _MAC_ARCHITECTURES.get(tag[1], [tag[1]])]
        elif platform in ("win32", "win_amd64", "win_arm64"):
            found.append(Host(platform, "PE", platform.removeprefix("win_")))
    return found
