"""Whether a module that cannot be imported could be in the previous release."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tftool.policy import NO_REFERENCE, OLD, Condition
from tftool.progress import step
from tftool.smoke.probes.asking import Attempt, load, observed
from tftool.smoke.probes.compare import compare, observe_previous
from tftool.smoke.probes.context import SmokeContext
from tftool.smoke.probes.observation import Failure, Observation
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.installers import run_uv
from tftool.wheels.source.imports import read_imports
from tftool.wheels.source.text import decode_source


def import_histories(
    failed: Sequence[Attempt], context: SmokeContext, among: Sequence[Attempt] = ()
) -> dict[str, Condition]:
    """Compare failed imports with the previous release. `among` holds their packages' attempts.

    That release is installed only if its source does not already show that they fail there too.
    """
    histories = dict.fromkeys((each.reference for each in failed), NO_REFERENCE)
    old = context.task.previous_wheel() if failed else None
    suspects = [each for each in failed if old and each.reference in old.modules]
    if not (old and suspects):
        return histories
    with step(context.run.progress, f"Try the failed imports in {old.name} {old.version}"):
        certain = _certainly_failed_before(suspects, old, context)
        known = {each.reference for each in suspects if {each.reference, each.parent} & certain}
        names = [each.reference for each in suspects if each.reference not in known]

        def probe(previous: SmokeContext) -> Observation[Failure]:
            return observed(load(previous.sandbox, names), old)

        before = observe_previous(probe, context.task) if names else None
    now = observed([*among, *failed], context.wheel)
    failures = {name: failure for name in names if (failure := now.failure_of(name))}
    return histories | dict.fromkeys(known, OLD) | compare(failures, before)


def is_newly_needed(package: str, old: Wheel, context: SmokeContext) -> bool:
    """Return False if a module that is now gone lacked the same package, and so has just moved."""
    gone = old.modules.keys() - context.wheel.modules.keys()
    users = [Attempt(name, missing=package) for name in gone if _needs(old, name, package)]
    return not _certainly_failed_before(users, old, context)


def _certainly_failed_before(
    failures: Sequence[Attempt], old: Wheel, context: SmokeContext
) -> set[str]:
    """Return the modules that needed the same missing package then, when nothing supplied it."""
    needed = {
        each.reference: package
        for each in failures
        if (package := each.missing.partition(".")[0]) and _needs(old, each.reference, package)
    }
    # A requirement that has since been dropped may have supplied it, so those go into `folder`.
    venv, folder = context.sandbox.venv, Path(tempfile.mkdtemp(dir=context.run.scratch))
    dropped = [
        f"{each.name}[{','.join(each.extras)}]{each.specifier}"
        for each in old.requirements
        if venv.interpreter.needs(each, context.config.extras) and not _is_met(each, context)
    ]
    command = ["pip", "install", f"--python={venv.python}", f"--target={folder}", *dropped]
    if needed and dropped and not run_uv(command, context.run).ok:
        return set()
    supplied = {
        package
        for package in set(needed.values())
        for place in (folder, venv.site_packages)
        if any(place.glob(f"{package}*"))
    }
    return {name for name, package in needed.items() if package not in supplied}


def _needs(wheel: Wheel, name: str, package: str) -> bool:
    """Return whether importing one of a wheel's modules is sure to import a foreign package."""
    module = wheel.modules[name]
    if module.is_extension or package in wheel.modules:
        return False
    content = wheel.read(wheel.installed_paths[module.path].filename) or b""
    imports = read_imports(decode_source(content), module)
    return any(each.runs_on_import and each.package == package for each in imports)


def _is_met(requirement: Requirement, context: SmokeContext) -> bool:
    installed = context.sandbox.venv.distributions.get(canonicalize_name(requirement.name))
    version = installed.metadata.get("version") if installed and not requirement.extras else None
    return bool(version and requirement.specifier.contains(version, prereleases=True))
