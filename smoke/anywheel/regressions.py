"""Whether a module that cannot be imported could be in the previous release."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tftool.progress import step
from tftool.results import CheckFailedError
from tftool.smoke.anywheel.context import Context
from tftool.smoke.anywheel.probing import Outcome, probe
from tftool.smoke.sandbox import open_sandbox
from tftool.wheels.archive.wheel import Wheel, open_wheel
from tftool.wheels.envs.install import install
from tftool.wheels.store.snapshots import snapshot


def imported_before(failures: Sequence[Outcome], context: Context) -> set[str]:
    """The previous release is only installed if its source leaves that open."""
    old = context.previous() if failures else None
    suspects = [each for each in failures if old and each.reference in old.modules]
    if not (old and suspects):
        return set()
    tools, interpreter = context.tools, context.sandbox.venv.interpreter
    config = replace(
        context.config, extras=tuple(e for e in context.config.extras if e in old.extras)
    )
    title = f"Try the failed imports in {old.name} {old.version}"
    with step(tools.progress, title), tools.cache.scratch() as scratch:
        doomed = _doomed(suspects, old, context, scratch / "dropped")
        names = [each.reference for each in suspects if not {each.reference, each.parent} & doomed]
        if not names:
            return set()
        old = open_wheel(snapshot(old.path, tools.cache)[0])
        try:
            venv = install(old, interpreter, scratch / "venv", config, tools)
        except CheckFailedError:
            return set()  # then nothing in it can be imported today either
        with open_sandbox(venv, old, config) as (sandbox, _):
            return {
                each.reference for each in probe(sandbox, names) if not (each.error or each.parent)
            }


def _doomed(failures: Sequence[Outcome], old: Wheel, context: Context, folder: Path) -> set[str]:
    """Those that asked outright for the same missing package then, when nothing supplied it."""
    asked = {}
    for each in failures:
        top, path = each.missing.partition(".")[0], old.modules[each.reference].path
        source = (
            old.read(old.installed_paths[path].filename) if top and top not in old.modules else None
        )
        if source and re.search(rb"(?m)^(import|from) %s\b" % re.escape(top.encode()), source):
            asked[each.reference] = top
    venv = context.sandbox.venv
    dropped = [
        f"{each.name}[{','.join(each.extras)}]{each.specifier}"
        for each in old.requirements
        if venv.interpreter.needs(each, context.config.extras) and not _is_met(each, context)
    ]
    command = ("pip", "install", "--python", str(venv.python), "--target", str(folder), *dropped)
    if asked and dropped and not context.tools.uv(*command).ok:
        return set()
    places = (folder, venv.site_packages)
    return {name for name, top in asked.items() if not any(any(p.glob(f"{top}*")) for p in places)}


def _is_met(requirement: Requirement, context: Context) -> bool:
    installed = context.sandbox.venv.distributions.get(canonicalize_name(requirement.name))
    version = installed.metadata.get("version") if installed and not requirement.extras else None
    return bool(version and requirement.specifier.contains(version, prereleases=True))
