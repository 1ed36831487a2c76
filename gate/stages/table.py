"""The table of the gate's stages. A new stage is one function, and one row here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from tftool.config import Config
from tftool.diagrams.inputs import StageBox
from tftool.errors import UsageError
from tftool.gate.stages.git_checks import check_checkout
from tftool.gate.stages.inputs import StageInputs
from tftool.gate.stages.smoke import run_smoke
from tftool.gate.workspace.members import GateMember
from tftool.outcome import Outcome, skipped_stage
from tftool.text import plural, some, suggest
from tftool.wheels.audit.background import audit_in_background
from tftool.wheels.compare.previous import NONE
from tftool.wheels.targets import Target


@dataclass(frozen=True, kw_only=True)
class Stage:
    """One stage of the gate. After the build, all stages run side by side."""

    name: str
    """What `--only` and `--skip` call it. The ids of its checks start with this."""
    run: Callable[[StageInputs], Outcome]
    summary: Callable[[GateMember], str | None] = lambda member: ""
    """Gives a few words for its box in the pipeline diagram, or None if it has nothing to do."""
    drawn_after: str | None = "build"
    needs: tuple[str, ...] = ()
    """The earlier stages whose outcomes it is given. It runs beside them until it asks for one."""
    needs_wheels: bool = True
    """Whether it is skipped if the build gave no wheel."""
    needs_previous: bool = False
    """Whether it is given the previous release, which is fetched while the stages start."""
    runs_on_each_python: bool = False
    """Whether shards divide its work. Every other stage is done by the first shard alone."""
    is_enabled: Callable[[GateMember], bool] = lambda member: True
    """Whether the settings allow it to run."""
    how_to_enable: str = ""
    """What its skip says if they do not."""
    is_optional: bool = False
    """Whether a run is complete without it, unless the settings ask for it."""


def _report_build(inputs: StageInputs) -> Outcome:
    """Report the build, which is over before any stage starts."""
    outcome = inputs.release.outcome
    if outcome.results:
        return outcome
    return outcome + skipped_stage("build", "The wheels were built already.", no_gap=True)


def _audit(inputs: StageInputs) -> Outcome:
    in_checkout = Outcome(tuple(check_checkout(inputs)))
    return audit_in_background(inputs.release, inputs.context, is_to_be_released=True) + in_checkout


# Together these take half a second to import, so each waits until its stage runs.
def _check_claims(inputs: StageInputs) -> Outcome:
    from tftool.gate.stages.claims import run_claims

    return run_claims(inputs)


def _test(inputs: StageInputs) -> Outcome:
    from tftool.gate.stages.pytest_suites import run_tests

    return run_tests(inputs)


def _test_dependents(inputs: StageInputs) -> Outcome:
    from tftool.gate.stages.pytest_suites import run_downstream

    return run_downstream(inputs)


def _replay(inputs: StageInputs) -> Outcome:
    from tftool.gate.stages.replay import run_replay

    return run_replay(inputs)


def _compare(inputs: StageInputs) -> Outcome:
    from tftool.gate.stages.diff import compare_with_previous

    return compare_with_previous(inputs)


def _check_notes(inputs: StageInputs) -> Outcome:
    from tftool.gate.stages.notes import check_notes

    return check_notes(inputs)


def _check_diagrams(inputs: StageInputs) -> Outcome:
    from tftool.gate.stages.diagram import check_diagrams

    return check_diagrams(inputs, stage_boxes)


def _compares(member: GateMember) -> bool:
    previous = member.config.previous
    return previous != NONE and bool(previous or member.gets_the_whole_job)


BUILD = Stage(
    name="build",
    run=_report_build,
    summary=lambda member: next(iter(member.config.build.command), "sdist, then wheel"),
    drawn_after=None,
)
AUDIT = Stage(
    name="audit",
    run=_audit,
    summary=lambda member: "static checks",
    is_enabled=lambda member: member.config.smoke.audit,
)
SMOKE = Stage(
    name="smoke",
    run=run_smoke,
    summary=lambda member: some(member.config.smoke.suites) or "the suites that fit",
    needs_previous=True,
    runs_on_each_python=True,
)
TESTS = Stage(
    name="tests",
    run=_test,
    summary=lambda member: "pytest on the wheel",
    needs_previous=True,
    runs_on_each_python=True,
    is_enabled=lambda member: member.runs_tests,
    how_to_enable="To run the project's pytest suite, pass --tests or add [tool.tftool.tests].",
)
STAGES = (
    BUILD,
    AUDIT,
    SMOKE,
    Stage(
        name="claims",
        run=_check_claims,
        summary=lambda member: "Pythons and bounds",
        needs=("smoke",),
        needs_previous=True,
    ),
    TESTS,
    Stage(
        name="downstream",
        run=_test_dependents,
        summary=lambda member: plural(len(member.config.downstream), "dependent"),
        needs_previous=True,
        is_enabled=lambda member: bool(member.config.downstream),
        how_to_enable="To test a project that depends on this one, pass --downstream NAME.",
        is_optional=True,
    ),
    Stage(
        name="replay",
        run=_replay,
        summary=lambda member: "calls on both releases" if _compares(member) else None,
        needs_previous=True,
        is_enabled=lambda member: member.replays,
        how_to_enable="To compare its behaviour with the last release's, run `tftool replay`.",
    ),
    Stage(
        name="diff",
        run=_compare,
        needs=("downstream",),
        summary=lambda member: "against the last release" if _compares(member) else None,
        needs_previous=True,
    ),
    Stage(
        name="notes",
        run=_check_notes,
        summary=lambda member: "if there is a changelog",
        drawn_after="diff",
        needs_wheels=False,
    ),
    Stage(
        name="diagram",
        run=_check_diagrams,
        summary=lambda m: plural(len(m.config.diagram), "diagram") if m.config.diagram else None,
        needs_wheels=False,
    ),
)
STAGE_NAMES = tuple(stage.name for stage in STAGES)


def stages_named(names: Iterable[str]) -> list[Stage]:
    """Return the stages of these names, in the table's order. An unknown name is a `UsageError`."""
    wanted = set(names)
    for name in sorted(wanted - set(STAGE_NAMES)):
        raise UsageError(f"There is no stage {name!r}.", suggest(name, STAGE_NAMES))
    return [stage for stage in STAGES if stage.name in wanted]


def choose_stages(only: Sequence[str], skip: Sequence[str]) -> list[str]:
    """Return the names of the stages that `--only` and `--skip` leave. `--only` keeps the build."""
    wanted, unwanted = (
        stages_named(name.strip().lower() for each in values for name in each.split(","))
        for values in (only, skip)
    )
    if not set(wanted or STAGES[1:]) - set(unwanted):
        raise UsageError("No stage is left to run.")
    chosen = {BUILD, *(wanted or STAGES)} - set(unwanted)
    return [stage.name for stage in STAGES if stage in chosen]


def stage_boxes(config: Config) -> list[StageBox]:
    """Describe the stages of `tftool gate` in the project's folder, for the pipeline diagram."""
    member = GateMember(Target("project", "."), config)
    return [
        StageBox(
            name=stage.name,
            summary=stage.summary(member) if stage.is_enabled(member) else None,
            after=stage.drawn_after,
            runs_on_each_python=stage.runs_on_each_python,
        )
        for stage in STAGES
    ]
