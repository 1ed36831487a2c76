"""The jobs that some wheels call for, and each shard's share. Every machine computes the same."""

import hashlib
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from packaging.tags import Tag, compatible_tags, cpython_tags

from tftool.errors import UsageError
from tftool.wheels.archive.tags import (
    is_free_threaded,
    is_stable_abi,
    parse_platform,
    python_version,
)
from tftool.wheels.archive.wheel import PYTHONS, Wheel
from tftool.wheels.envs.interpreters import OLDEST, PYTHON_REQUEST, admits_python

# GitHub's hosted runners, by system and machine.
_RUNNERS = {
    ("any", ""): "ubuntu-latest",
    ("linux", "x86_64"): "ubuntu-latest",
    ("manylinux", "x86_64"): "ubuntu-latest",
    ("linux", "aarch64"): "ubuntu-24.04-arm",
    ("manylinux", "aarch64"): "ubuntu-24.04-arm",
    ("macosx", "arm64"): "macos-latest",
    ("macosx", "universal2"): "macos-latest",
    ("macosx", "x86_64"): "macos-15-intel",
    ("win", "amd64"): "windows-latest",
    ("win", "arm64"): "windows-11-arm",
}


@dataclass(frozen=True)
class MatrixJob:
    """One wheel to test on one Python."""

    wheel: Wheel
    python: str

    @property
    def platform(self) -> str:
        return max(tag.platform for tag in self.wheel.tags)

    @property
    def runner(self) -> str | None:
        """The runner hosted by GitHub that can test it, if there is one."""
        platform = parse_platform(self.platform)
        return _RUNNERS.get((platform.system, platform.machine))


@dataclass(frozen=True)
class Shard:
    """One of several machines that divide the work. `index` counts from 1."""

    index: int = 1
    count: int = 1

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"

    def share(self, jobs: Sequence[MatrixJob]) -> tuple[Sequence[MatrixJob], slice | None]:
        """Return this shard's jobs, and which of their test files it runs (None for all).

        With more shards than jobs, several shards take the same job and divide its test files.
        """
        if self.count <= len(jobs) or not jobs:
            return jobs[self.index - 1 :: self.count], None
        part, job = divmod(self.index - 1, len(jobs))
        shards_on_job = len(range(job, self.count, len(jobs)))
        return [jobs[job]], slice(part, None, shards_on_job)


def parse_shard(text: str) -> Shard:
    """Parse the value of `--shard`, such as `2/3`."""
    match = re.fullmatch(r"\s*(\d{1,4})\s*/\s*(\d{1,4})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"{text!r} is not a shard.", "Write it as I/N, from 1/N to N/N.")
    return Shard(int(match[1]), int(match[2]))


def plan_jobs(wheels: Sequence[Wheel], pythons: Sequence[str]) -> list[MatrixJob]:
    """Pair each wheel with the chosen Pythons that it admits, or else with the one it names."""
    return [
        MatrixJob(wheel, python)
        for wheel in sorted(wheels, key=lambda each: each.path.name)
        for python in [each for each in pythons if _admits(wheel, each)] or [_own_python(wheel)]
    ]


def fingerprint(jobs: Sequence[MatrixJob], settings: Sequence[str]) -> str:
    """Return a hash of the work. Shards with different hashes may together miss some of it."""
    words = [*(job.wheel.path.name for job in jobs), *settings]
    return hashlib.sha256("\n".join(words).encode(errors="replace")).hexdigest()[:16]


def _named_python(tag: Tag) -> str | None:
    """Return the one Python that a tag is for, such as "3.13t", or None if it is for many."""
    version, implementation = python_version(tag), tag.interpreter[:2]
    if implementation not in ("cp", "pp") or is_stable_abi(tag) or not (3,) < version < (4,):
        return None
    prefix = "pypy" if implementation == "pp" else ""
    suffix = "t" if is_free_threaded(tag) else ""
    return f"{prefix}3.{version[1]}{suffix}"


def _admits(wheel: Wheel, python: str) -> bool:
    """Return whether a Python, on the wheel's own platform, would install the wheel."""
    request = PYTHON_REQUEST.fullmatch(python.strip().lower())
    if not request or "." not in request[2]:
        return True  # only the machine that has this Python can tell what it is
    implementation, number, threading = request.groups()
    version = tuple(map(int, number.split(".")))
    digits, platforms = f"{version[0]}{version[1]}", [tag.platform for tag in wheel.tags]
    if implementation == "pypy":
        interpreter = f"pp{digits}"
        specific = [tag for tag in wheel.tags if tag.interpreter == interpreter]
    else:
        interpreter = f"cp{digits}"
        specific = list(cpython_tags(version[:2], [f"cp{digits}{threading}"], platforms))
    generic = compatible_tags(version[:2], interpreter, platforms)
    releases = [number] if version[2:] else [number, f"{number}.99"]
    required = wheel.metadata.get("requires_python", "")
    return not wheel.tags.isdisjoint([*specific, *generic]) and any(
        admits_python(required, release) for release in releases
    )


def _own_python(wheel: Wheel) -> str:
    """Choose the Python that a wheel names, or the running one, or the oldest that fits."""
    if named := sorted(filter(None, map(_named_python, wheel.tags))):
        return named[0]
    versions = [f"3.{sys.version_info.minor}", *PYTHONS[PYTHONS.index(f"3.{OLDEST[1]}") :]]
    pythons = [form.format(each) for form in ("{}", "{}t", "pypy{}") for each in versions]
    # If none fits, the job is still there to report that.
    return next((each for each in pythons if _admits(wheel, each)), versions[0])
