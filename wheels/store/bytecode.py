"""Carrying bytecode from one run's venv to the next. It makes TensorFlow import in 4 s, not 11."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tftool.cache import Cache
from tftool.wheels.envs.venv import Distribution, Venv
from tftool.wheels.store.seals import is_sealed


def restore_bytecode(venv: Venv, cache: Cache) -> None:
    for distribution in venv.distributions.values():
        if entry := cache.find("bytecode", _key(distribution, venv)):
            saved = set(os.listdir(entry))
            for name, _, path in _modules(distribution, venv):
                if name in saved:
                    with suppress(OSError):
                        os.makedirs(os.path.dirname(path), exist_ok=True)
                        os.link(f"{entry}/{name}", path)


def save_bytecode(venv: Venv, cache: Cache) -> None:
    """Keep what the tests have compiled. Each file arrives whole, by one link."""
    for distribution in venv.distributions.values():
        with suppress(OSError):  # a test may have removed the distribution
            entry = cache.folder("bytecode") / _key(distribution, venv)
            entry.mkdir(exist_ok=True)
            for name, source, path in _modules(distribution, venv):
                with suppress(OSError):
                    if os.stat(path).st_nlink == 1 and is_sealed(os.stat(source)):
                        Path(entry, name).unlink(missing_ok=True)
                        os.link(path, f"{entry}/{name}")


def _key(distribution: Distribution, venv: Venv) -> str:
    # Each unpacking by uv has its own inodes and times, so other code never shares a key.
    status = (distribution.dist_info / "WHEEL").stat()
    identity = (status.st_ino, status.st_mtime_ns, venv.interpreter.version, venv.interpreter.soabi)
    return f"{distribution.name}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:24]}"


def _modules(distribution: Distribution, venv: Venv) -> Iterator[tuple[str, str, str]]:
    """Each module's name in the cache, its source, and where Python looks for its bytecode."""
    site, tag = str(venv.site_packages), venv.interpreter.cache_tag
    for file in distribution.files:
        if file.endswith(".py") and not file.startswith(".."):
            folder, _, name = file.rpartition("/")
            bytecode = f"{site}/{folder}/__pycache__/{name[:-3]}.{tag}.pyc"
            yield file.replace("/", ":"), f"{site}/{file}", bytecode
