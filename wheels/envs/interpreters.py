"""Finding a Python by version or path, and knowing which wheels fit it."""

import json
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from packaging import tags
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from uv import find_uv_bin

from tftool import process
from tftool.errors import MachineError, UsageError
from tftool.system import layout
from tftool.wheels.archive.wheel import Wheel

OLDEST = (3, 8)

PYTHON_REQUEST = re.compile(r"(python|cpython|pypy)?-?(\d+(?:\.\d+){0,2})(t?)")

# Runs on any Python, so that one that is too old can be named as such.
_PROBE = """
import sys
del sys.path[0]
import json, platform, sysconfig
implementation = getattr(sys, "implementation", None)
soabi = sysconfig.get_config_var("SOABI") or ""
if implementation and implementation.name == "cpython" and not soabi.startswith("cpython-"):
    soabi = implementation.cache_tag + ("t" if sysconfig.get_config_var("Py_GIL_DISABLED") else "")
print("\\n" + json.dumps({
    "path": sys.executable,  # not the pyenv shim, whose choice depends on the folder
    "version": sys.version_info[:3],
    "soabi": soabi,
    "built_for": sysconfig.get_platform(),
    "cache_tag": implementation and implementation.cache_tag,
    "markers": implementation and {
        "implementation_name": implementation.name,
        "implementation_version": "%d.%d.%d" % implementation.version[:3],
        "platform_machine": platform.machine(),
        "platform_python_implementation": platform.python_implementation(),
        "python_full_version": platform.python_version(),
        "python_version": "%d.%d" % sys.version_info[:2],
    },
}))
"""


@dataclass(frozen=True)
class Interpreter:
    """A Python on this machine."""

    path: Path
    version: tuple[int, ...]
    soabi: str
    cache_tag: str
    markers: dict[str, str]
    """The environment markers that may differ from those of the running Python."""
    request: str | None = None
    """The version or path by which the user asked for it, if they did."""
    built_for: str = sysconfig.get_platform()

    @property
    def implementation(self) -> str:
        return self.markers["implementation_name"]

    @property
    def free_threaded(self) -> bool:
        return bool(re.match(r"cpython-\d+t", self.soabi))

    @property
    def label(self) -> str:
        """Its short name in reports, such as `3.11`, `3.13t` or `pypy3.10`."""
        prefix = "" if self.implementation == "cpython" else self.implementation
        suffix = "t" if self.free_threaded else ""
        return prefix + self.markers["python_version"] + suffix

    @cached_property
    def tags(self) -> list[tags.Tag]:
        """The wheel tags that it accepts, best first."""
        version = self.version[:2]
        short_name = tags.INTERPRETER_SHORT_NAMES.get(self.implementation, self.implementation)
        python = f"{short_name}{version[0]}{version[1]}"
        platforms = layout.wheel_platforms(self.markers["platform_machine"], self.built_for)
        abi = self.soabi.split("-")
        if self.implementation == "cpython":
            specific = tags.cpython_tags(version, [f"cp{abi[1]}"], platforms)
        else:
            specific = tags.generic_tags(python, ["_".join(abi[:2])], platforms)
        return [*specific, *tags.compatible_tags(version, python, platforms)]

    def as_version(self, minor: int) -> "Interpreter":
        """Describe the last CPython 3.`minor` for this machine, to ask what would fit it."""
        version = f"3.{minor}"
        markers = {"python_version": version, "python_full_version": f"{version}.99"}
        return replace(
            self,
            version=(3, minor, 99),
            soabi=f"cpython-3{minor}",
            markers=self.markers | markers | {"implementation_name": "cpython"},
        )

    def satisfies(self, requires_python: str) -> bool:
        """Return whether a `Requires-Python` value admits this Python."""
        return admits_python(requires_python, ".".join(map(str, self.version)))

    def needs(self, requirement: Requirement, extras: Iterable[str] = ()) -> bool:
        """Return whether the requirement's marker holds on this Python, with these extras."""
        marker = requirement.marker
        try:
            return not marker or any(
                marker.evaluate(self.markers | {"extra": extra}) for extra in ("", *extras)
            )
        except (ValueError, KeyError):
            return False  # a comparison without meaning, which uv also takes as false

    def fits(self, wheel: Wheel) -> bool:
        """Return whether this Python can install the wheel."""
        return not self.why_unfit(wheel)

    def why_unfit(self, wheel: Wheel) -> str:
        """Say why this Python cannot install the wheel, or return "" if it can."""
        if wheel.tags.isdisjoint(self.tags):
            wanted = ", ".join(sorted(map(str, wheel.tags)))
            return f"It is built for {wanted}, not for Python {self.label} on this machine."
        if not self.satisfies(required := wheel.metadata.get("requires_python", "")):
            return f"It requires Python {required}, not {self.label}."
        return ""


