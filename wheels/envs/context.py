"""The settings and the tools of one run, which travel together."""

import os
import re
import shutil
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Self

from msgspec import structs

from tftool.cache import Cache, file_system_time
from tftool.config import BuildConfig, Config, ModulesConfig
from tftool.masking import hide_in_url, hide_variables
from tftool.progress import Progress
from tftool.tasks import Memo, in_parallel, limit_jobs
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.index.settings import Index, find_index
from tftool.wheels.envs.inherited import for_tests
from tftool.wheels.envs.loan import Loan
from tftool.wheels.envs.venv import Venv


@dataclass(frozen=True)
class RunContext:
    """What every step that fetches, builds, installs or checks is given."""

    config: Config
    index: Index
    """The configuration's index settings, merged with the user's own for pip and uv."""
    cache: Cache
    scratch: Path
    """A folder in the cache, which is removed when the run ends."""
    progress: Progress
    started: int
    """When the run began, by the clock that stamps the cache's files."""
    own_links: tuple[str, ...] = ()
    """The URLs in `index.find_links` of the folders that hold the release under test."""
    siblings: tuple[Wheel, ...] = ()
    """All the wheels of a run that judges several targets together."""
    is_foreign: bool = False
    """Whether the project to build and test is someone else's, such as a dependent."""
    venvs: Memo[Hashable, Venv] = field(default_factory=Memo)
    snapshots: Memo[Path, Wheel] = field(default_factory=Memo)
    loans: dict[Path, Loan] = field(default_factory=dict)
    """These three belong to `pool.py`, and all copies of the context share them."""

    def for_foreign_project(self) -> Self:
        """Return a copy without the user's secrets, and the settings for the user's own files."""
        passed = self.config.pass_env
        env = {name: value for name, value in os.environ.items() if name in passed}
        env |= for_tests(self.config.smoke.env, passed)
        config = structs.replace(self.config, build=BuildConfig(), modules=ModulesConfig())
        return replace(self, config=config, is_foreign=True).with_smoke_settings(env=env)

    def with_config(self, config: Config) -> Self:
        """Return a copy with other settings, and keep their secrets out of the output."""
        hide_variables(config.smoke.env)
        hide_variables({k: v for k, v in os.environ.items() if k in config.pass_env})
        named = [*config.smoke.constraints, *config.smoke.with_, config.previous or ""]
        for folder in re.findall(r"https?://[^\s\[\]]+/", " ".join(named)):
            hide_in_url(folder)
        return replace(self, config=config)

    def with_siblings(self, wheels: Sequence[Wheel]) -> Self:
        """Return a copy in which installers also find these wheels."""
        links = tuple(dict.fromkeys(wheel.path.parent.resolve().as_uri() for wheel in wheels))
        index = replace(self.index, find_links=(*self.index.find_links, *links))
        return replace(
            self, index=index, own_links=(*self.own_links, *links), siblings=tuple(wheels)
        )

    def with_smoke_settings(self, **changes: object) -> Self:
        """Return a copy in which some of the settings under `[smoke]` differ."""
        smoke = structs.replace(self.config.smoke, **changes)
        return replace(self, config=structs.replace(self.config, smoke=smoke))


@contextmanager
def open_context(
    config: Config, progress: Progress, *, home: Path = Path(), more_links: tuple[str, ...] = ()
) -> Iterator[RunContext]:
    """Start a run for the project in `home`. Installers also look in the folders `more_links`."""
    links = (*config.index.find_links, *more_links)
    index, cache = find_index(structs.replace(config.index, find_links=links), home), Cache()
    with limit_jobs(config.smoke.jobs), cache.in_use(progress), cache.scratch() as scratch:
        yield RunContext(
            config=config,
            index=index,
            cache=cache,
            scratch=scratch,
            progress=progress,
            started=file_system_time(scratch),
            own_links=tuple(Path(link).resolve().as_uri() for link in more_links),
        ).with_config(config)
        # Two venvs of a large wheel take seconds to remove one after the other.
        in_parallel(partial(shutil.rmtree, ignore_errors=True), scratch.iterdir())
