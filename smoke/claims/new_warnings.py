"""Warnings at import that the previous release did not give."""

import re
from collections.abc import Iterator
from contextlib import suppress

from tftool.checks import define
from tftool.policy import NEW, ONLY_WARNS
from tftool.results import Result
from tftool.smoke.claims.trials import Trial, install_trial
from tftool.smoke.probes.causes import Cause
from tftool.smoke.probes.context import open_installed
from tftool.smoke.task import SmokeTask
from tftool.text import shorten
from tftool.wheels.envs.install import NotInstallableError

WARNING = define(
    "claims.warning",
    """Importing the top-level packages gives no warning that the previous release did not give.

    Many test suites treat warnings as errors, so a new one at import breaks them all at once. This
    check runs on the newest Python, and needs a previous release.

    Fix: Warn where the feature is used, and not at import. If the warning is meant, waive this.
    """,
    ONLY_WARNS,
)
_MOST_PACKAGES = 10
_WARNING_LINE = re.compile(r"^.*:\d+: (\w*Warning\w*: .*)", re.MULTILINE)
# These depend on the garbage collector, or on whether there is bytecode already.
_UNSTEADY = re.compile(r"(Resource|Syntax)Warning|.*invalid escape sequence")


def check_warnings(task: SmokeTask) -> Iterator[Result]:
    """Compare the warnings at import. The previous release is installed only if there are any."""
    if not task.previous_wheel():
        return
    with suppress(NotInstallableError):  # another check reports that
        now = _warnings(install_trial(task))
        if not any(now.values()) or not (old := task.previous()):
            return
        before = _warnings(install_trial(old))
        for package in sorted(now.keys() & before.keys()):
            if new := [
                text for cause, text in now[package].items() if cause not in before[package]
            ]:
                message = f"Importing it gives a new warning: {shorten(new[0], 200)}"
                yield WARNING.found(package, message, {NEW: True}, detail="\n".join(new[:20]))


def _warnings(trial: Trial) -> dict[str, dict[Cause, str]]:
    """Return each package's warnings, by their cause."""
    found = {}
    with open_installed(trial.task, trial.venv, only_imports=True) as context:
        for package in context.top_level[:_MOST_PACKAGES]:
            done = context.sandbox.py("-W", "always", "-c", f"import {package}")
            lines = _WARNING_LINE.findall(context.sandbox.scrub(done.output))
            steady = (line for line in lines if not _UNSTEADY.match(line))
            found[package] = {Cause.of(line): line for line in steady}
    return found
