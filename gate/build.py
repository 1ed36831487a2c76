"""The work of `tftool build`: build a target, and copy its files to a folder."""

from dataclasses import replace
from pathlib import Path

from tftool.config import Config
from tftool.outcome import Outcome
from tftool.progress import Progress, silent
from tftool.results import Report
from tftool.waivers import conclude
from tftool.wheels.acquire.delivery import REPLACED, check_destination, deliver, keep_replaced
from tftool.wheels.envs.context import open_context
from tftool.wheels.envs.interpreters import find_interpreter
from tftool.wheels.fitting import obtain_for_pythons
from tftool.wheels.targets import Target


def build_target(
    target: Target,
    output: Path,
    config: Config,
    *,
    python: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Put the target's wheels, and the sdist if one was built, in `output`."""
    check_destination(output)
    interpreter = find_interpreter(python)
    with open_context(config, progress, home=target.home) as context:
        release, _ = obtain_for_pythons(target, [interpreter], context)
        if release.errors:
            return conclude(Outcome(tuple(release.errors)), config)
        replaced = keep_replaced(output, release.files, context.cache)
        report = conclude(Outcome((*release.build_results, *replaced)), config)
        if any(report.blocks(each) and each.id == REPLACED.id for each in report.results):
            return report
        for file in release.files:
            deliver(file, output)
    return replace(report, artifacts=tuple(release.artifacts))
