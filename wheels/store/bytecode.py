"""Carrying bytecode from one run's venv to the next. It makes TensorFlow import in 4 s, not 11."""

import filecmp
import hashlib
import os
import struct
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

    def carry_over(self, distributions: Iterable[Distribution], site_packages: Path) -> None:
        """Give another venv the bytecode of each source that is the same there."""
        for distribution in distributions:
            here, there = str(distribution.site_packages), str(site_packages)
            for _, source, path in self._modules(distribution):
                twin, copy = (Path(there + each.removeprefix(here)) for each in (source, path))
                with suppress(OSError):
                    code = Path(path).read_bytes()
                    is_current = code[4:16] == _stamp(Path(source))
                    if (
                        is_current
                        and not copy.exists()
                        and filecmp.cmp(source, twin, shallow=False)
                    ):
                        copy.parent.mkdir(exist_ok=True)
                        draft = copy.with_suffix(".draft")  # a Python may be running there
                        draft.write_bytes(code[:4] + _stamp(twin) + code[16:])
                        draft.rename(copy)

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
                yield file.replace("/", "%"), f"{site}/{file}", bytecode


def _stamp(source: Path) -> bytes:
    """Return the part of a bytecode file's header that ties it to its source (PEP 552)."""
    status = source.stat()
    return struct.pack("<III", 0, int(status.st_mtime) % 2**32, status.st_size % 2**32)
