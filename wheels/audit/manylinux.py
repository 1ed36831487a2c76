"""The manylinux and musllinux policies, read from the installed auditwheel to stay current."""

import functools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import resources
from typing import Any

from tftool.wheels.archive.tags import parse_platform
from tftool.wheels.binaries import Binary

_LOADER = re.compile(r"ld-linux.*|ld64\.so\.\d|ld-musl-.*")
_MUSL = re.compile(r"libc\.so|libc\.musl-.*|.*ld-musl-.*")


@dataclass(frozen=True)
class LinuxPolicy:
    """The libraries and symbol versions that one manylinux or musllinux tag promises."""

    family: str
    version: tuple[int, ...]
    architecture: str
    libraries: frozenset[str]
    symbol_versions: dict[str, list[str]]
    forbidden: dict[str, list[str]]

    @property
    def tag(self) -> str:
        return f"{self.family}_{self.version[0]}_{self.version[1]}_{self.architecture}"

    def allows(self, library: str) -> bool:
        """Return whether every system of this policy has the library."""
        is_musl = self.family == "musllinux" and _MUSL.fullmatch(library)
        return library in self.libraries or bool(is_musl or _LOADER.fullmatch(library))

    def violations(self, binary: Binary, bundled: set[str]) -> Iterator[str]:
        """Yield what the binary needs from the system that the policy does not promise."""
        needs = (*binary.needed, binary.loader)
        if self.family == "manylinux" and any(map(_MUSL.fullmatch, needs)):
            yield "musl"
        if self.family == "musllinux" and "libc.so.6" in needs:
            yield "glibc"
        for library, versions in binary.versions.items():
            if library not in bundled and not _LOADER.fullmatch(library):
                yield from (version for version in versions if not self._has(version))
        for library in set(binary.needed) - bundled:
            yield from sorted(binary.imports.intersection(self.forbidden.get(library, ())))
        yield from binary.imports & {"PyFPE_jbuf"}

    def _has(self, symbol_version: str) -> bool:
        prefix, _, version = symbol_version.partition("_")
        if prefix == "GLIBC" and (numbers := re.match(r"(\d{1,9})\.(\d{1,9})", version)):
            return self.family != "manylinux" or (int(numbers[1]), int(numbers[2])) <= self.version
        return prefix not in self.symbol_versions or version in self.symbol_versions[prefix]


def policy_for(tag: str) -> LinuxPolicy | None:
    """Return what a platform tag promises, or None if it is not manylinux or musllinux.

    A version between two known policies gets the libraries of the older one.
    """
    platform = parse_platform(tag)
    if platform.system not in ("manylinux", "musllinux") or len(platform.version) != 2:
        return None
    if not (known := known_policies(platform.system, platform.machine)):
        return None
    nearest = [policy for policy in known if policy.version <= platform.version] or known[:1]
    return replace(nearest[-1], version=platform.version)


def known_policies(family: str, architecture: str) -> list[LinuxPolicy]:
    """Return auditwheel's policies for one family and architecture, the oldest first."""
    policies = [
        LinuxPolicy(
            family=family,
            version=parse_platform(entry["name"]).version,
            architecture=architecture,
            libraries=frozenset(entry["lib_whitelist"]),
            symbol_versions=entry["symbol_versions"][architecture],
            forbidden=entry["blacklist"],
        )
        for entry in _entries(family)
        if architecture in entry["symbol_versions"]
    ]
    return sorted(policies, key=lambda policy: policy.version)


@functools.cache
def _entries(family: str) -> Any:
    return json.loads((resources.files("auditwheel") / f"policy/{family}-policy.json").read_bytes())
