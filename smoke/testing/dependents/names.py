"""The names that a dependent's code uses, looked up in both releases."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass

from tftool.checks import define, fail_if
from tftool.results import Result
from tftool.smoke.sandboxing.sandbox import Sandbox
from tftool.smoke.testing.dependents.fetch import Dependent
from tftool.text import plural, some
from tftool.wheels.archive.modules import parents
from tftool.wheels.source.roles import roles_of_wheel
from tftool.wheels.source.text import read_source
from tftool.wheels.source.uses import Arguments, Use, uses_of

NAME = define(
    "downstream.name",
    """Everything of yours that a dependent's code uses is still there, and takes the same calls.

    An import shows only what a module uses at once. So tftool reads the dependent's code for each
    name and call, private ones too, and looks them up in both installed releases. The subject is
    `DEPENDENT:dotted.name`. Without a previous release, this check is skipped.

    It only warns if each use lies in a `try`, or in an `if` that may be about versions.

    Fix: Keep the old name or parameter, with a deprecation warning, until the dependent adapts.
    """,
)

Question = tuple[str, Arguments | None]


@dataclass(frozen=True)
class Answer:
    """What looking up one name found."""

    error: str = ""
    parameters: Sequence[str] = ()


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
        if new.get((name, None), Answer()).error:
            old[name, None] = Answer()

    changed: dict[tuple[str, str], list[tuple[str, Use]]] = {}
    for file, use in uses:
        if change := _change(use, old, new):
            changed.setdefault(change, []).append((file, use))
    for (path, what), places in sorted(changed.items()):
        lines = list(dict.fromkeys(f"{file}:{use.line}" for file, use in places))
        status = fail_if(not all(use.is_guarded for _, use in places))
        yield NAME.result(
            status, f"{dependent.name}:{path}", f"{what} It is used in {some(lines)}.", is_new=True
        )
    if min(len(new), len(old)) < len(questions):
        yield NAME.skipped(
            dependent.name, "Python crashed or hung before all names were looked up."
        )
    elif not changed:
        count = len({use.path for _, use in uses})
        yield NAME.passed(dependent.name, f"It uses {plural(count, 'name')}, and none has changed.")


def _questions(use: Use) -> list[Question]:
    """Ask for `a`, `a.b` and `a.b.c`, so that the part that is gone can be named."""
    names: list[Question] = [(path, None) for path in (*parents(use.path), use.path)]
    return [*names, (use.path, use.arguments)] if use.arguments else names


def _change(
    use: Use, old: dict[Question, Answer], new: dict[Question, Answer]
) -> tuple[str, str] | None:
    """Return the name that has changed for one use, and how, or None if the use still works."""
    for question in _questions(use):
        (path, call), was, now = question, old.get(question), new.get(question)
        if not (was and now) or was.error:
            return None
        if now.error:
            what = "Its call no longer fits" if call else "It is gone"
            return path, f"{what}: {now.error.rstrip('.')}."
        passed = zip(was.parameters[: call.positional if call else 0], now.parameters, strict=False)
        for before, after in passed:
            if before != after and before in now.parameters:
                return path, f"What was passed as `{before}` now goes to `{after}`."
    return None


def _look_up(questions: list[Question], sandbox: Sandbox) -> dict[Question, Answer]:
    folder = sandbox.new_folder()
    as_lists = [(path, call and astuple(call)) for path, call in questions]
    (folder / "questions").write_text(json.dumps(as_lists))
    (folder / "answers").touch()
    sandbox.run([sandbox.venv.python, *sandbox.launch("lookup"), folder])
    lines = sandbox.scrub((folder / "answers").read_text()).splitlines()
    return {q: Answer(**json.loads(line)) for q, line in zip(questions, lines, strict=False)}
