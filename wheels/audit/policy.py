"""The manylinux and musllinux policies, read from the installed auditwheel to stay current."""

import functools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import resources
from typing import Any

from tftool.wheels.binaries import Binary

_LEGACY = {
    "manylinux1": "manylinux_2_5",
    "manylinux2010": "manylinux_2_12",
    "manylinux2014": "manylinux_2_17",
}
_LOADER = re.compile(r"ld-linux.*|ld64\.so\.\d|ld-musl-.*")
_MUSL = re.compile(r"libc\.so|libc\.musl-.*|.*ld-musl-.*")


@dataclass(frozen=True)
class Policy:
    family: str
    version: tuple[int, int]
    architecture: str
    libraries: frozenset[str]
    symbol_versions: dict[str, list[str]]
    forbidden: dict[str, list[str]]

    @property
    def tag(self) -> str:
        return f"{self.family}_{self.version[0]}_{self.version[1]}_{self.architecture}"

    def allows(self, library: str) -> bool:
        is_musl = self.family == "musllinux" and _MUSL.fullmatch(library)
        return library in self.libraries or bool(is_musl or _LOADER.fullmatch(library))

    def violations(self, binary: Binary, bundled: set[str]) -> Iterator[str]:
        """What the binary needs from the system, beyond what the policy promises."""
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


def policy_for(platform: str) -> Policy | None:
    """The promise of a platform tag. One between two known policies gets the older's libraries."""
    legacy, _, architecture = platform.partition("_")
    platform = f"{_LEGACY[legacy]}_{architecture}" if legacy in _LEGACY else platform
    if not (tag := re.fullmatch(r"(manylinux|musllinux)_(\d{1,9})_(\d{1,9})_(\w+)", platform)):
        return None
    version, known = (int(tag[2]), int(tag[3])), known_policies(tag[1], tag[4])
    if not known:
        return None
    nearest = [policy for policy in known if policy.version <= version] or known[:1]
    return replace(nearest[-1], version=version)


def known_policies(family: str, architecture: str) -> list[Policy]:
    """Oldest first."""
    policies = [
        Policy(
            family,
            (int(entry["name"].split("_")[1]), int(entry["name"].split("_")[2])),
            architecture,
            frozenset(entry["lib_whitelist"]),
            entry["symbol_versions"][architecture],
            entry["blacklist"],
        )
        for entry in _entries(family)
        if architecture in entry["symbol_versions"]
    ]
    return sorted(policies, key=lambda policy: policy.version)


@functools.cache
def _entries(family: str) -> Any:
    return json.loads((resources.files("auditwheel") / f"policy/{family}-policy.json").read_bytes())
