"""The machines that a platform tag stands for, and the binaries and requirements meant for them."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement

from tftool.wheels.archive.tags import is_stable_abi, parse_platform, python_version
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.binaries import Binary

if TYPE_CHECKING:
    from tftool.wheels.audit.scan import Native, Scan

_WINDOWS_ARCHITECTURES = {"32": "win32", "amd64": "amd64", "arm64": "arm64"}
_SYSTEMS = {
    "ELF": ("linux", "Linux", "posix"),
    "Mach-O": ("darwin", "Darwin", "posix"),
    "PE": ("win32", "Windows", "nt"),
}
_NEWEST_MINOR = 20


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


COMMON_HOSTS = (
    Host("linux_x86_64", "ELF", "x86_64"),
    Host("macosx_14_0_arm64", "Mach-O", "arm64"),
    Host("win_amd64", "PE", "amd64"),
)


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


def loadable(scan: "Scan") -> Iterator[tuple["Native", Binary]]:
    """Yield the binaries that each of the tagged machines can load, each with its file."""
    return (each for host in hosts(scan) for each in host.binaries(scan))


def pythons_of(wheel: Wheel) -> list[tuple[int, ...]]:
    """Return the versions of Python 3 that the wheel installs on."""
    oldest = wheel.oldest_python or (3, 0)
    if any(is_stable_abi(tag) or tag.interpreter.startswith("py") for tag in wheel.tags):
        admitted = range(oldest[1], _NEWEST_MINOR + 1)
        return [(3, minor) for minor in admitted if f"3.{minor}" in wheel.admitted_pythons]
    return sorted({python_version(tag) for tag in wheel.tags} - {()})


def requirements_on(
    wheel: Wheel, host: Host, python: tuple[int, ...], extras: Iterable[str] = ()
) -> list[Requirement]:
    """Return the requirements whose markers hold on a host and a Python, with these extras."""
    version = ".".join(map(str, python))
    markers = host.markers | {"python_version": version, "python_full_version": f"{version}.99"}
    environments = [markers | {"extra": extra} for extra in ("", *extras)]

    def applies(requirement: Requirement) -> bool:
        try:
            return not requirement.marker or any(map(requirement.marker.evaluate, environments))
        except (UndefinedComparison, UndefinedEnvironmentName):
            return False  # `audit.metadata` reports it

    return list(filter(applies, wheel.requirements))


def requirements_on_any(
    wheel: Wheel, host: Host, pythons: Iterable[tuple[int, ...]], extras: Collection[str]
) -> set[Requirement]:
    """Return the requirements whose markers hold on a host with any of these Pythons."""
    return {each for python in pythons for each in requirements_on(wheel, host, python, extras)}
