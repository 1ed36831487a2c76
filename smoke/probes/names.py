"""Installing two releases, and asking each what some names are."""

import inspect
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import partial

from tftool.progress import step
from tftool.smoke.probes.asking import ask
from tftool.smoke.sandboxing.sandbox import open_sandbox
from tftool.tasks import in_parallel
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.api.signatures import Parameter, Signature
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.pool import shared_venv
from tftool.wheels.envs.spec import as_for_users
from tftool.wheels.envs.venv import Venv

_MOST_CRASHES = 3


@dataclass(frozen=True)
class NameQuestion:
    """A name to look up."""

    module: str
    attributes: str = ""
    """The dotted rest of its path."""
    condition: str = ""
    """What must be true of it, with `{0}` in place of the name."""
    explore: str = ""
    """The compiled module that it comes from, if the names inside it are wanted too."""

    @property
    def path(self) -> str:
        return f"{self.module}.{self.attributes}".rstrip(".")

    def as_python(self) -> str:
        """Return a line of Python that fails unless the name is there and meets the condition."""
        if not self.attributes:
            return f"import {self.module}"
        start = f"from {self.module} import {self.attributes.partition('.')[0]}"
        if self.condition:
            return f"{start}; assert {self.condition.format(self.attributes)}"
        return f"{start}; {self.attributes}" if "." in self.attributes else start


@dataclass(frozen=True, kw_only=True)
class NameAnswer:
    """What one release has under a name."""

    error: str = ""
    is_inconclusive: bool = False
    """Whether the name may work despite the error, as on an instance with a `__getattr__`."""
    noun: str = ""
    is_exported: bool = False
    is_deprecated: bool = False
    is_wrapped: bool = False
    is_compiled: bool = False
    is_stand_in: bool = False
    """Whether importing it gave a module of another name."""
    takes_self: bool = False
    parameters: Sequence[tuple[str, str, bool]] | None = None
    """The name and the kind of each, and whether it is required. None if it does not say."""

    @property
    def signature(self) -> Signature | None:
        """How it is called. None if it does not say, or takes anything and passes it on."""
        kinds = [kind for _, kind, _ in self.parameters or ()]
        has_args, has_kwargs = "VAR_POSITIONAL" in kinds, "VAR_KEYWORD" in kinds
        named = [
            Parameter(name, is_required, "POSITIONAL" in kind, "KEYWORD" in kind)
            for name, kind, is_required in self.parameters or ()
            if not kind.startswith("VAR_")
        ]
        named = named[1:] if self.takes_self else named
        if self.parameters is None or (has_args and has_kwargs and not named):
            return None
        return Signature(tuple(named), has_args=has_args, has_kwargs=has_kwargs)

    def accepts(self, positional: int, keywords: Sequence[str]) -> bool:
        """Return whether a call of this shape fits. A method's instance counts as an argument."""
        parameters = [
            inspect.Parameter(name, getattr(inspect.Parameter, kind))
            for name, kind, _ in self.parameters or ()
        ]
        optional = {name for name, _, is_required in self.parameters or () if not is_required}
        parameters = [p.replace(default=None) if p.name in optional else p for p in parameters]
        try:
            inspect.Signature(parameters).bind(*[None] * positional, **dict.fromkeys(keywords))
        except TypeError:
            return False
        return True


Answers = dict[NameQuestion, NameAnswer]


def ask_both(
    questions: Sequence[NameQuestion],
    wheels: tuple[Wheel, Wheel],
    interpreter: Interpreter,
    context: RunContext,
) -> tuple[Answers, Answers]:
    """Ask the old wheel, and then ask the new one for all that the old one had.

    Raise `NotInstallableError` if one of them cannot be installed.
    """
    old, new = wheels
    specs = [as_for_users(each, interpreter, context.config.smoke) for each in wheels]
    was, now = in_parallel(partial(shared_venv, context=context), specs)
    with step(context.progress, f"Ask {old.name} {old.version} and {new.version} for their names"):
        before = _ask(questions, was, old, context)
        return before, _ask([q for q in before if not before[q].error], now, new, context)


def _ask(
    questions: Sequence[NameQuestion], venv: Venv, wheel: Wheel, context: RunContext
) -> Answers:
    with open_sandbox(venv, wheel, context) as sandbox:
        attempts = ask(
            sandbox,
            "survey",
            list(map(astuple, questions)),
            is_lost_with=lambda ended, other: ended[0] == other[0],  # they have the same module
            most_processes=_MOST_CRASHES,
        )
    answers: Answers = {}
    for row in (row for each in attempts.values() for row in each.value or ()):
        key = NameQuestion(row.pop("module"), row.pop("attributes"), row.pop("condition"))
        answers[key] = NameAnswer(**row | {"error": sandbox.scrub(row.get("error", ""))})
    return answers
