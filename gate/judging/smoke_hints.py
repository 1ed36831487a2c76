"""What the gate knows better about a smoke test's result, once all stages have run."""

import re
from dataclasses import replace

from tftool.config import Config
from tftool.outcome import Outcome
from tftool.results import Result, Status
from tftool.smoke.checks import LOADING_CHECKS
from tftool.smoke.places import frames_of
from tftool.smoke.probes.causes import missing_name
from tftool.smoke.probes.evidence import is_own
from tftool.smoke.repeat import bounds_command
from tftool.smoke.root_causes import hint_of_extra
from tftool.wheels.source.standard import is_standard
from tftool.wheels.targets import Release


def amend_smoke_results(outcome: Outcome, release: Release, config: Config) -> Outcome:
    """Settle the warnings that an extra cures, and point a failed import to `tftool bounds`."""
    cures = dict(outcome.cured_by_extras)
    has_dependencies = any(each.dependencies for each in outcome.environments)

    def amended(result: Result) -> Result:
        if result.id not in LOADING_CHECKS:
            return result
        extra = cures.get(result.subject)
        if result.status is Status.WARN and extra:
            message = f"It needs the extra {extra}, and works with that."
            return replace(result, status=Status.SKIP, message=message, hint="", command="")
        if result.status is Status.FAIL and extra:
            return replace(result, hint=hint_of_extra(f"It works with the extra {extra}", extra))
        if (
            result.status is Status.FAIL
            and has_dependencies
            and _shows_a_dependency(result, release)
        ):
            python = result.python if config.smoke.python else None
            command = bounds_command(release.target, config, python=python)
            hint = f"{result.hint} To see if a bound on a version cures it, run `{command}`."
            return replace(result, hint=hint.lstrip())
        return result

    return replace(outcome, results=tuple(map(amended, outcome.results)))


def _shows_a_dependency(result: Result, release: Release) -> bool:
    """Return whether an error arose in another installed package, or misses a part of one."""
    if missing := missing_name(result.message):
        module, name = missing
        is_a_part = bool(name) or "." in module
        if is_a_part and not any(is_own(module, wheel) for wheel in release.wheels):
            return not is_standard(module)
    # A frame in site-packages has a relative path. Those of Python and of scripts start otherwise.
    files = {file for file, _ in frames_of(result) if re.match(r"\w+[/.]", file)}
    return any(all(file not in each.installed_paths for each in release.wheels) for file in files)
