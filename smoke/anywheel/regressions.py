"""Whether a module that cannot be imported could be in the previous release."""

from collections.abc import Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tftool.progress import step
from tftool.results import CheckFailedError
from tftool.smoke.anywheel.context import SmokeContext
from tftool.smoke.probes.imports import Attempt, probe
from tftool.smoke.sandboxing.sandbox import open_sandbox
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.install import install
from tftool.wheels.envs.installers import run_uv
from tftool.wheels.source.imports import read_imports
from tftool.wheels.source.text import decode_source
from tftool.wheels.store.snapshots import wheel_to_install


def attempts_before(failures: Sequence[Attempt], context: SmokeContext) -> dict[str, Attempt]:
    """Return how importing each failed module goes in the previous release, where that is known.

    That release is installed only if its source does not already show that they fail there too.
    """
    old = context.task.previous_wheel() if failures else None
    suspects = [each for each in failures if old and each.reference in old.modules]
    if not (old and suspects):
        return {}
    extras = tuple(extra for extra in context.config.extras if extra in old.extras)
    run = context.run.with_smoke_settings(extras=extras)
    title = f"Try the failed imports in {old.name} {old.version}"
    with step(run.progress, title), run.cache.scratch() as scratch:
        failed = _certainly_failed_before(suspects, old, context, scratch / "dropped")
        known = {
            each.reference: each for each in suspects if {each.reference, each.parent} & failed
        }
        if not (names := [each.reference for each in suspects if each.reference not in known]):
            return known
        old = wheel_to_install(old, run.cache)
        try:
            venv = install(old, context.task.interpreter, scratch / "venv", run)
        except CheckFailedError:
            return known  # then nothing in it can be imported today either
        with open_sandbox(venv, old, run) as (sandbox, _):
            attempts = probe(sandbox, names)
    return known | {each.reference: each for each in attempts}


def _certainly_failed_before(
    failures: Sequence[Attempt], old: Wheel, context: SmokeContext, folder: Path
) -> set[str]:
    """Return the modules that needed the same missing package then, when nothing supplied it."""
    needed = {
        each.reference: package
        for each in failures
        if (package := each.missing.partition(".")[0]) and _needs(old, each.reference, package)
    }
    # A requirement that has since been dropped may have supplied it, so those go into `folder`.
    venv = context.sandbox.venv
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
