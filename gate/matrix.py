"""The jobs that some wheels call for, and each shard's share of them. Any machine gets the same."""

import hashlib
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from packaging.tags import Tag

from tftool.errors import UsageError
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.metadata import admitted_pythons
from tftool.wheels.envs.interpreters import OLDEST

_RUNNERS = {
    r"any|(many)?linux.*_x86_64": "ubuntu-latest",
    r"(many)?linux.*_aarch64": "ubuntu-24.04-arm",
    r"macosx_.*_(arm64|universal2)": "macos-latest",
    r"macosx_.*_x86_64": "macos-15-intel",
}


@dataclass(frozen=True)
class Job:
    wheel: Wheel
    python: str

    @property
    def platform(self) -> str:
        return max(tag.platform for tag in self.wheel.tags)

    @property
    def runner(self) -> str | None:
        """GitHub's hosted one that can test it, if there is one."""
        return next(
            (name for tags, name in _RUNNERS.items() if re.fullmatch(tags, self.platform)), None
        )


@dataclass(frozen=True)
class Shard:
    index: int = 1
    count: int = 1

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"

    def share(self, jobs: Sequence[Job]) -> tuple[Sequence[Job], slice | None]:
        """Its jobs, and which of their test files. With more shards than jobs, the files divide."""
        if self.count <= len(jobs) or not jobs:
            return jobs[self.index - 1 :: self.count], None
        part, job = divmod(self.index - 1, len(jobs))
        return jobs[job : job + 1], slice(part, None, len(range(job, self.count, len(jobs))))


def parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"\s*(\d{1,4})\s*/\s*(\d{1,4})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"{text!r} is not a shard.", "Write it as I/N, from 1/N to N/N.")
    return Shard(int(match[1]), int(match[2]))


def plan_jobs(wheels: Sequence[Wheel], pythons: Sequence[str]) -> list[Job]:
    """Each wheel on the chosen Pythons that it admits, or else on the one that its tags name."""
    return [
        Job(wheel, python)
        for wheel in sorted(wheels, key=lambda each: each.path.name)
        for python in [each for each in pythons if _admits(wheel, each)] or [_own_python(wheel)]
    ]


def fingerprint(jobs: Sequence[Job], pythons: Sequence[str]) -> str:
    """Shards with different ones divided different work, so together they may miss some."""
    words = [*(job.wheel.path.name for job in jobs), *pythons]
    return hashlib.sha256("\n".join(words).encode(errors="replace")).hexdigest()[:16]


def _named_python(tag: Tag) -> str | None:
    match = re.fullmatch(r"(cp|pp)3(\d+)", tag.interpreter)
    if not match or tag.abi == "abi3":
        return None
    return f"{'pypy' * (match[1] == 'pp')}3.{match[2]}{'t' * tag.abi.endswith('t')}"


def _admits(wheel: Wheel, python: str) -> bool:
    if not (match := re.fullmatch(r"(pypy)?(3\.(\d+))(?:\.\d+)?(t?)", python)):
        return True  # a path, which only its own machine can look at
    named = set(map(_named_python, wheel.tags))
    if None not in named:
        return f"{match[1] or ''}{match[2]}{match[4]}" in named
    return match[2] in admitted_pythons(wheel) and (3, int(match[3])) >= (
        wheel.oldest_python or OLDEST
    )


def _own_python(wheel: Wheel) -> str:
    if named := sorted(filter(None, map(_named_python, wheel.tags))):
        return named[0]
    running = f"3.{sys.version_info.minor}"
    return (
        running if _admits(wheel, running) else f"3.{max(wheel.oldest_python or OLDEST, OLDEST)[1]}"
    )
