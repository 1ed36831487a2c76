"""`tftool gate` as a library: every stage, side by side, and one report."""

import platform
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from dataclasses import replace
from functools import partial
from pathlib import Path

from tftool.config import Config
from tftool.errors import MachineError, UsageError
from tftool.gate import record
from tftool.gate.documents import Documents
from tftool.gate.matrix import Job, Shard, fingerprint, plan_jobs
from tftool.gate.merge import untested
from tftool.progress import Progress, silent
from tftool.results import Attachment, Report, Result, Run, Status, skipped_stage
from tftool.smoke import run as smoke
from tftool.smoke.repeat import Repeat
from tftool.tasks import thread_pool
from tftool.text import suggest
from tftool.waivers import conclude
from tftool.wheels.archive.wheel import Wheel, describe, sha256_of
from tftool.wheels.audit.background import audit_in_background
from tftool.wheels.compare.change import Side
from tftool.wheels.compare.previous import fetch_previous
from tftool.wheels.compare.run import CHECKS, compare
from tftool.wheels.envs.interpreters import Interpreter, find_interpreter
from tftool.wheels.stock import Stock, open_stock
from tftool.wheels.targets import Target, check_destination, deliver

STAGES = ("build", "audit", "smoke", "diff", "notes", "diagram")


def choose_stages(only: Sequence[str], skip: Sequence[str]) -> tuple[str, ...]:
    """Each value may list several, with commas. What `only` needs built is built."""
    wanted, unwanted = (
        {name.strip().lower() for each in names for name in each.split(",")}
        for names in (only, skip)
    )
    for name in sorted((wanted | unwanted) - set(STAGES)):
        raise UsageError(f"There is no stage {name!r}.", suggest(name, STAGES))
    chosen = tuple(each for each in STAGES if each in {"build", *(wanted or STAGES)} - unwanted)
    if not set(chosen) - {"build"} and "build" not in wanted - unwanted:
        raise UsageError("No stage is left to run.")
    return chosen


def gate(
    target: Target,
    config: Config,
    *,
    stages: Collection[str] = STAGES,
    shard: Shard | None = None,
    output: Path | None = None,
    progress: Progress = silent,
) -> Report:
    """If it passes, `output` gets the files that were tested."""
    if "build" not in stages and target.kind in ("project", "sdist"):
        raise UsageError(f"{target.text} must be built to be checked.", "Give its wheels instead.")
    if output and shard:
        raise UsageError(
            "A shard tests only a part, so it has nothing to put in -o.",
            "Use `tftool report --verify`.",
        )
    if output:
        check_destination(output)
    config, timeline = smoke.checked(target, config), record.Timeline(progress)
    stages = [each for each in stages if each != "audit" or config.smoke.audit]
    with open_stock(smoke.with_siblings(target, config), timeline, for_install=True) as stock:
        run = _Gate(target, config, stages, shard, stock)
        report = run.run()
        if output and report.status is Status.PASS:
            report = replace(report, results=(*report.results, *untested(report, config)))
        if output and report.status is Status.PASS:
            for file in (*stock.sdists, *(wheel.path for wheel in stock.wheels)):
                deliver(file, output)
    facts = Run(
        timeline.started,
        platform.platform(),
        record.tool_versions(),
        tuple(stages),
        str(shard or ""),
        run.fingerprint,
        tuple(run.previous.artifacts),
        record.environments(report.results, run.interpreters),
        tuple(sorted(timeline.steps, key=lambda step: step.start)),
    )
    return replace(report, runs=(facts,))


def list_jobs(target: Target, config: Config, progress: Progress = silent) -> list[Job]:
    """Job I of N is the work of the shard I/N."""
    with open_stock(config, progress, for_install=False) as stock:
        stock.add(target, find_interpreter())
    for failure in (each for each in stock.results if each.status is Status.FAIL):
        raise UsageError(f"{failure.artifact or failure.subject}: {failure.message}", failure.hint)
    return plan_jobs(stock.wheels, config.smoke.python)


