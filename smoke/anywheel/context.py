"""What a check of the any-wheel suite is given."""

from dataclasses import dataclass

from tftool.config import SmokeConfig
from tftool.smoke.sandbox import Sandbox
from tftool.wheels.modules import is_public, top_level_modules
from tftool.wheels.tools import Tools
from tftool.wheels.wheel import Wheel


@dataclass(frozen=True)
class Context:
    sandbox: Sandbox
    config: SmokeConfig
    tools: Tools

    @property
    def wheel(self) -> Wheel:
        return self.sandbox.wheel

    @property
    def top_level(self) -> list[str]:
        modules = top_level_modules(self.wheel)
        return list(filter(is_public, modules)) or modules[:1]

    @property
    def preloaded(self) -> list[str]:
        """What the fork server imports. One package by default, lest it hide another's fault."""
        return self.top_level[:1] if self.config.preload is None else list(self.config.preload)
