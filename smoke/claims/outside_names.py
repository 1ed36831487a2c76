"""The names that functions take from the standard library and from dependencies."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from tftool.checks import define
from tftool.policy import FAIL, NEW, OTHERWISE, WARN
from tftool.results import Result
from tftool.smoke.claims.outside_imports import OutsideImports
from tftool.smoke.claims.reading import CodeToRead, history, look_up
from tftool.smoke.claims.trials import Trial
from tftool.tasks import in_parallel
from tftool.wheels.archive.modules import is_within, module_at, parents
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.standard import is_of_other_systems, is_standard
from tftool.wheels.source.text import read_source, short_strings
from tftool.wheels.source.uses import uses_of

OUTSIDE_NAME = define(
    "claims.outside-name",
    """Each name that a function takes from the standard library or a dependency is there.

    `datetime.UTC` came with Python 3.11, and a dependency may have added or removed a name. Either
    shows only when users call the function. So each name is looked up on the oldest and the newest
    Python, with the newest and with the lowest dependencies.

    A use does not count under a `try`, or under a check of a version, a platform or an attribute.

    Fix: Use what every admitted version and system has, guard the use, or correct the requirement.
    """,
    {NEW: FAIL, OTHERWISE: WARN},
)
# Any other error may be due to this machine, or to an object that makes its attributes later.
_IS_ABSENT = re.compile(r"AttributeError: (?!'\w+' object)")


@dataclass(frozen=True)
class Line:
    """A place in the wheel."""

    file: str
    line: int


def check_outside_names(
    code: CodeToRead, uses: dict[str, Line], trials: Sequence[Trial]
) -> Iterator[Result]:
    """Report each name that one of the venvs lacks, for the first such venv."""
    paths = [each for path in uses for each in (*parents(path), path)]
    answers = in_parallel(lambda trial: look_up(trial, paths), trials)
    reported = set[str]()
    for path, place in uses.items():
        for trial, errors in zip(trials, answers, strict=True):
            absent = next((each for each in (*parents(path), path) if each in errors), "")
            if not _IS_ABSENT.match(errors.get(absent, "")) or absent in reported:
                continue
            if all(absent in each for each in answers) and is_of_other_systems(absent):
                continue
            reported.add(absent)
            yield OUTSIDE_NAME.found(
                absent,
                f"A function uses it, and {_where(absent, trial)} does not have it.",
                history(code.previous, is_old=_was_so_before(absent, trial, code.previous)),
                detail=errors[absent],
                file=place.file,
                line=place.line,
            )


def uses_in_functions(code: CodeToRead, imports: OutsideImports) -> dict[str, Line]:
    """Return the first unguarded use of each outside name, in modules that every Python may run."""
    wheel, found = code.task.wheel, dict[str, Line]()
    for file in () if code.is_too_large else code.files:
        if not (
            (module := module_at(file)) and (packages := imports.outside_packages(module.name))
        ):
            continue
        source = read_source(wheel, file)
        if not _may_use_more(source, file, packages, code):
            continue
        asked_about = short_strings(source)  # as in `hasattr(os, "fork")`, anywhere in the module
        asked_about |= set(re.findall(r"\.(\w+) = ", source))  # or sets the attribute itself
        for use in uses_of(packages, source, module):
            if (
                use.is_in_function
                and not (use.is_guarded or use.is_inherited)
                and asked_about.isdisjoint(use.path.split(".")[1:])
            ):
                found.setdefault(use.path, Line(file, use.line))
    return found


def _may_use_more(source: str, file: str, packages: set[str], code: CodeToRead) -> bool:
    """Parsing is slow, so in a very large wheel first look for a dotted name that is new."""
    old = code.previous
    if not (old and file in old.installed_paths and code.task.wheel.is_large):
        return True
    aliases = packages | set(re.findall(r"(?m)^import [\w.]+ as (\w+)", source))
    names = re.compile(rf"\b(?:{'|'.join(aliases)})(?:\.\w+)+")
    return not set(names.findall(source)) <= set(names.findall(read_source(old, file)))


def _supplier(path: str, trial: Trial) -> str:
    """Return the project that has a dotted name, or "" for the standard library."""
    installed = () if is_standard(path) else trial.venv.distributions.items()
    names = {*parents(path)}
    return next((name for name, each in installed if not names.isdisjoint(each.modules)), "")


def _where(path: str, trial: Trial) -> str:
    project = _supplier(path, trial)
    return (
        f"{project} {trial.versions[project]}"
        if project
        else f"Python {trial.task.interpreter.label}"
    )


def _was_so_before(path: str, trial: Trial, old: Wheel | None) -> bool:
    """Return whether the previous release used the name too, and admitted what lacks it."""
    python, project = trial.task.interpreter, _supplier(path, trial)
    if not old or python.label not in old.admitted_pythons:
        return False
    wanted = [
        r for r in old.requirements if canonicalize_name(r.name) == project and python.needs(r)
    ]
    if not all(r.specifier.contains(trial.versions[project], prereleases=True) for r in wanted):
        return False
    sources = (
        (each, read_source(old, each.path))
        for each in old.modules.values()
        if not each.is_extension
    )
    return any(
        is_within(use.path, path) and not use.is_guarded
        for module, source in sources
        if path.rpartition(".")[2] in source
        for use in uses_of([path.partition(".")[0]], source, module)
    )
