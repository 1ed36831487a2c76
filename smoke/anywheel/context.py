"""What a check of the any-wheel suite is given."""

import mmap
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tftool.config import SmokeConfig
from tftool.smoke.sandbox import Sandbox
from tftool.wheels.archive.modules import Module, is_public, top_level_modules
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.tools import Tools


@dataclass(frozen=True)
class Context:
    sandbox: Sandbox
    config: SmokeConfig
    tools: Tools
    project: Path | None
    """The folder that the wheel was built from, if the target is one."""
    previous: Callable[[], Wheel | None]
    """Gives the last release's wheel for this Python, if there is one to compare with."""

    @property
    def wheel(self) -> Wheel:
        return self.sandbox.wheel

    @cached_property
    def modules(self) -> dict[str, Module]:
        """Without the libraries that only look like modules: loading a plug-in twice may crash."""
        site = self.sandbox.venv.site_packages
        return {
            name: module
            for name, module in self.wheel.modules.items()
            if not module.proof or _holds(site / module.path, module.proof)
        }

    @cached_property
    def top_level(self) -> list[str]:
        modules = top_level_modules(self.modules, self.wheel.name)
        # A module in a folder without `__init__.py` is left to the check of all modules.
        whole = [name for name in modules if "." not in name or self.wheel.modules[name].is_package]
        return list(filter(is_public, whole)) or list(filter(is_public, modules))[:1] or modules[:1]

    @property
    def preloaded(self) -> list[str]:
        """What the fork server imports. One package by default, lest it hide another's fault."""
        return self.top_level[:1] if self.config.preload is None else list(self.config.preload)


def _holds(path: Path, text: bytes) -> bool:
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return data.find(text) >= 0 or data[:4] not in (b"\x7fELF", b"\xcf\xfa\xed\xfe")
    except (OSError, ValueError):
        return True  # missing or empty, which importing it will show
