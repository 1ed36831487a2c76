"""Running a plan's jobs in a sandbox: side by side, and forked where that changes nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tftool.checks import define
from tftool.progress import step
from tftool.results import Result, Status
from tftool.smoke.bats.install import NO_BASH
from tftool.smoke.bats.run import JobResults, run_bats
from tftool.smoke.checks import RAN, SUITE, TEST
from tftool.smoke.plan import Plan, PlannedJob
from tftool.smoke.previous_venv import PreviousVenv, uses_previous
from tftool.smoke.probes.context import SmokeContext
from tftool.smoke.repeat import title_pattern
from tftool.smoke.sandboxing import forks
from tftool.system.bash import HOW_TO_GET_BASH
from tftool.tasks import in_parallel
from tftool.text import plural

_FORK = define(
    "smoke.fork",
    """The tests shared one import of the package.

    tftool imports the package once and forks for each test, which is much faster. This result
    appears only as a skip, when each test had to start a fresh interpreter. It gives the reason.
    The verdict is the same either way.

    Fix: If the run is too slow, remove the cause, such as a thread that the import starts.
    """,
)


@dataclass(frozen=True, kw_only=True)
class PlanResults:
    """What running a plan found, and which of its tests really ran."""

    results: list[Result]
    ran: tuple[str, ...]
    skipped: tuple[str, ...]
    imports: bool
    """Whether the main package imports. This is tried even if no test that was chosen does it."""


@dataclass(frozen=True)
class Runner:
    """Runs the tests that were chosen for one installed wheel."""

    plan: Plan
    context: SmokeContext
    bats: Path | None
    previous: Callable[[], PreviousVenv]
    """Waits until the previous release is installed."""

    def run(self) -> PlanResults:
        """Run every job in forks of one import, or else in fresh interpreters."""
        sandbox, modules = self.context.sandbox, self.context.preloaded
        reason = forks.why_not_fork(modules, is_wanted=self.context.config.fork)
        if not reason:
            with forks.start_server(sandbox, modules) as server:
                with step(self.context.run.progress, f"Import {', '.join(modules)}"):
                    reason = forks.await_server(server, sandbox, modules)
                if not reason:
                    results = self._with_forks(on=True)._run_jobs()
                    if forks.exits_cleanly(server, sandbox):
                        return results
                    reason = "the process that imported the package did not exit cleanly"
        message = f"Each test used a fresh interpreter: {reason}."
        fresh = self._run_jobs()
        return replace(fresh, results=[_FORK.skipped("py", message), *fresh.results])

    def _with_forks(self, *, on: bool) -> "Runner":
        context = replace(self.context, sandbox=self.context.sandbox.with_forks(on=on))
        return replace(self, context=context)

    def _run_jobs(self) -> PlanResults:
        jobs = self.plan.jobs
        total = sum(len(job.tests) for job in jobs)
        # Imports go first. If one hangs, so would every test after it, each for the full timeout.
        imports = [job for job in jobs if job.is_built_in and "import" in job.tests[0].tags]
        rest = [job for job in jobs if job not in imports]
        finished: list[tuple[PlannedJob, JobResults]] = []
        with step(self.context.run.progress, f"Run {plural(total, 'test')}") as advance:

            def run(job: PlannedJob, *, can_import: bool) -> None:
                finished.append((job, self._run_job(job, can_import=can_import)))
                advance(sum(len(each.tests) for each, _ in finished), total)

            for phase in (imports, rest):
                can_import = not any(self._import_failed(*each) for each in finished)
                in_parallel(partial(run, can_import=can_import), sorted(phase, key=_slowest_first))
        finished.sort(key=lambda each: [*imports, *rest].index(each[0]))
        results = [result for job, found in finished for result in self._finish(job, found)]
        # If other machines run the remaining jobs, only the merged report can judge this.
        if not self.context.task.share and not any(found.any_ran for _, found in finished):
            why = "every test was skipped" if results else "none was found or chosen"
            results.append(RAN.found("tests", f"No test ran: {why}."))
        did_run = {
            name: found.did_run(title)
            for job, found in finished
            for name, title in job.names.items()
        }
        return PlanResults(
            results=results,
            ran=tuple(name for name in did_run if did_run[name]),
            skipped=tuple(name for name in did_run if not did_run[name]),
            imports=self.context.main_package_imports(),
        )

    def _import_failed(self, job: PlannedJob, found: JobResults) -> bool:
        """Return whether an import job shows that the main package does not import."""
        failed = [result.subject for result in found.tests if result.status is Status.FAIL]
        if job.any_wheel_test:
            return self.context.main_package in failed
        return any("import" in test.tags and test.title in failed for test in job.tests)

    def _run_job(self, job: PlannedJob, *, can_import: bool) -> JobResults:
        own = job.any_wheel_test
        if not can_import and job.is_built_in and (not own or own.needs_import):
            check, reason = SUITE if own else TEST, "Not run, because the package does not import."
            return JobResults([check.skipped(test.title, reason) for test in job.tests])
        if own:
            return JobResults(list(own.run(self.context)))
        if not self.bats:
            reason = f"Not run: {NO_BASH} {HOW_TO_GET_BASH}"
            skipped = (TEST.skipped(title, reason, group=reason) for title in job.names.values())
            return JobResults(list(skipped))
        found = self._run_bats(job)
        if job.is_built_in and self.context.sandbox.forks:
            return self._confirm_failures(job, found)
        return found

    def _confirm_failures(self, job: PlannedJob, forked: JobResults) -> JobResults:
        """Run again in a fresh interpreter what failed in a fork, and take that verdict."""
        fresh = self._with_forks(on=False)
        failed = [result.subject for result in forked.tests if result.status is Status.FAIL]
        has_broken_file = any(result.status is Status.FAIL for result in forked.file_problems)
        if has_broken_file or not set(failed) <= {test.title for test in job.tests}:
            return fresh._run_bats(job)
        if not failed:
            return forked
        again = fresh._run_bats(job, only=failed)
        tests = {result.subject: result for result in forked.tests}
        for result in again.tests:
            if result.status is Status.PASS:
                result = replace(result, message="Passed in a fresh interpreter only.")
            tests[result.subject] = result
        return JobResults(list(tests.values()), forked.file_problems + again.file_problems)

    def _run_bats(self, job: PlannedJob, *, only: Sequence[str] = ()) -> JobResults:
        assert self.bats
        titles = {
            file: [test.title for test in tests if not only or test.title in only]
            for file, tests in job.files.items()
        }
        if job.is_built_in:
            chosen = [test.filter_title for test in job.tests if not only or test.title in only]
            flags = ["--filter", title_pattern(chosen)]
        else:
            flags = self.plan.selection.bats_flags
        sandbox, cwd = self.context.sandbox, self.context.config.cwd
        if uses_previous(job):
            sandbox = sandbox.with_variables(**self.previous().variables)
        folder = Path(cwd) if cwd and not job.is_built_in else None
        return run_bats(self.bats, titles, flags, sandbox, cwd=folder)

    def _finish(self, job: PlannedJob, found: JobResults) -> list[Result]:
        """Give each failure and warning its repeat command, and take temporary paths out of it."""
        titles = {test.title: [test.filter_title] for test in job.tests}
        # bats filters on a title as written, so a user's generated test cannot be picked out.
        whole_job = [test.filter_title for test in job.tests] if job.is_built_in else []
        return [
            *(self._tidy(result, titles.get(result.subject, whole_job)) for result in found.tests),
            *(self._tidy(result, whole_job) for result in found.file_problems),
        ]

    def _tidy(self, result: Result, titles: list[str]) -> Result:
        if result.status not in (Status.FAIL, Status.WARN):
            return result
        scrub = self.context.sandbox.scrub
        return replace(
            result,
            subject=scrub(result.subject),
            message=scrub(result.message),
            detail=scrub(result.detail),
            command=self.context.task.repeat_command(titles),
        )


def _slowest_first(job: PlannedJob) -> tuple[bool, bool, int]:
    """Sort first the jobs that may import a package afresh, and then those with most tests."""
    return not uses_previous(job), not job.any_wheel_test, -len(job.tests)
