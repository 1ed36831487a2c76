"""The smoke stage on one of several machines."""

from tftool.gate.inputs import StageInputs
from tftool.gate.matrix import Shard, plan_jobs
from tftool.outcome import Outcome
from tftool.smoke.from_sdist import check_sdists
from tftool.smoke.one_wheel import run_task
from tftool.smoke.run import note_selection, nothing_fits, skip_wheel
from tftool.smoke.task import SmokeTask
from tftool.wheels.envs.interpreters import find_interpreter


def smoke_shard(shard: Shard, inputs: StageInputs) -> Outcome:
    """Run one shard's share of the jobs. A job for another platform is skipped."""
    release, default = inputs.release, inputs.interpreters[0]
    jobs, share = shard.share(plan_jobs(release.wheels, inputs.config.smoke.python))
    platforms = {tag.platform for tag in default.tags}
    outcome = note_selection(inputs.config)
    for job in jobs:
        if platforms.isdisjoint(tag.platform for tag in job.wheel.tags):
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
