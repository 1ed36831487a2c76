"""The command that repeats a failure."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from tftool.config import SmokeConfig
from tftool.smoke.bats.run import title_pattern
from tftool.smoke.plan import BUILT_IN
from tftool.wheels.targets import Target

_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASS|KEY|CREDENTIAL|AUTH", re.IGNORECASE)


@dataclass(frozen=True)
class Repeat:
    target: Target
    config: SmokeConfig
    previous: str | None = None
    """Some failures only warn unless there is a release to compare with."""
    python: str | None = None

    def command(self, titles: Sequence[str] = ()) -> str:
        """For the tests with these titles, or for the whole run."""
        config, default, home = self.config, SmokeConfig(), self.target.home
        values: dict[str, Sequence[object]] = {
            "--python": [self.python],
            "--with": config.with_,
            "--extra": config.extras,
            "--constraint": config.constraints,
            "--find-links": config.find_links,
            "--index-url": [config.index_url],
            "--resolution": [config.resolution != default.resolution and config.resolution],
            "--installer": [config.installer != default.installer and config.installer],
            "--preload": config.preload or (),
            "--timeout": [config.timeout != default.timeout and f"{config.timeout:g}"],
            "--suite": [s if s in BUILT_IN else os.path.relpath(home / s) for s in config.suites],
            "--tags": config.tags,
            "--filter": [title_pattern(titles) if titles else config.filter],
        }
        switches = {
            "--no-index": config.no_index,
            "--no-audit": bool(titles) or not config.audit,
            "--no-fork": not config.fork,
            "--network": config.network,
            "--require-gpu": config.require_gpu,
        }
        words = ["tftool", "smoke", shlex.quote(self.target.text)]
        if self.previous:
            words[1] = "gate"
            words += ["--only", "smoke", "--previous", shlex.quote(self.previous)]
        words += [f"{flag} {shlex.quote(str(v))}" for flag in values for v in values[flag] if v]
        words += [flag for flag, on in switches.items() if on]
        for name, value in config.env.items():
            secret = _SECRET_NAME.search(name)
            words += ["--env", f'{name}="${name}"' if secret else shlex.quote(f"{name}={value}")]
        return " ".join(words)
