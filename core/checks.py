"""The registry of checks: what each one proves, why that matters, and how to fix a failure.

A check and its policy are declared beside the code that carries it out, with `define` or with a
`RuleSet`.
`tftool explain`, the hints, the validation of waivers and docs/checks.md all read the registry.
"""

import importlib
import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, field, replace
from difflib import SequenceMatcher
from typing import Generic, Self, TypedDict, TypeVar, Unpack

from tftool.plug_ins import load_rule_plug_ins
from tftool.policy import ALWAYS_FAILS, NEW, NO_FACTS, OLD, Facts, Policy, describe_policy, judge
from tftool.results import CheckFailedError, Result, Status

ANY_STAGE = "STAGE"
"""Starts the id of a check that every stage has. In a result, the stage's name replaces it."""

# Where the checks of each stage are declared. A new module there needs no entry of its own.
_PLACES = {
    "audit": ("wheels.audit", "wheels.archive", "gate.stages", "gate.shards"),
    "baseline": ("gate.judging",),
    "build": ("wheels.acquire",),
    "claims": ("smoke.claims",),
    "diagram": ("diagrams.run",),
    "diff": ("wheels.compare", "wheels.acquire", "gate.judging"),
    "doctor": ("gate.doctor",),
    "downstream": ("smoke.testing",),
    "install": ("wheels.envs", "gate.workspace"),
    "notes": ("release_notes",),
    "replay": ("smoke.replay.checks",),
    "smoke": ("smoke.anywheel", "smoke.run", "gate.shards"),
    "tests": ("smoke.testing",),
}
_WITHOUT_DOCSTRINGS = "Python was started with -OO.\n\nThat drops this text.\n\nFix: See the docs."

_registry: dict[str, "Check"] = {}


class ResultFields(TypedDict, total=False):
    """The optional fields of a `Result`."""

    hint: str
    detail: str
    artifact: str | None
    python: str | None
    seconds: float
    other_id: str
    command: str
    group: str
    witness: str
    parts: tuple[str, ...]
    is_new: bool | None
    file: str
    line: int | None
    cause: str
    no_gap: bool
    count: int
    total: int


@dataclass(frozen=True)
class Check:
    """One thing that tftool can report on. Its methods make its results."""

    id: str
    proves: str
    reasons: tuple[str, ...]
    """Paragraphs on why it matters."""
    fix: str
    policy: Policy

    @property
    def stage(self) -> str:
        return self.id.partition(".")[0]

    @property
    def paragraphs(self) -> tuple[str, ...]:
        """The explanation. Its policy is one paragraph, with a line for each row."""
        rows = "\n".join(f"- {row}" for row in describe_policy(self.policy))
        return (self.proves, *self.reasons, *([rows] if self.policy else []), f"Fix: {self.fix}")

    def for_stage(self, stage: str) -> Self:
        """Return this check under the id that it has in one stage, such as `audit.stage`."""
        return replace(self, id=self.id.replace(ANY_STAGE, stage, 1))

    def result(
        self, status: Status, subject: str, message: str = "", **fields: Unpack[ResultFields]
    ) -> Result:
        """Make a result. A failure or a warning without a hint of its own gets the check's fix."""
        if status in (Status.FAIL, Status.WARN) and not fields.get("hint"):
            fields["hint"] = self.fix
        return Result(self.id, subject, status, message, **fields)

    def found(
        self, subject: str, message: str, facts: Facts = NO_FACTS, **fields: Unpack[ResultFields]
    ) -> Result:
        """Make the result for a fault. The policy gives it its status."""
        if facts.get(NEW) or facts.get(OLD):
            fields.setdefault("is_new", bool(facts.get(NEW)))
        return self.result(judge(self.policy, facts), subject, message, **fields)

    def passed(self, subject: str, message: str = "", **fields: Unpack[ResultFields]) -> Result:
        """Make a result that passes."""
        return self.result(Status.PASS, subject, message, **fields)

    def skipped(self, subject: str, reason: str, **fields: Unpack[ResultFields]) -> Result:
        """Make a result that says why the check did not run."""
        return self.result(Status.SKIP, subject, reason, **fields)

    def error(self, subject: str, message: str, **fields: Unpack[ResultFields]) -> CheckFailedError:
        """Make the exception to raise for a failure after which the work cannot go on."""
        return CheckFailedError(self.found(subject, message, NO_FACTS, **fields))


def define(id: str, explanation: str, policy: Policy = ALWAYS_FAILS) -> Check:
    """Add a check to the registry, and return it.

    The explanation has three or more paragraphs. The first says what the check proves, the next
    ones say why that matters, and the last starts with `Fix:`.
    """
    paragraphs = [" ".join(part.split()) for part in inspect.cleandoc(explanation).split("\n\n")]
    if len(paragraphs) < 3 or not paragraphs[-1].startswith("Fix: "):
        raise ValueError(f"Explain {id} in three paragraphs: what it proves, why, and `Fix: ...`.")
    proves, *reasons, fix = paragraphs
    check = Check(id, proves, tuple(reasons), fix.removeprefix("Fix: "), policy)
    if _registry.setdefault(id, check) != check:
        raise ValueError(f"Two checks have the id {id}.")
    return check


