"""Which machines a platform tag stands for, and which of a wheel's binaries are meant for them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tftool.wheels.archive.tags import parse_platform
from tftool.wheels.binaries import Binary

if TYPE_CHECKING:
    from tftool.wheels.audit.scan import Native, Scan

_WINDOWS_ARCHITECTURES = {"32": "win32", "amd64": "amd64", "arm64": "arm64"}
_SYSTEMS = {
    "ELF": ("linux", "Linux", "posix"),
    "Mach-O": ("darwin", "Darwin", "posix"),
    "PE": ("win32", "Windows", "nt"),
}


@dataclass(frozen=True)
class Host:
    """A kind of machine: its platform tag, and the format and architecture of its binaries."""

    platform: str
    format: str
    architecture: str

    def runs(self, binary: Binary) -> bool:
        """Return whether this machine can load a binary."""
        return (binary.format, binary.architecture) == (self.format, self.architecture)

    def takes(self, platform: str) -> bool:
        """Return whether a new enough machine of this kind installs wheels for a platform tag."""
        own, other = parse_platform(self.platform), parse_platform(platform)
        is_either_linux = own.is_linux and other.is_linux and "linux" in (own.system, other.system)
        has_system = own.system == other.system or is_either_linux
        processors = {self.architecture, own.machine}
        return platform == "any" or (has_system and not processors.isdisjoint(other.processors))

    @property
    def markers(self) -> dict[str, str]:
        """The values that requirements' markers have on this machine."""
        sys_platform, system, os_name = _SYSTEMS[self.format]
        is_windows = self.format == "PE"
        return {
            "sys_platform": sys_platform,
            "platform_system": system,
            "os_name": os_name,
            "platform_machine": self.architecture.upper() if is_windows else self.architecture,
        }

    def binaries(self, scan: "Scan") -> Iterator[tuple["Native", Binary]]:
        """Yield the wheel's binaries that this machine can load, each with its file."""
        return ((n, binary) for n in scan.natives for binary in n.binaries if self.runs(binary))


def hosts(scan: "Scan") -> list[Host]:
    """Return the machines that the wheel's tags name, if tftool can read binaries for them."""
    found = []
    for tag in sorted({tag.platform for tag in scan.wheel.tags}):
        platform = parse_platform(tag)
        for processor in filter(None, platform.processors):
            if platform.is_linux:
                found.append(Host(tag, "ELF", processor.replace("armv6l", "armv7l")))
            elif platform.system == "macosx" and processor in ("x86_64", "arm64", "i386"):
                found.append(Host(tag, "Mach-O", processor))
            elif platform.system == "win" and processor in _WINDOWS_ARCHITECTURES:
                found.append(Host(tag, "PE", _WINDOWS_ARCHITECTURES[processor]))
    return found