def admits_python(requires_python: str, version: str) -> bool:
    """Return whether a `Requires-Python` value admits a version."""
    try:
        return SpecifierSet(requires_python).contains(version)
    except InvalidSpecifier:
        return True  # pip ignores it too


def find_interpreter(request: str | None = None) -> Interpreter:
    """Find a Python by version, path or command. The default is the one that runs tftool."""
    wanted = PYTHON_REQUEST.fullmatch((request or "").strip().lower())
    if not wanted:
        return replace(_at_path(request or sys.executable), request=request)
    implementation = "pypy" if wanted[1] == "pypy" else "cpython"
    version = tuple(map(int, wanted[2].split(".")))
    if version < OLDEST[: len(version)]:
        raise _too_old(version)
    for path in _candidates(implementation, wanted[2], wanted[3]):
        found = probe_interpreter(path)
        if (
            found
            and found.version >= OLDEST
            and found.version[: len(version)] == version
            and (found.implementation, found.free_threaded) == (implementation, bool(wanted[3]))
        ):
            return replace(found, request=request)
    raise MachineError(
        f"No Python {request} was found on PATH or among those of pyenv and uv.",
        f"Install it (`uv python install {request}`), or give --python the path of one.",
    )


def find_interpreters(requests: Sequence[str]) -> list[Interpreter]:
    """Find each Python that was asked for. If none was, return the one that runs tftool."""
    return list(map(find_interpreter, dict.fromkeys(requests))) or [find_interpreter()]


def _at_path(request: str) -> Interpreter:
    path = Path(shutil.which(request) or request).expanduser().absolute()
    inside = (path / each for each in (layout.VENV_PYTHON, layout.INSTALLED_PYTHON))
    found = probe_interpreter(next(filter(Path.exists, inside), path))
    if not found:
        raise UsageError(
            f"{request} is not a Python version or a working interpreter.",
            "Give a version such as 3.12, or the path of a python executable.",
        )
    if found.version < OLDEST:
        raise _too_old(found.version)
    return found


def _too_old(version: tuple[int, ...]) -> UsageError:
    return UsageError(f"Python {'.'.join(map(str, version))} is too old: tests need 3.8 or newer.")


def _candidates(implementation: str, version: str, variant: str) -> Iterator[Path]:
    yield Path(sys.executable)
    prefix = "pypy" if implementation == "pypy" else ""
    if on_path := shutil.which(f"{prefix or 'python'}{version}{variant}"):
        yield Path(on_path)
    pyenv = layout.pyenv_versions()
    yield from newest_first(pyenv, f"{prefix}{version}*/{layout.INSTALLED_PYTHON}")
    search = [find_uv_bin(), "python", "find", "--system", "--no-project", "--no-cache"]
    if found := process.answer([*search, f"{implementation}{version}{variant}"], timeout=60):
        yield Path(found)


def newest_first(root: Path, pattern: str) -> list[Path]:
    """Return the paths that match, sorted by the version in the name of their first folder."""

    def numbers(path: Path) -> list[int]:
        return [int(each) for each in re.findall(r"\d+", path.relative_to(root).parts[0])]

    return sorted(root.glob(pattern), key=numbers, reverse=True)


def probe_interpreter(path: Path) -> Interpreter | None:
    """Start a Python and describe it. Return None if it does not work."""
    try:
        output = process.answer([path, "-Es", "-c", _PROBE], timeout=30)
        facts = json.loads(output.rpartition("\n")[2])
    except (OSError, ValueError):
        return None
    return Interpreter(**facts | {"path": Path(facts["path"]), "version": tuple(facts["version"])})