def all_checks() -> dict[str, Check]:
    """Return every check by its id, in alphabetical order. This imports most of tftool."""
    for stage in _PLACES:
        _import_checks_of(stage)
    load_rule_plug_ins()
    return dict(sorted(_registry.items(), key=lambda item: item[0].lower()))


def _import_checks_of(stage: str) -> None:
    for place in _PLACES.get(stage, ()):
        import_modules_of(f"tftool.{place}")


def is_own_prefix(prefix: str) -> bool:
    """Return whether the ids of some of tftool's own checks start with this."""
    return prefix in _PLACES


def find_check(id: str) -> Check | None:
    """Return the check that has this id in a report, or None if there is none."""
    stage, _, name = id.partition(".")
    if id not in _registry:
        _import_checks_of(stage)
        load_rule_plug_ins()
    if id in _registry:
        return _registry[id]
    checks = all_checks()
    is_stage = any(check.stage == stage for check in checks.values())
    if is_stage and (shared := checks.get(f"{ANY_STAGE}.{name}")):
        return shared.for_stage(stage)
    return checks.get(id)


def nearest_check(id: str) -> Check:
    """Return the check that a misspelt id most likely means."""
    name = id.lower().rpartition(".")[2]

    def likeness(check: Check) -> float:
        # The part after the stage counts twice, since users often mistake the stage.
        whole = SequenceMatcher(a=id.lower(), b=check.id).ratio()
        return whole + SequenceMatcher(a=name, b=check.id.partition(".")[2]).ratio()

    return max((check for check in all_checks().values() if check.stage != ANY_STAGE), key=likeness)


@dataclass(frozen=True)
class Finding:
    """What a rule yields. It becomes a result of the rule's check."""

    subject: str
    message: str
    status: Status = Status.FAIL
    """PASS or SKIP for a remark. tftool's own rules leave it to their policy when a fault warns."""
    _: KW_ONLY
    facts: Facts = field(default_factory=dict, hash=False)
    detail: str = ""
    hint: str = ""
    """Replaces the rule's fix, where this finding calls for another one."""
    file: str = ""
    """The source file at fault, by its path in site-packages."""
    line: int | None = None
    witness: str = ""
    """One line of Python that runs on the previous release and fails on this one."""


Input = TypeVar("Input")
Found = TypeVar("Found", bound=Finding)


@dataclass(frozen=True)
class Rule(Generic[Input, Found]):
    """A check, and the function that carries it out."""

    check: Check
    find: Callable[[Input], Iterable[Found]]

    def result(self, finding: Finding) -> Result:
        """Turn one of the rule's findings into a result."""
        fields = ResultFields(
            hint=finding.hint,
            detail=finding.detail,
            file=finding.file,
            line=finding.line,
            witness=finding.witness,
        )
        if finding.status is not Status.FAIL:
            return self.check.result(finding.status, finding.subject, finding.message, **fields)
        return self.check.found(finding.subject, finding.message, finding.facts, **fields)


class RuleSet(Generic[Input, Found]):
    """Rules that all take the same input. An instance is the decorator that adds one."""

    def __init__(self, package: str | None = None) -> None:
        """If the rules are spread over a package, pass its name, so that they get imported."""
        self._package = package
        self._rules: list[Rule[Input, Found]] = []

    def __call__(
        self, id: str | Check, policy: Policy = ALWAYS_FAILS
    ) -> Callable[[Callable[[Input], Iterable[Found]]], Rule[Input, Found]]:
        """Make a function a rule. Its docstring is the explanation that `define` asks for.

        If other code reports the same check, `define` it there and pass it in place of an id.
        """

        def add(find: Callable[[Input], Iterable[Found]]) -> Rule[Input, Found]:
            explanation = _WITHOUT_DOCSTRINGS if sys.flags.optimize > 1 else find.__doc__
            check = id if isinstance(id, Check) else define(id, explanation or "", policy)
            self._rules.append(Rule(check, find))
            return self._rules[-1]

        return add

    def __iter__(self) -> Iterator[Rule[Input, Found]]:
        if self._package:
            import_modules_of(self._package)
        # By module, so that the order does not depend on which module was imported first.
        return iter(sorted(self._rules, key=lambda rule: rule.find.__module__))


def import_modules_of(package: str) -> None:
    """Import a module and all below it, so that a new file needs no entry in a list."""
    folders = getattr(importlib.import_module(package), "__path__", [])
    for module in pkgutil.iter_modules(folders):
        import_modules_of(f"{package}.{module.name}")
