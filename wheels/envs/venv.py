"""A venv and the distributions installed in it."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from packaging.metadata import RawMetadata, parse_email
from packaging.utils import canonicalize_name

from tftool.wheels.envs.interpreters import Interpreter


@dataclass(frozen=True)
class Distribution:
    dist_info: Path

    @property
    def name(self) -> str:
        return canonicalize_name(self.dist_info.stem.rpartition("-")[0])

    @cached_property
    def metadata(self) -> RawMetadata:
        return parse_email((self.dist_info / "METADATA").read_bytes())[0]

    @cached_property
    def files(self) -> list[str]:
        """Relative to site-packages."""
        text = (self.dist_info / "RECORD").read_text(encoding="utf-8", errors="replace")
        return [row[0] for row in csv.reader(text.splitlines()) if row]


@dataclass(frozen=True)
class Venv:
    root: Path
    interpreter: Interpreter

    @property
    def bin(self) -> Path:
        return self.root / "bin"

    @property
    def python(self) -> Path:
        return self.bin / "python"

    @cached_property
    def site_packages(self) -> Path:
        return next(self.root.glob("lib/*/site-packages"))

    @cached_property
    def distributions(self) -> dict[str, Distribution]:
        """As they were when first asked for, which is before any test runs."""
        found = map(Distribution, sorted(self.site_packages.glob("*.dist-info")))
        return {distribution.name: distribution for distribution in found}
