"""Delivering a report: standard output, the report folder and the exit code."""

import json
import os
import sys
from typing import TYPE_CHECKING, NoReturn

import typer
from rich.console import Console

from tftool.cli import github
from tftool.cli.arguments import REPORT_FILES, refuse_other_files_in, remove_reports_in
from tftool.cli.console import remark, say
from tftool.cli.formats import RENDERERS, sanitize, text
from tftool.cli.formats.groups import group_findings
from tftool.cli.options import Format, OutputFlags
from tftool.errors import UsageError
from tftool.files import write_atomically
from tftool.results import Report, Status

if TYPE_CHECKING:
    from tftool.smoke.plan import Plan


class Output:
    """Where a command's report goes. Make it before the work starts."""

    def __init__(self, flags: OutputFlags) -> None:
        """Refuse a folder that cannot be written, and remove an earlier run's reports."""
        self.format, self.folder, self.verbose = flags.format, flags.report_dir, flags.verbose
        if not self.folder:
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            refuse_other_files_in(self.folder)
            remove_reports_in(self.folder)
        except OSError as error:
            raise UsageError(f"Cannot write reports in {self.folder}: {error.strerror}.") from error
        if not os.access(self.folder, os.W_OK):
            raise UsageError(f"Cannot write reports in {self.folder}: Permission denied.")

    def finish(self, report: Report, *, with_passes: bool = False) -> NoReturn:
        """Write and print the report, and exit with its verdict."""
        report = sanitize(report)
        if self.folder:
            refuse_other_files_in(self.folder)  # another program may have written there meanwhile
            for name, format_ in REPORT_FILES.items():
                if content := RENDERERS[format_](report):
                    write_atomically(self.folder / name, content.encode())
        if github.is_active():
            report = self._tell_github(report)
        if self.format == "text":
            Console().print(
                text.render(report, verbose=self.verbose, with_passes=with_passes),
                soft_wrap=True,
                end="",
            )
        else:
            sys.stdout.buffer.write(github.defuse(RENDERERS[self.format](report)).encode())
        raise typer.Exit(1 if report.status is Status.FAIL else 0)

    def _tell_github(self, report: Report) -> Report:
        """Add annotations and a summary. Return the report with no workflow command in it."""
        github.add_summary(RENDERERS["markdown"](report))
        report = sanitize(report, github.defuse)
        log = sys.stdout if self.format == "text" else sys.stderr
        log.write(
            github.folded("Every result, with its output", text.render(report, verbose=True).plain)
        )
        findings = [each for group in group_findings(report) for each in group.results]
        log.writelines(github.annotations(report, findings))
        return report


def print_plan(plan: "Plan", format_: Format) -> None:
    """Print the tests that `smoke --list` found."""
    tests = [(job.suite, test) for job in plan.jobs for test in job.tests]
    if format_ == "json":
        rows = [{"suite": suite, "title": t.title, "tags": sorted(t.tags)} for suite, t in tests]
        print(json.dumps({"tests": rows}, indent=2))
        return
    for suite, test in tests:
        tags = f"  [{', '.join(sorted(test.tags))}]" if test.tags else ""
        say(f"{suite}: {test.title}{tags}")
    if not tests:
        remark("No test is chosen.")
