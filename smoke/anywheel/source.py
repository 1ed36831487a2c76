"""Reporting how a wheel differs from the project folder that it was built from."""

from collections.abc import Iterator

from tftool.checks import define
from tftool.policy import WARN
from tftool.results import Result
from tftool.smoke.anywheel.registry import any_wheel_test
from tftool.smoke.probes.context import SmokeContext
from tftool.text import some
from tftool.wheels.source.tree import changed_since_build, compare_with_source

_MAY_BE_MEANT = "git ignores the data file, the module may be generated, or it is another file"
_OUTDATED = "the wheel was built earlier, and a module's code differs from the source's"
_SOURCE = define(
    "smoke.source",
    """The wheel has what the project's folder has, and nothing that was deleted from it.

    This check runs when the target is a project folder, or a wheel of the project in the current
    folder. It fails if the wheel lacks a public or imported module, `py.typed`, or a data file that
    the code names. It also fails if the wheel still has a file that git shows as deleted.

    Fix: Have the build include it. With setuptools, see `packages`, `package-data` and MANIFEST.in.
    """,
    {_MAY_BE_MEANT: WARN, _OUTDATED: WARN},
)


@any_wheel_test("The wheel matches the source", tags=["source"], needs_import=False)
def check_source(context: SmokeContext) -> Iterator[Result]:
    """Compare the wheel with the project folder, if it was built from one."""
    if not (project := context.task.target.source_of(context.wheel)):
        return
    differences = compare_with_source(context.wheel, project, context.run.config.modules)
    is_new_build = context.task.target.kind == "project"
    if changed := [] if is_new_build else changed_since_build(context.wheel, project):
        message = f"The source has other code than the wheel in {some(changed)}."
        hint = "The wheel may be left from an earlier build. Build it again."
        detail = "\n".join(changed[:40])
        yield _SOURCE.found(
            context.wheel.name, message, {_OUTDATED: True}, hint=hint, detail=detail
        )
    elif differences is None:
        message = "None of the wheel's packages was found in the project folder."
        yield _SOURCE.skipped(context.wheel.name, message)
    elif not differences:
        yield _SOURCE.passed(context.wheel.name)
    for difference in differences or ():
        if difference.is_ignored:
            message = f"The code names {difference.source}, git ignores it, and the wheel lacks it."
            hint = "Unless it is made at run time, take it out of .gitignore and package it."
        elif difference.is_missing:
            message = f"The source has {difference.source}, and the wheel lacks it."
            hint = _SOURCE.fix
        else:
            message = "The wheel has it, and the source does not."
            hint = "Unless the build generates it, delete build/ and build again."
        facts = {_MAY_BE_MEANT: not difference.is_certain}
        yield _SOURCE.found(difference.path, message, facts, hint=hint)
