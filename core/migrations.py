"""Reading the reports of release 0.1.0, which have no records of what was tested."""

from collections.abc import Iterator

from tftool.results import Artifact, FileRecord, Report, Result, Status

# These are the ids as that release wrote them.
_TESTS = (
    *("smoke.test", "smoke.import", "smoke.script", "smoke.entry-point"),
    *("smoke.version", "smoke.extra", "smoke.source"),
)


def records_of(report: Report) -> tuple[FileRecord, ...]:
    """Return a report's records. If it has none, work them out from its results."""
    if report.records is not None:
        return report.records
    return tuple(record for each in report.artifacts for record in _derive(each, report))


def _derive(artifact: Artifact, report: Report) -> Iterator[FileRecord]:
    done = [
        r for r in report.results if r.artifact == artifact.file and r.status is not Status.SKIP
    ]
    if any(result.id == "audit.record" for result in done):
        yield FileRecord(file=artifact.file, sha256=artifact.sha256, stage="audit")
    if artifact.file.endswith(".tar.gz"):  # that release listed only an sdist that it built from
        yield FileRecord(file=artifact.file, sha256=artifact.sha256, stage="build")
    for install in (result for result in done if result.id == "install.wheel"):
        tests = [r for r in done if r.python == install.python and r.id in _TESTS]
        yield FileRecord(
            file=artifact.file,
            sha256=artifact.sha256,
            stage="smoke",
            python=install.python,
            imports=install.status is Status.PASS and _shows_no_failed_import(tests),
            ran=tuple(f"{result.id} {result.subject}" for result in tests),
        )


def _shows_no_failed_import(tests: list[Result]) -> bool:
    """The main package's result came first. A run that left that test out cannot be faulted."""
    main = next((result for result in tests if result.id == "smoke.import"), None)
    return not main or not main.message.startswith("Import fails")
