"""A distribution as it lies in site-packages."""

import csv
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from packaging.metadata import RawMetadata, parse_email
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tftool.wheels.archive.modules import Module, find_modules
from tftool.wheels.archive.wheel import parse_requirements


@dataclass(frozen=True)
class Distribution:
    """An installed distribution, known by its `.dist-info` folder."""

    dist_info: Path

    @property
    def name(self) -> str:
        return canonicalize_name(self.dist_info.stem.rpartition("-")[0])

    @property
    def version(self) -> str:
        return self.dist_info.stem.rpartition("-")[2]

    @property
    def site_packages(self) -> Path:
        return self.dist_info.parent

    @cached_property
    def metadata(self) -> RawMetadata:
        return parse_email((self.dist_info / "METADATA").read_bytes())[0]

    @cached_property
    def requirements(self) -> list[Requirement]:
        """The requirements that parse, whatever their markers say."""
        return parse_requirements(self.metadata)

    @cached_property
    def files(self) -> list[str]:
        """The paths in its RECORD, which count from site-packages."""
        text = (self.dist_info / "RECORD").read_text(encoding="utf-8", errors="replace")
        return [row[0] for row in csv.reader(text.splitlines()) if row]

    @cached_property
    def linked_files(self) -> list[str]:
        """Those that were hard links into the cache when this was first read, at the install.

        A file stays among them if the cache evicts its own link, which it does to a changed file.
        """
        linked, site = [], str(self.site_packages)
        for file in self.files:
            with suppress(OSError):
                linked += [file] if os.lstat(f"{site}/{file}").st_nlink > 1 else []
        return linked

    @cached_property
    def modules(self) -> dict[str, Module]:
        return find_modules(self.files)
