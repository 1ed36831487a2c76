"""Judging what did not load, by what loaded before. Nothing here runs anything."""

from collections.abc import Iterator

from tftool.checks import define
from tftool.results import Result
from tftool.smoke.testing.dependents.loading import Loaded, Part
from tftool.text import last_lines, some

DEPENDENT_IMPORT = define(
    "downstream.import",
    """A dependent's modules import, its scripts start, and its plug-ins load in their host.

    The subject is `DEPENDENT:module`. Each module is imported alone, and then after your package,
    since two native libraries may clash in only one order.

    Only what loaded with the previous release fails. Without a previous release, a module fails if
    it imports alone and not after your package. If none of a dependent loads, the result is a skip.

    Fix: Restore what the dependent relies on. Or tell its maintainers, and waive this.
    """,
)


def regressions(now: Loaded, before: Loaded | None) -> list[Part]:
    """Return the parts that have stopped loading. Each is named once, alone if it fails alone."""
    broken = [part for part, problem in now.items() if problem and not problem.is_inherited]
    if before is None:
        return [part for part in broken if part.after and not now[Part(part.name)]]
    new = [part for part in broken if not before.get(part, now[part])]
    return [part for part in new if not part.after or Part(part.name) not in new]


def count_loaded(loaded: Loaded) -> str:
    """Return a few words for the table of dependents, such as "12 of 14 load"."""
    names = {part.name for part in loaded}
    broken = {part.name for part, problem in loaded.items() if problem}
    return f"{len(names - broken):,} of {len(names):,} load"


def report_loading(
    name: str, now: Loaded, regressed: list[Part], *, has_previous: bool
) -> Iterator[Result]:
    """Yield a failure for each part that has regressed, and sum up the others."""
    evidence = "It loads with the previous release." if has_previous else "It imports alone."
    for part in regressed:
        problem = now[part]
        assert problem
        when = f"After `import {part.after}`: " if part.after else ""
        yield DEPENDENT_IMPORT.failed(
            f"{name}:{part.name}",
            f"{when}{problem.cause.rstrip('.')}. {evidence}",
            detail=last_lines(problem.detail),
            group=f"{name}: {problem.cause}",
            is_new=True if has_previous else None,
        )

    reported = {part.name for part in regressed}
    others = {
        part.name: problem
        for part, problem in now.items()
        if problem and not problem.is_inherited and part.name not in reported
    }
    if others:
        why = "with the previous release either" if has_previous else "even without the wheel first"
        message = f"Not judged, since it does not load {why}: {some(list(others))}."
        detail = "\n".join(f"{part}: {problem.cause}" for part, problem in others.items())
        yield DEPENDENT_IMPORT.skipped(name, message, detail=last_lines(detail))
    if not reported and not all(now.values()):
        yield DEPENDENT_IMPORT.passed(
            name, f"Of its modules, scripts and plug-ins, {count_loaded(now)}."
        )
    elif not now:
        yield DEPENDENT_IMPORT.skipped(name, "It has nothing to load.")
