"""Whether a module that cannot be imported could be in the previous release."""

from collections.abc import Sequence

from msgspec.structs import replace

from tftool.progress import step
from tftool.results import CheckFailedError
from tftool.smoke.anywheel.context import Context
from tftool.smoke.anywheel.probing import Outcome, probe
from tftool.smoke.sandbox import open_sandbox
from tftool.wheels.install import install
from tftool.wheels.snapshots import snapshot
from tftool.wheels.venv import Venv
from tftool.wheels.wheel import Wheel, open_wheel


def imported_before(failures: Sequence[Outcome], context: Context) -> set[str]:
    """The previous release is only installed if it has one of these modules."""
    old = context.previous() if failures else None
    suspects = [each for each in failures if old and each.reference in old.modules]
    if not (old and suspects):
        return set()
    tools, interpreter = context.tools, context.sandbox.venv.interpreter
    config = replace(
        context.config, extras=tuple(e for e in context.config.extras if e in old.extras)
    )
    with (
        step(tools.progress, f"Try the failed imports in {old.name} {old.version}"),
        tools.cache.scratch() as scratch,
    ):
        old = open_wheel(snapshot(old.path, tools.cache)[0])
        try:
            venv = install(old, interpreter, scratch / "venv", config, tools)
        except CheckFailedError:
            return set()  # then nothing in it can be imported today either
        names = [each.reference for each in suspects if not _fails_alike(each, old, venv, context)]
        with open_sandbox(venv, old, config) as (sandbox, _):
            return {
                each.reference for each in probe(sandbox, names) if not (each.error or each.parent)
            }


def _fails_alike(failure: Outcome, old: Wheel, venv: Venv, context: Context) -> bool:
    """The same line of the same module asks for a package that was missing then too."""
    new, top = context.wheel, failure.missing.partition(".")[0]
    path = new.modules[failure.reference].path
    if not top or context.sandbox.scrub(failure.file) != path or path not in old.installed_paths:
        return False
    is_same = old.installed_paths[path].CRC == new.installed_paths[path].CRC
    return is_same and not any(venv.site_packages.glob(f"{top}*"))
