"""A venv and the distributions installed in it."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tftool.system.files import any_length
from tftool.system.layout import PROGRAM_SUFFIX, VENV_PACKAGES, VENV_PYTHON, VENV_SCRIPTS
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.store.installed import Distribution


@dataclass(frozen=True)
class Venv:
    """A virtual environment, and the Python that it was made from."""

    root: Path
    interpreter: Interpreter

    @property
    def bin(self) -> Path:
        return self.root / VENV_SCRIPTS

    @property
    def python(self) -> Path:
        return self.root / VENV_PYTHON

    @cached_property
    def site_packages(self) -> Path:
        return next(self.root.glob(VENV_PACKAGES))

    @cached_property
    def distributions(self) -> dict[str, Distribution]:
        """What is installed, by name. It is read once, before any test can change it."""
        found = map(Distribution, sorted(self.site_packages.glob("*.dist-info")))
        return {distribution.name: distribution for distribution in found}

    @cached_property
    def contents(self) -> set[str]:
        """The path of each file and folder. It is read once, before anything runs here."""
        return self._paths()

    def has_added_files(self) -> bool:
        """Return whether what ran here has left anything but bytecode."""
        return any(not e.endswith((".pyc", "__pycache__")) for e in self._paths() - self.contents)

    def _paths(self) -> set[str]:
        walk = os.walk(any_length(self.root))
        return {
            os.path.join(folder, name) for folder, inner, files in walk for name in (*inner, *files)
        }

    def script(self, name: str) -> Path:
        """Return the program that an installer makes of a console script."""
        return self.bin / f"{name}{PROGRAM_SUFFIX}"

    def has_package(self, name: str) -> bool:
        """Return whether a top-level package or module is installed."""
        return (self.site_packages / name).is_dir() or any(self.site_packages.glob(f"{name}.*"))

    def versions(self, *, without: Collection[str] = ()) -> dict[str, str]:
        """Return the version of each installed package, by name."""
        return {name: d.version for name, d in self.distributions.items() if name not in without}


def as_pins(versions: dict[str, str]) -> list[str]:
    """Return a line `name==version` for each."""
    return [f"{name}=={version}" for name, version in versions.items()]
