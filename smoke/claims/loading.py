"""The smoke stage's import and script checks, with an answer for each module and script."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from tftool.results import Result, Status
from tftool.smoke.anywheel.imports import public_modules
from tftool.smoke.anywheel.scripts import check_entry_points, check_scripts
from tftool.smoke.claims.problems import Problem, Tested
from tftool.smoke.probes.asking import Attempt, load
from tftool.smoke.probes.blame import blame, wants_extra
from tftool.smoke.probes.causes import missing_module
from tftool.smoke.probes.context import SmokeContext
from tftool.smoke.probes.evidence import DECLINES, NOT_FOR_HERE
from tftool.smoke.probes.observation import place_in
from tftool.smoke.sandboxing import forks
from tftool.text import last_lines

# Scrubbing has made the paths in site-packages relative, and no others.
_BEING_IMPORTED = re.compile(
    r'^  File "(?!\w:)([^"/$<][^"]*)", line \d+(?:, in <module>)?$', re.MULTILINE
)


def load_parts(context: SmokeContext, only: Collection[str] | None = None) -> Tested:
    """Import the public modules, start the scripts and load the entry points.

    With `only`, import just the main package and the modules within those parts.
    """
    names = list(dict.fromkeys([*context.top_level, *public_modules(context)]))
    if only is not None:
        starts = tuple(f"{part}." for part in only)
        names = [n for n in names if n == context.main_package or f"{n}.".startswith(starts)]
    wants_scripts = only is None or not set(only) <= set(names)
    with _with_forks(context, is_useful=wants_scripts) as context:
        plug_ins = [e for e in context.wheel.entry_points if e.group != "console_scripts"]
        targets = [f"{each.module}:{each.attribute}" for each in plug_ins if wants_scripts]
        tried = load(context.sandbox, [*names, *targets])
        # A busy machine can make a module time out once.
        tried = [load(context.sandbox, [e.reference])[0] if e.error == "hang" else e for e in tried]
        attempts, of_plug_ins = tried[: len(names)], tried[len(names) :]
        passed = {each.reference for each in attempts if each.has_worked}
        problems = {each.reference: _of_module(each, context) for each in attempts if each.error}
        if wants_scripts and context.main_package not in problems:
            results = [(f"the script {each.subject}", each) for each in check_scripts(context)]
            if not all(each.has_worked for each in of_plug_ins):
                results += (
                    (f"the entry point {r.subject}", r) for r in check_entry_points(context)
                )
            else:
                passed.update(f"the entry point {each.label}" for each in plug_ins)
            for part, result in results:
                if result.status is Status.PASS:
                    passed.add(part)
                elif result.status is not Status.SKIP:
                    problems[part] = _of_entry_point(result, context)
    return Tested(frozenset(passed), problems)


def subject_of(part: str) -> str:
    """Return what the smoke stage calls a part."""
    return re.sub(r"^the (script|entry point) ", "", part)


@contextmanager
def _with_forks(context: SmokeContext, *, is_useful: bool) -> Iterator[SmokeContext]:
    """Import the package only once, if scripts would each import it again."""
    sandbox, modules = context.sandbox, context.preloaded
    has_scripts = any(each.group == "console_scripts" for each in context.wheel.entry_points)
    if not (is_useful and has_scripts) or forks.why_not_fork(
        modules, is_wanted=context.config.fork
    ):
        yield context
        return
    with forks.start_server(sandbox, modules) as server:
        is_ready = not forks.await_server(server, sandbox, modules)
        yield replace(context, sandbox=sandbox.with_forks(on=is_ready))


def _of_module(attempt: Attempt, context: SmokeContext) -> Problem:
    name, found, detail = attempt.reference, blame(attempt, context.facts), attempt.detail
    if name in context.top_level:
        is_optional = name != context.main_package and wants_extra(attempt.message, context.facts)
        is_certain, is_excused = not is_optional, False
    else:
        is_certain = not found.excuse
        is_excused = found.excuse in (NOT_FOR_HERE, DECLINES)
    return Problem(
        message=attempt.message,
        place=place_in(context.wheel, detail),
        detail=last_lines(detail),
        missing=(attempt.root or attempt).missing or missing_module(detail),
        is_certain=is_certain,
        is_excused=is_excused,
        is_in_dependency=_is_in_dependency(detail, context),
    )


def _of_entry_point(result: Result, context: SmokeContext) -> Problem:
    detail = context.sandbox.scrub(result.detail)
    return Problem(
        place=place_in(context.wheel, detail),
        message=context.sandbox.scrub(result.message).removeprefix("The script crashes: "),
        detail=detail,
        missing=missing_module(result.message),
        is_certain=result.status is Status.FAIL,
        is_excused=not detail or "still running" in result.message,
        is_in_dependency=_is_in_dependency(detail, context),
    )


def _is_in_dependency(traceback: str, context: SmokeContext) -> bool:
    files = _BEING_IMPORTED.findall(traceback.rpartition("Traceback (most recent")[2])
    return bool(files) and files[-1] not in context.wheel.installed_paths
