"""The one place that knows the stored formats of earlier releases."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from tftool.errors import UsageError
from tftool.results import Artifact, FileRecord, Report, Result, Status

# These are the ids as release 0.1.0 wrote them.
_TESTS = (
    *("smoke.test", "smoke.import", "smoke.script", "smoke.entry-point"),
    *("smoke.version", "smoke.extra", "smoke.source"),
)
_NO_GAPS = (
    "The wheels were built already.",
    "It has no __version__ string.",
    "The project has no changelog with releases in it.",
    "This is not a release yet.",
    "No diagram is configured.",
)


def with_index_table(settings: Any, keys: Collection[str]) -> Any:
    """Move the index's keys from `[smoke]`, where release 0.1.0 had them, to `[index]`."""
    if not isinstance(settings, dict):
        return settings
    smoke, index = settings.get("smoke"), settings.get("index", {})
    if not (isinstance(smoke, dict) and isinstance(index, dict)):
        return settings
    moved = {key: value for key, value in smoke.items() if key in keys}
    for key in sorted(moved.keys() & index.keys()):
        raise UsageError(f"{key!r} is set under both [index] and [smoke].", "Keep it in [index].")
    rest = {key: value for key, value in smoke.items() if key not in keys}
    return settings | {"smoke": rest, "index": index | moved}


def with_gaps_marked(report: Report) -> Report:
    """Mark the skips that leave no gap, which release 0.1.0 did not tell from the others."""
    marked = (replace(r, no_gap=True) if r.message in _NO_GAPS else r for r in report.results)
    return replace(report, results=tuple(marked)) if report.records is None else report


def records_of(report: Report) -> tuple[FileRecord, ...]:
    """Return a report's records. One of release 0.1.0 has none, so its results must tell."""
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
