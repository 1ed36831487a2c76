"""The settings and the tools of one run, which travel together."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from msgspec import structs

from tftool.cache import Cache, file_system_time
from tftool.config import Config
from tftool.progress import Progress
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.index import Index, find_index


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
    config: Config, progress: Progress, *, more_links: tuple[str, ...] = ()
) -> Iterator[RunContext]:
    """Start a run. `more_links` are folders in which installers also look for packages."""
    links = (*config.index.find_links, *more_links)
    index, cache = find_index(structs.replace(config.index, find_links=links)), Cache()
    with cache.in_use(progress), cache.scratch() as scratch:
        yield RunContext(
            config=config,
            index=index,
            cache=cache,
            scratch=scratch,
            progress=progress,
            started=file_system_time(scratch),
            own_links=tuple(Path(link).resolve().as_uri() for link in more_links),
        )
