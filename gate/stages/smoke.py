"""The stage `smoke`, and the share of it that one of several machines does."""

from collections.abc import Iterator

from tftool.gate.shards.matrix import Shard, plan_jobs
from tftool.gate.stages.inputs import StageInputs
from tftool.outcome import Outcome
from tftool.smoke.from_sdist import check_sdists
from tftool.smoke.one_wheel import run_task
from tftool.smoke.run import note_selection, nothing_fits, skip_wheel, smoke_release
from tftool.smoke.task import SmokeTask
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.interpreters import Interpreter, find_interpreter


def run_smoke(inputs: StageInputs) -> Outcome:
    """Test each wheel on each Python that it fits."""
    if inputs.shard:
        return _smoke_shard(inputs.shard, inputs)
    return smoke_release(
        inputs.release, inputs.interpreters, inputs.context, inputs.previous_if_available
    )


def _smoke_shard(shard: Shard, inputs: StageInputs) -> Outcome:
    """Run one shard's share of the jobs. A job for another platform is skipped."""
    release, default = inputs.release, inputs.interpreters[0]
    jobs, share = shard.share(plan_jobs(release.wheels, inputs.config.smoke.python))
    outcome = note_selection(inputs.config)
    for job in jobs:
        if not _is_for_this_platform(job.wheel, default):
            outcome += skip_wheel(job.wheel, default)
            continue
        interpreter = find_interpreter(job.python)
        if not interpreter.fits(job.wheel):
            outcome += nothing_fits(release.wheels, interpreter)
            continue
        task = SmokeTask(
            wheel=job.wheel,
            interpreter=interpreter,
            release=release,
            run=inputs.context,
            get_previous=inputs.previous_if_available,
            share=share,
        )
        outcome += run_task(task)
    if shard.index == 1:
        outcome += check_sdists(release, default, inputs.context)
    return outcome


def jobs_of(inputs: StageInputs) -> Iterator[tuple[Wheel, Interpreter, slice | None]]:
    """Yield each wheel that this machine can test, with its Python and its share of test files."""
    if not inputs.shard:
        for interpreter in inputs.interpreters:
            yield from ((w, interpreter, None) for w in inputs.release.wheels_for(interpreter))
        return
    jobs, share = inputs.shard.share(plan_jobs(inputs.release.wheels, inputs.config.smoke.python))
    for job in jobs:
        if _is_for_this_platform(job.wheel, inputs.interpreters[0]):
            interpreter = find_interpreter(job.python)
            if interpreter.fits(job.wheel):
                yield job.wheel, interpreter, share


def _is_for_this_platform(wheel: Wheel, interpreter: Interpreter) -> bool:
    platforms = {tag.platform for tag in interpreter.tags}
    return any(tag.platform in platforms for tag in wheel.tags)
