"""Carrying bytecode from one run's venv to the next. It makes TensorFlow import in 4 s, not 11."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tftool.cache import Cache
from tftool.wheels.store.installed import Distribution
from tftool.wheels.store.seals import is_sealed


@dataclass(frozen=True)
class BytecodeStore:
    """The cached bytecode for one build of Python."""

    cache: Cache
    cache_tag: str
    """What that Python puts in the names of its bytecode files, such as `cpython-312`."""
    build: str
    """Tells that Python from others with the same tag."""

    def restore(self, distributions: Iterable[Distribution]) -> None:
        """Link into a new venv the bytecode that earlier runs compiled."""
        for distribution in distributions:
            if entry := self.cache.find("bytecode", self._key(distribution)):
                saved = set(os.listdir(entry))
                for name, _, path in self._modules(distribution):
                    if name in saved:
                        with suppress(OSError):
                            os.makedirs(os.path.dirname(path), exist_ok=True)
                            os.link(f"{entry}/{name}", path)

    def save(self, distributions: Iterable[Distribution]) -> None:
        """Keep the bytecode that the tests have compiled from unchanged sources."""
        for distribution in distributions:
            with suppress(OSError):  # a test may have removed the distribution
                entry = self.cache.folder("bytecode") / self._key(distribution)
                entry.mkdir(exist_ok=True)
                for name, source, path in self._modules(distribution):
                    with suppress(OSError):
                        if os.stat(path).st_nlink == 1 and is_sealed(os.stat(source)):
                            Path(entry, name).unlink(missing_ok=True)
                            os.link(path, f"{entry}/{name}")

    def _key(self, distribution: Distribution) -> str:
        # Each unpacking by uv has its own inodes and times, so other code never shares a key.
        status = (distribution.dist_info / "WHEEL").stat()
        identity = repr((status.st_ino, status.st_mtime_ns, self.build))
        return f"{distribution.name}-{hashlib.sha256(identity.encode()).hexdigest()[:24]}"

    def _modules(self, distribution: Distribution) -> Iterator[tuple[str, str, str]]:
        """Yield each module's name in the cache, its source, and the path of its bytecode."""
        site = str(distribution.site_packages)
        for file in distribution.files:
            if file.endswith(".py") and not file.startswith(".."):
                folder, _, name = file.rpartition("/")
                bytecode = f"{site}/{folder}/__pycache__/{name[:-3]}.{self.cache_tag}.pyc"
                yield file.replace("/", ":"), f"{site}/{file}", bytecode
