"""`tftool audit` as a library."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tftool.config import AuditConfig, Config
from tftool.files import temporary_folder
from tftool.progress import Progress, silent, step
from tftool.results import Report, Result
from tftool.waivers import conclude
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.rules import WHEEL_RULES
from tftool.wheels.audit.rules.release import release
from tftool.wheels.audit.scan import scan_wheel
from tftool.wheels.envs.interpreters import find_interpreter
from tftool.wheels.stock import open_stock
from tftool.wheels.targets import Target


def audit(
    targets: Sequence[Target],
    config: Config,
    *,
    python: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Audit the targets' wheels, after building or downloading those that are not wheels yet."""
    interpreter = find_interpreter(python)
    with open_stock(config, progress, for_install=False) as stock:
        for target in targets:
            stock.add(target, interpreter)
        results = audit_wheels(stock.wheels, config.audit, stock.local_builds, progress)
    return conclude(stock.artifacts, [*stock.results, *results], config)


def audit_wheels(
    wheels: Sequence[Wheel],
    config: AuditConfig,
    local_builds: set[Path],
    progress: Progress = silent,
) -> list[Result]:
    results = []
    for wheel in wheels:
        with step(progress, f"Audit {wheel.path.name}"):
            results += _audit_wheel(wheel, config, wheel.path in local_builds)
    return results + _audit_releases(wheels)


def _audit_wheel(wheel: Wheel, config: AuditConfig, is_local_build: bool) -> list[Result]:
    with temporary_folder() as folder:
        scan = scan_wheel(wheel, config, folder, is_local_build)
        results = [result for rule in WHEEL_RULES for result in rule.results(scan, wheel.name)]
    return [
        replace(result, subject=_without_version(result.subject), artifact=wheel.path.name)
        for result in results
    ]


def _audit_releases(wheels: Sequence[Wheel]) -> list[Result]:
    releases = defaultdict(list)
    for wheel in wheels:
        releases[wheel.name, wheel.version].append(wheel)
    several = [group for group in releases.values() if len(group) > 1]
    return [result for group in several for result in release.results(group, group[0].name)]


def _without_version(subject: str) -> str:
    return re.sub(r"^([^/-]+)-[^/]*(\.dist-info|\.data)/", r"\1\2/", subject)
