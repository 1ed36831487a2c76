"""The names that a dependent's code uses, looked up in both releases."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple

from tftool.checks import define
from tftool.policy import NEW, WARN
from tftool.results import Result
from tftool.smoke.probes.asking import Attempt, ask
from tftool.smoke.sandboxing.sandbox import Sandbox
from tftool.smoke.testing.dependents.fetch import Dependent
from tftool.text import plural, shorten, some
from tftool.wheels.archive.modules import parents
from tftool.wheels.source.roles import roles_of_wheel
from tftool.wheels.source.text import read_source
from tftool.wheels.source.uses import Use, uses_of

_GUARDED = "each use lies in a `try`, or in an `if` that may be about versions"
NAME = define(
    "downstream.name",
    """Everything of yours that a dependent's code uses is still there, and takes the same calls.

    An import shows only what a module uses at once. So tftool reads the dependent's code for each
    name and call, private ones too, and looks them up in both installed releases. The subject is
    `DEPENDENT:dotted.name`. Without a previous release, this check is skipped.

    Fix: Keep the old name or parameter, with a deprecation warning, until the dependent adapts.
    """,
    {_GUARDED: WARN},
)

_Question = tuple[str, tuple[int, tuple[str, ...]] | None]
"""A dotted name, and perhaps the count and the keywords of a call's arguments."""
_Answers = dict[_Question, Attempt]
_MOST_CRASHES = 3


def check_names(
    dependent: Dependent, packages: Sequence[str], *, now: Sandbox, before: Sandbox
) -> Iterator[Result]:
    """Report each name that the dependent uses, and that is gone or no longer fits its call."""
    wheel = dependent.wheel
    roles = roles_of_wheel(wheel, dependent.run.config.modules)
    uses = [
        (module.path, use)
        for name, module in wheel.modules.items()
        if not module.is_extension and not roles.of_module(name).is_left_out
        for use in uses_of(packages, read_source(wheel, module.path), module)
    ]
    if not uses:
        yield NAME.skipped(dependent.name, "Its code imports none of the wheel's packages.")
        return
    questions = list(dict.fromkeys(each for _, use in uses for each in _questions(use)))
    new, old = _look_up(questions, now), _look_up(questions, before)
    # A module for another platform imports in neither release, but its file shows that it is gone.
    for name in before.wheel.modules.keys() - now.wheel.modules.keys():
        if new.get((name, None), Attempt()).error:
            old[name, None] = Attempt()

    changed: dict[tuple[str, str], list[tuple[str, Use]]] = {}
    for file, use in uses:
        if change := _change(use, old, new):
            changed.setdefault(change, []).append((file, use))
    for (path, what), places in sorted(changed.items()):
        lines = list(dict.fromkeys(f"{file}:{use.line}" for file, use in places))
        message = f"{what} It is used in {some(lines)}."
        facts = {NEW: True, _GUARDED: all(use.is_guarded for _, use in places)}
        yield NAME.found(f"{dependent.name}:{path}", message, facts)
    if min(len(new), len(old)) < len(questions):
        yield NAME.skipped(
            dependent.name, "Python crashed or hung before all names were looked up."
        )
    elif not changed:
        count = len({use.path for _, use in uses})
        yield NAME.passed(dependent.name, f"It uses {plural(count, 'name')}, and none has changed.")


def _questions(use: Use) -> list[_Question]:
    """Ask for `a`, `a.b` and `a.b.c`, so that the part that is gone can be named."""
    names: list[_Question] = [(path, None) for path in (*parents(use.path), use.path)]
    return [*names, (use.path, astuple(use.arguments))] if use.arguments else names


def _change(use: Use, old: _Answers, new: _Answers) -> tuple[str, str] | None:
    """Return the name that has changed for one use, and how, or None if the use still works."""
    for question in _questions(use):
        (path, call), was, now = question, old.get(question), new.get(question)
        if not (was and now) or was.error:
            return None
        if now.error:
            what = "Its call no longer fits" if call else "It is gone"
            return path, f"{what}: {shorten(now.message).rstrip('.')}."
        passed = zip(was.value[: call[0]] if call else (), now.value, strict=False)
        for before, after in passed:
            if before != after and before in now.value:
                return path, f"What was passed as `{before}` now goes to `{after}`."
    return None


def _look_up(questions: list[_Question], sandbox: Sandbox) -> _Answers:
    """Return the answers, without those that a crash or a hang took the place of."""
    asked = ask(sandbox, "lookup", questions, most_processes=_MOST_CRASHES)
    return {question: each for question, each in asked.items() if not each.has_ended_python}
