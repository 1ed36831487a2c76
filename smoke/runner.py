"""Running a plan's jobs in a sandbox: forked where that is faithful, and side by side."""

from collections.abc import Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass, replace
from pathlib import Path

from tftool.progress import step
from tftool.results import Result, Status
from tftool.smoke import forks
from tftool.smoke.anywheel.context import Context
from tftool.smoke.bats.run import run_bats, title_pattern
from tftool.smoke.plan import Job, Plan
from tftool.smoke.repeat import Repeat
from tftool.tasks import cpu_count, thread_pool
from tftool.text import plural


def _shows_that_a_test_ran(result: Result) -> bool:
    is_remark = result.id == "smoke.suite" and result.status is Status.WARN
    return result.status is not Status.SKIP and not is_remark


@dataclass(frozen=True)
class Runner:
    plan: Plan
    context: Context
    bats: Path | None
    repeat: Repeat

    def run(self) -> list[Result]:
        sandbox, modules = self.context.sandbox, self.context.preloaded
        reason = forks.why_not_fork(modules, self.context.config.fork)
        if not reason:
            with forks.start_server(sandbox, modules) as server:
                with step(self.context.tools.progress, f"Import {', '.join(modules)}"):
                    reason = forks.await_server(server, sandbox, modules)
                if not reason:
                    results = self._forking(True)._run_jobs()
                    if forks.exits_cleanly(server, sandbox):
                        return results
                    reason = "the process that imported the package did not exit cleanly"
        message = f"Each test used a fresh interpreter: {reason}."
        return [Result("smoke.fork", "py", Status.SKIP, message), *self._run_jobs()]

    def _forking(self, on: bool) -> "Runner":
        context = replace(self.context, sandbox=self.context.sandbox.forking(on))
        return replace(self, context=context)

    def _run_jobs(self) -> list[Result]:
        """Imports go first: if one hangs, so would every test after it, each for the timeout."""
        jobs = self.plan.jobs
        total = sum(len(job.tests) for job in jobs)
        imports = [job for job in jobs if job.built_in and "import" in job.tests[0].tags]
        rest = [job for job in jobs if job not in imports]
        results: list[Result] = []
        completed = 0
        with (
            step(self.context.tools.progress, f"Run {plural(total, 'test')}") as advance,
            thread_pool(self.context.config.jobs or cpu_count()) as pool,
        ):
            for phase in (imports, rest):
                blocked = any(map(self._blocks, results))
                longest_first = sorted(phase, key=lambda job: -len(job.tests))
                futures = {pool.submit(self._run_job, job, blocked): job for job in longest_first}
                for future in as_completed(futures):
                    completed += len(futures[future].tests)
                    advance(completed, total)
                in_order = sorted(futures, key=lambda future: jobs.index(futures[future]))
                results += [result for future in in_order for result in future.result()]
        if not any(map(_shows_that_a_test_ran, results)):
            why = "every test was skipped" if results else "none was found or chosen"
            hint = "See what --suite, --tags and --filter choose with `tftool smoke --list`."
            results.append(Result("smoke.ran", "tests", Status.FAIL, f"No test ran: {why}.", hint))
        return results

    def _blocks(self, result: Result) -> bool:
        is_main = result.id == "smoke.test" or [result.subject] == self.context.top_level[:1]
        return is_main and result.status is Status.FAIL

    def _run_job(self, job: Job, blocked: bool) -> list[Result]:
        if blocked and job.built_in and (not job.check or job.check.needs_import):
            id = "smoke.suite" if job.check else "smoke.test"
            message = "Not run, because the package does not import."
            return [Result(id, test.title, Status.SKIP, message) for test in job.tests]
        results = self._attempt(job)
        failed = [result.subject for result in results if result.status is Status.FAIL]
        if failed and job.built_in and not job.check and self.context.sandbox.forks:
            results = self._confirm(job, results, failed)
        return [self._finish(job, result) for result in results]

    def _confirm(self, job: Job, results: list[Result], failed: list[str]) -> list[Result]:
        """The verdict on a built-in test that failed in a fork is a fresh interpreter's."""
        fresh = self._forking(False)
        if not set(failed) <= {test.title for test in job.tests}:
            return fresh._attempt(job)
        again = {result.subject: result for result in fresh._attempt(job, failed)}
        for subject, result in again.items():
            if result.status is Status.PASS:
                again[subject] = replace(result, message="Passed in a fresh interpreter only.")
        return [*(again.pop(result.subject, result) for result in results), *again.values()]

    def _attempt(self, job: Job, only: Sequence[str] = ()) -> list[Result]:
        if job.check:
            return list(job.check.run(self.context))
        assert self.bats
        titles = {file: only or [t.title for t in tests] for file, tests in job.files.items()}
        if job.built_in:
            flags = ["--filter", title_pattern(*titles.values())]
        else:
            flags = self.plan.selection.bats_flags
        return run_bats(self.bats, titles, flags, self.context.sandbox)

    def _finish(self, job: Job, result: Result) -> Result:
        if result.status not in (Status.FAIL, Status.WARN):
            return result
        titles = [test.title for test in job.tests]
        if result.id == "smoke.test" and result.subject in titles:
            titles = [result.subject]
        elif not job.built_in:
            titles = []  # bats filters on a title as written, before its variables are expanded
        scrub = self.context.sandbox.scrub
        return replace(
            result,
            subject=scrub(result.subject),
            message=scrub(result.message),
            detail=scrub(result.detail),
            command=self.repeat.command(titles),
        )
