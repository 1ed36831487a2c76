"""Which versions of a wheel's dependencies are admitted, and can be had for a Python."""

import re
from collections.abc import Collection, Sequence
from functools import reduce
from operator import and_

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from tftool.smoke.claims.trials import INSTALL_SECONDS, Trial, install_trial
from tftool.smoke.task import SmokeTask
from tftool.wheels.envs.index.connect import connect_to_index
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.resolve import resolve
from tftool.wheels.envs.spec import WithExtras, needed_from_index
from tftool.wheels.envs.venv import as_pins

_MOST_ATTEMPTS, _MOST_PASSED_OVER = 25, 5
_HAS_NO_WHEEL = re.compile(r"Wheels are required for `([\w.-]+)`")
_FAILED_RELEASE = re.compile(r"Failed to [\w ]+ `([\w.-]+)==|Failed to install: ([\w.]+)-")
_INCLUDED_BY = re.compile(r"`([\w.-]+)(?:\[[^]]*\])?` \(v")


def direct_requirements(task: SmokeTask) -> dict[str, list[Requirement]]:
    """Return what the wheel requires on this Python, by project."""
    found: dict[str, list[Requirement]] = {}
    for each in needed_from_index(task.wheel, task.interpreter, task.run.config.smoke):
        found.setdefault(canonicalize_name(each.name), []).append(each)
    return found


def has_lower_bound(requirements: Sequence[Requirement]) -> bool:
    """Return whether any of one project's requirements names a lowest version."""
    operators = {each.operator for requirement in requirements for each in requirement.specifier}
    return not operators <= {"<", "<=", "!="}


def lowest_versions(
    task: SmokeTask, names: Collection[str], limits: Sequence[str] = ()
) -> dict[str, str]:
    """Return the lowest versions of these direct dependencies that go together, within `limits`.

    A release without a wheel for this Python mostly cannot be built for it, so it is passed over.
    Only a project that has no such wheel at all is built.
    """
    direct, extras = direct_requirements(task), task.run.config.smoke.extras
    # uv counts only its own arguments as direct, so the wheel's requirements are repeated.
    wanted = [f"{name}{each.specifier}" for name in names for each in direct[name]]
    flags = ["--resolution=lowest-direct", "--only-binary=:all:"]
    while True:
        try:
            solution = resolve(
                WithExtras(task.wheel, extras),
                task.interpreter,
                task.run,
                requirements=wanted,
                limits=limits,
                flags=flags,
                timeout=INSTALL_SECONDS,
            )
            return {name: solution[name].version for name in names}
        except NotInstallableError as error:
            to_build = {f"--no-binary={name}" for name in _HAS_NO_WHEEL.findall(error.detail)}
            if to_build <= set(flags):
                raise
            flags += sorted(to_build)


def install_lowest(task: SmokeTask, names: Collection[str], limits: Sequence[str] = ()) -> Trial:
    """Install the lowest versions of these dependencies, passing over those that do not install."""
    names, limits, failures = list(names), list(limits), list[str]()
    while True:
        lowest: dict[str, str] = {}
        try:
            lowest = lowest_versions(task, names, limits)
            indirect = [each for each in limits if Requirement(each).name not in lowest]
            return install_trial(task, [*as_pins(lowest), *indirect])
        except NotInstallableError as error:
            name, version = _culprit(error.detail, names, lowest)
            if not name or len(failures) >= _MOST_ATTEMPTS:
                raise
            failures.append(name)
            if version and failures.count(name) < _MOST_PASSED_OVER:
                limits.append(f"{name}>{version}")
            else:
                names.remove(name)


def _culprit(complaint: str, names: Collection[str], lowest: dict[str, str]) -> tuple[str, str]:
    """Return the direct dependency that failed to install, or that needs what did."""
    failed = ["".join(groups) for groups in _FAILED_RELEASE.findall(complaint)]
    for written in (*failed, *_INCLUDED_BY.findall(complaint)[::-1]):
        if (name := canonicalize_name(written)) in names:
            named = re.search(rf"`{re.escape(written)}==([^`]+)`", complaint)
            return name, lowest.get(name) or (named[1] if named else "")
    return "", ""


def releases_of(name: str, admitted: SpecifierSet, task: SmokeTask) -> list[Version]:
    """Return the admitted versions that have a file for this Python, the oldest first."""
    with connect_to_index(task.run.index) as client:
        files = client.installable(name, task.interpreter)
    wheels = [file for file in files if file.link.is_wheel]
    return sorted(admitted.filter({Version(file.version) for file in wheels or files}))


def admitted_by_all(name: str, trial: Trial) -> SpecifierSet:
    """Return the versions of a package that everything in the venv admits."""
    specifiers = [each.specifier for each in direct_requirements(trial.task).get(name, [])]
    for installed in trial.venv.distributions.values():
        needed = filter(trial.task.interpreter.needs, installed.requirements)
        specifiers += (each.specifier for each in needed if canonicalize_name(each.name) == name)
    return reduce(and_, specifiers, SpecifierSet())
