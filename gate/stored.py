"""What a stored report says about its run.

A report of schema 1 records this only through the ids of its results, so only this module may
draw conclusions from an id. A running stage hands over such facts in its `Outcome` instead.
"""

from collections.abc import Iterator, Sequence

from tftool.outcome import is_skipped_stage
from tftool.results import Report, Result, Status
from tftool.smoke.sandbox import ISOLATION
from tftool.wheels.audit.rules.pypi import upload
from tftool.wheels.compare.previous import VERSION
from tftool.wheels.envs.checks import COMPATIBLE, INSTALL


def was_meant_to_test(report: Report) -> bool:
    """Return whether the report comes from a run with smoke tests."""
    in_gate = any("smoke" in run.stages for run in report.runs)
    return in_gate or any(_stage(result) == "install" for result in report.results)


def tested_wheels(results: Sequence[Result]) -> set[str | None]:
    """Return the file names of the wheels that were installed, and then tested or failed."""
    done = [result for result in results if result.status is not Status.SKIP]
    installed = {result.artifact for result in done if result.id == INSTALL.id}
    tested = {r.artifact for r in done if _stage(r) == "smoke" and r.id != ISOLATION.id}
    failed = {result.artifact for result in done if result.status is Status.FAIL}
    return installed & (tested | failed)


def upload_warnings(report: Report) -> list[Result]:
    """Return the warnings that say an index would refuse a file."""
    warnings = (result for result in report.results if result.status is Status.WARN)
    return [result for result in warnings if result.id in (upload.check.id, VERSION.id)]


def without_outdated_skips(results: Sequence[Result]) -> Iterator[Result]:
    """Drop the skips of stages and wheels that another machine did after all."""
    tested = tested_wheels(results)
    reported = {_stage(result) for result in results if result.status is not Status.SKIP}
    for result in results:
        if is_skipped_stage(result):
            if _stage(result) not in reported:
                reported.add(_stage(result))  # one reason for each stage is enough
                yield result
            continue
        is_skipped_wheel = result.id == COMPATIBLE.id and result.status is Status.SKIP
        if not (is_skipped_wheel and result.artifact in tested):
            yield result


def _stage(result: Result) -> str:
    return result.id.partition(".")[0]
