"""Reporting how a wheel differs from the project folder that it was built from."""

from collections.abc import Iterator

from tftool.results import Result, Status
from tftool.smoke.anywheel.context import Context
from tftool.wheels.source.tree import compare_with_source

_ID = "smoke.source"


def check_source(context: Context) -> Iterator[Result]:
    if not context.project:
        return
    differences = compare_with_source(context.wheel, context.project)
    if differences is None:
        message = "None of the wheel's packages was found in the project folder."
        yield Result(_ID, context.wheel.name, Status.SKIP, message)
    elif not differences:
        yield Result(_ID, context.wheel.name, Status.PASS)
    for difference in differences or ():
        status = Status.FAIL if difference.is_certain else Status.WARN
        if difference.is_ignored:
            message = f"The code names {difference.source}, git ignores it, and the wheel lacks it."
            hint = "Unless it is made at run time, take it out of .gitignore and package it."
        elif difference.is_missing:
            message = f"The source has {difference.source}, and the wheel lacks it."
            hint = "Add it to the packages or package data and to the sdist, or waive it."
        else:
            message = "The wheel has it, and the source does not."
            hint = "Unless the build generates it, delete build/ and build again."
        yield Result(_ID, difference.path, status, message, hint)
