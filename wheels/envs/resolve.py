"""Asking uv which versions it would install, without installing them."""

import tomllib
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.utils import canonicalize_name

from tftool.files import temporary_folder
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.installers import run_uv
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.spec import WithExtras, constraint_arguments


@dataclass(frozen=True)
class Resolved:
    """One package of a solution."""

    version: str
    size: int
    """The bytes of its file. It is 0 if the index does not say."""
    is_source: bool
    """Whether it has to be built."""


def resolve(
    wheel: WithExtras,
    interpreter: Interpreter,
    context: RunContext,
    *,
    requirements: Sequence[str] = (),
    limits: Sequence[str] = (),
    flags: Sequence[str] = (),
    timeout: float,
) -> dict[str, Resolved]:
    """Return the solution for a wheel and more `requirements`.

    Raise `NotInstallableError` if there is none.
    `limits` are constraints, which hold beside the user's own.
    """
    with temporary_folder(context.scratch) as folder:
        own = replace(wheel, wheel=_only_metadata(wheel.wheel, folder)).requirement
        (folder / "wanted.in").write_text("\n".join([own, *requirements]), encoding="utf-8")
        (folder / "limits.txt").write_text("\n".join(limits), encoding="utf-8")
        lock = folder / "pylock.toml"
        command = ["pip", "compile", "--quiet", f"--python={interpreter.path}", *flags]
        command += constraint_arguments([*context.config.smoke.constraints, folder / "limits.txt"])
        with context.cache.lock("unpacked", exclusive=False):
            done = run_uv([*command, "-o", lock, folder / "wanted.in"], context, timeout=timeout)
        if not done.ok:
            raise NotInstallableError(done)
        packages = tomllib.loads(lock.read_text(encoding="utf-8")).get("packages", [])
        return {
            canonicalize_name(each["name"]): Resolved(
                each.get("version", ""),
                _size(each, folder),
                "sdist" in each and "wheels" not in each,
            )
            for each in packages
        }


def _only_metadata(wheel: Wheel, folder: Path) -> Wheel:
    """Make a stand-in with the same requirements. uv would spend seconds hashing a large wheel."""
    path = folder / wheel.path.name
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{wheel.dist_info}/METADATA", wheel.metadata_text)
        archive.writestr(f"{wheel.dist_info}/WHEEL", "Wheel-Version: 1.0\n")
        archive.writestr(f"{wheel.dist_info}/RECORD", "")
    return replace(wheel, path=path)


def _size(package: dict[str, Any], folder: Path) -> int:
    file = next(iter(package.get("wheels", [])), package.get("sdist", {}))
    url = urlsplit(file.get("url", ""))
    path = folder / (url2pathname(url.path) if url.scheme == "file" else file.get("path", ""))
    return int(file.get("size") or (path.stat().st_size if path.is_file() else 0))
