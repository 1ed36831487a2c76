"""The work of `tftool build`: build a target, and copy its files to a folder."""

from pathlib import Path

from tftool.config import Config
from tftool.outcome import Outcome
from tftool.progress import Progress, silent
from tftool.results import Report
from tftool.waivers import conclude
from tftool.wheels.acquire.delivery import check_destination, deliver
from tftool.wheels.archive.wheel import describe_file, sha256_of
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
    with open_context(config, progress) as context:
        release, _ = obtain_for_pythons(target, [interpreter], context)
        if release.errors:
            return conclude(Outcome(tuple(release.errors)), config)
        delivered = [deliver(file, output) for file in release.files]
    artifacts = tuple(describe_file(file, sha256_of(file)) for file in delivered)
    return conclude(Outcome(tuple(release.build_results), artifacts=artifacts), config)
