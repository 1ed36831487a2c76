"""Whether each wheel was really tested, judged by the records and never by the results."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from packaging.tags import parse_tag, sys_tags

from tftool.checks import define
from tftool.config import Config
from tftool.results import Artifact, FileRecord, Report, Result, Status
from tftool.text import plural, some
from tftool.waivers import waive

UNTESTED = define(
    "smoke.untested",
    """Every wheel of the release was installed, imported and tested on some machine.

    `tftool gate -o`, `tftool report --verify` and the merge of shards judge this by the report's
    records. A wheel fails if its main package did not import, even if that failure was waived or
    its test was not chosen. It also fails if no test ran on it.

    A waiver counts only for a wheel that was tried nowhere and is for another platform or Python
    than this one, such as a wheel for a processor that your CI lacks.

    Fix: Run the gate on its platform, and give that report too.
    """,
)
SHARD = define(
    "smoke.shard",
    """The merged reports include every shard, and together they ran every test that was planned.

    A shard's own verdict covers only its share. This check fails if a report is missing, or if the
    shards were given different wheels, Pythons or test files. It also fails if one of them skipped
    the smoke stage.

    Fix: Run it, and give its report too.
    """,
)
_MOST_SHARDS = 9999


def untested_wheels(report: Report, config: Config, *, must_import: bool) -> Iterator[Result]:
    """Fail each wheel whose records do not show that it was tested."""
    for wheel in (each for each in report.artifacts if each.file.lower().endswith(".whl")):
        records = _records(report, wheel, "smoke")
        tags = "-".join(wheel.file[: -len(".whl")].split("-")[-3:])
        subject = f"{wheel.name} {tags}"
        if not records:
            result = UNTESTED.found(subject, "It was tested nowhere.", artifact=wheel.file)
            yield result if _runs_here(tags) else waive(result, config.waive)
            continue
        # If it has a failure already, saying that it is untested would add nothing.
        if any(r.artifact == wheel.file and r.status is Status.FAIL for r in report.results):
            continue
        if must_import and (broken := {r.python or "" for r in records if not r.imports}):
            message = f"It does not install, or does not import, on Python {some(sorted(broken))}."
            hint = "Run `tftool smoke` with no waivers, --suite, --tags or --filter to see why."
            yield UNTESTED.found(subject, message, hint=hint, artifact=wheel.file)
        elif not any(record.ran for record in records):
            hint = "See what --suite, --tags and --filter choose with `tftool smoke --list`."
            yield UNTESTED.found(subject, "No test ran on it.", hint=hint, artifact=wheel.file)


def incomplete_shards(report: Report) -> list[Result]:
    """Fail each shard whose report is missing, or else each wheel with tests that no shard took."""
    return list(_missing_shards(report)) or list(_tests_left_over(report))


def _records(report: Report, wheel: Artifact, *stages: str) -> Sequence[FileRecord]:
    wanted = [(wheel.file, wheel.sha256, stage) for stage in stages]
    return [each for each in report.records or () if (each.file, each.sha256, each.stage) in wanted]


def _runs_here(tags: str) -> bool:
    try:
        return not parse_tag(tags).isdisjoint(sys_tags())
    except ValueError:
        return False  # the file is not named as a wheel is, and has failed for that


def _tests_left_over(report: Report) -> Iterator[Result]:
    for wheel in report.artifacts:
        by_python = defaultdict(list)
        for record in _records(report, wheel, "smoke", "tests"):
            by_python[record.python].append(record)
        for python, records in by_python.items():
            planned = {name for record in records for name in record.planned}
            taken = {name for record in records for name in (*record.ran, *record.skipped)}
            if taken and (left := sorted(planned - taken)):
                yield SHARD.found(
                    wheel.name,
                    f"No shard ran {plural(len(left), 'test')}: {some(left)}.",
                    hint="Every shard needs the same test files, --suite, --tags and --filter.",
                    artifact=wheel.file,
                    python=python,
                )


def _missing_shards(report: Report) -> Iterator[Result]:
    divisions = defaultdict(list)
    for run in (run for run in report.runs if run.shard):
        index, _, count = run.shard.partition("/")
        divisions[count, run.plan].append(index)
    for (count, _), present in divisions.items():
        expected = map(str, range(1, min(int(count), _MOST_SHARDS) + 1)) if count.isdigit() else ()
        for shard in (f"{index}/{count}" for index in expected if index not in present):
            message, hint = "Its report is missing.", SHARD.fix
            if any(run.shard == shard for run in report.runs):
                message = "Its report is of other work than that of the other shards."
            if len(divisions) > 1:
                hint = "Every shard needs the same wheels, the same --python and the smoke stage."
            yield SHARD.found(shard, message, hint=hint)
