"""The audit stage, and `tftool audit` as a library."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tftool.config import Config
from tftool.files import temporary_folder
from tftool.masking import masked
from tftool.outcome import Outcome
from tftool.plug_ins import load_rule_plug_ins
from tftool.progress import Progress, silent, step
from tftool.results import Report, Result
from tftool.waivers import conclude
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.refusal import apply_rules
from tftool.wheels.audit.release_files import finish_audit
from tftool.wheels.audit.required_wheels import RequiredWheels
from tftool.wheels.audit.rule import plug_in_rule, release_rule, rule
from tftool.wheels.audit.scan import Scan, scan_wheel
from tftool.wheels.envs.context import open_context
from tftool.wheels.envs.index.settings import Index, find_index
from tftool.wheels.envs.interpreters import find_interpreter
from tftool.wheels.targets import Target, obtain


def audit(
    targets: Sequence[Target],
    config: Config,
    *,
    python: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Audit the targets' wheels, after building or downloading those that are not wheels yet."""
    interpreters = [find_interpreter(python)]
    with open_context(config, progress, home=targets[0].home if targets else Path()) as context:
        releases = [obtain(target, interpreters, context, with_sdist=True) for target in targets]
        # Two targets may give the same file.
        wheels = {wheel.path.resolve(): wheel for each in releases for wheel in each.wheels}
        local_builds = {path for release in releases for path in release.local_builds}
        published = {path for release in releases for path in release.published_files}
        checkouts = {path: each.checkout for each in releases for path in each.files}
        audited = audit_wheels(
            list(wheels.values()),
            config,
            local_builds,
            progress,
            published=published,
            checkouts=checkouts,
            index=context.index,
        )
        for release in releases:
            audited += finish_audit(release, config)
    obtained = sum((release.outcome for release in releases), Outcome())
    return masked(conclude(obtained + audited, config))


def audit_wheels(
    wheels: Sequence[Wheel],
    config: Config,
    local_builds: Collection[Path],
    progress: Progress = silent,
    *,
    published: Collection[Path] = (),
    checkouts: Mapping[Path, Path | None] | None = None,
    index: Index | None = None,
) -> Outcome:
    """Apply every rule to each wheel, and then to each group of wheels that form a release."""
    results: list[Result] = []
    releases = defaultdict(list)
    with RequiredWheels(index or find_index(config.index), wheels) as required_wheels:
        for wheel in wheels:
            with step(progress, f"Audit {wheel.path.name}"), temporary_folder() as folder:
                scan = scan_wheel(
                    wheel,
                    config,
                    folder,
                    is_local_build=wheel.path in local_builds,
                    is_published=wheel.path in published,
                    checkout=(checkouts or {}).get(wheel.path),
                    required_wheels=required_wheels,
                )
                results += _apply_wheel_rules(scan)
            releases[wheel.name, wheel.version].append(wheel)
    for (name, _), group in releases.items():
        if len(group) > 1:
            results += apply_rules(release_rule, group, name)
    return Outcome(tuple(results))


def _apply_wheel_rules(scan: Scan) -> list[Result]:
    results = list(apply_rules(rule, scan, scan.wheel.name, is_published=scan.is_published))
    load_rule_plug_ins()
    results += apply_rules(plug_in_rule, scan, scan.wheel.name)
    results += scan.roles.report_left_out("audit")
    return [
        replace(result, subject=_without_version(result.subject), artifact=scan.wheel.path.name)
        for result in results
    ]


def _without_version(subject: str) -> str:
    return re.sub(r"^([^/-]+)-[^/]*(\.dist-info|\.data)/", r"\1\2/", subject)