class _Gate:
    def __init__(
        self,
        target: Target,
        config: Config,
        stages: Collection[str],
        shard: Shard | None,
        stock: Stock,
    ) -> None:
        self._target, self._config, self._stock = target, config, stock
        self._stages, self._shard = stages, shard
        self._repeat = Repeat(target, config.smoke, config.previous)
        self.previous = Stock(stock.config, stock.tools, stock.scratch, for_install=False)
        self.interpreters: list[Interpreter] = []
        self.fingerprint = ""
        self._attachments: list[Attachment] = []
        self._obstacles: list[MachineError] = []

    def run(self) -> Report:
        stock, shard = self._stock, self._shard
        # A shard needs only the Pythons of its own jobs, unless it must build or download.
        is_given = self._target.kind in ("wheel", "wheels")
        pythons: dict[str | None, Interpreter] = (
            {None: find_interpreter()} if shard and is_given else smoke.interpreters(self._config)
        )
        fitting = {
            request: stock.wheels_for(self._target, each) for request, each in pythons.items()
        }
        self.interpreters += pythons.values()
        documents = Documents(self._target.home, self._config, stock.wheels, self._attachments)
        with thread_pool(len(STAGES) + 1) as pool:
            old = pool.submit(self._fetch_previous, next(iter(pythons.values())))
            tests = partial(smoke.try_wheels, self._repeat, fitting, pythons, stock)
            tests = partial(self._smoke_shard, shard) if shard else tests
            work: dict[str, Callable[[], list[Result]]] = {
                "audit": partial(audit_in_background, stock),
                "smoke": partial(tests, old.result),
                "diff": lambda: self._diff(old.result(), documents),
                "notes": partial(documents.check_notes, stock.tools.progress),
                "diagram": partial(documents.check_diagrams, stock.tools.progress),
            }
            futures = [pool.submit(self._run_stage, name, job) for name, job in work.items()]
            # Wrong usage ends the run at once, in whichever stage it shows.
            for done in wait(futures, return_when=FIRST_EXCEPTION).done:
                done.result()
            results = [result for future in futures for result in future.result()]
        return self._conclude(results)

    def _conclude(self, results: list[Result]) -> Report:
        stock, options = self._stock, self._config.smoke
        built = stock.results or [skipped_stage("build", "The wheels were built already.")]
        if "smoke" in self._stages and (options.tags or options.filter):
            message = "--tags or --filter chose the tests, and the rest did not run."
            results.append(Result("smoke.suite", "selection", Status.SKIP, message))
        if not self._shard and all(each.status is Status.SKIP for each in (*built, *results)):
            results.append(
                Result("smoke.ran", "stages", Status.WARN, "No stage had anything to check.")
            )
        is_partial = bool(self._shard or options.tags or options.filter)
        ran = CHECKS if any(result.id == "diff.size" for result in results) else ()
        sdists = [describe(path, sha256_of(path)) for path in stock.sdists]
        report = conclude(
            [*stock.artifacts, *sdists],
            [*built, *results],
            self._config,
            partial=is_partial,
            ran=ran,
        )
        if self._obstacles and report.status is Status.PASS:
            raise self._obstacles[0]
        if "smoke" in self._stages and not self._shard:
            report = smoke.never_untested(report)
        return replace(report, attachments=(*map(record.space, stock.wheels), *self._attachments))

    def _run_stage(self, name: str, work: Callable[[], list[Result]]) -> list[Result]:
        if name not in self._stages:
            return [skipped_stage(name, "It was not chosen.")]
        if self._shard and self._shard.index > 1 and name != "smoke":
            return [skipped_stage(name, "The first shard does it.")]
        if not self._stock.wheels and name in ("audit", "smoke", "diff"):
            return [skipped_stage(name, "There is no wheel.")]
        try:
            return work()
        except MachineError as error:  # what the other stages find may still be a verdict
            self._obstacles.append(error)
            return [skipped_stage(name, f"It could not run. {error}")]

    def _fetch_previous(self, interpreter: Interpreter) -> Side | None:
        wanted = self._config.previous
        if not (wanted and self._stock.wheels and {"diff", "smoke"} & set(self._stages)):
            return None
        try:
            return fetch_previous(wanted, self._stock.wheels, self.previous, interpreter)
        except MachineError as error:
            self._obstacles.append(error)
            self.previous.results.append(skipped_stage("diff", f"It could not run. {error}"))
            return None

    def _diff(self, old: Side | None, documents: Documents) -> list[Result]:
        problems = [
            replace(each, message=f"In the previous release: {each.message}")
            if each.status is Status.FAIL
            else each
            for each in self.previous.results
            if each.status is not Status.PASS and each.id != "build.extension"
        ]
        if not (old and old.wheels):
            reason = "There is no earlier release." if old else "No previous release was given."
            return problems or [skipped_stage("diff", reason)]
        new = Side(self._stock.wheels, self._target.kind == "wheels")
        changes = compare(old, new, self._config.diff, self._stock.tools.progress)
        return problems + documents.excuse(changes, old.wheels[0].version)

    def _smoke_shard(self, shard: Shard, previous: Callable[[], Side | None]) -> list[Result]:
        stock, options = self._stock, self._config.smoke
        jobs = plan_jobs(stock.wheels, options.python)
        self.fingerprint = fingerprint(jobs, options.python)
        own, files = shard.share(jobs)
        platforms = {tag.platform for tag in self.interpreters[0].tags}
        results = []
        for job in own:
            if platforms.isdisjoint(tag.platform for tag in job.wheel.tags):
                results.append(smoke.skipped(job.wheel, self.interpreters[0]))
                continue
            self.interpreters.append(python := find_interpreter(job.python))
            wheels: list[Wheel] = [] if python.misfit(job.wheel) else [job.wheel]
            results += smoke.try_on(
                wheels, python, replace(self._repeat, python=job.python), stock, previous, files
            )
        return results
