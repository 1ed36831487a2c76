"""Settling by running: what the source leaves in doubt, and what compiled modules hide."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from tftool.checks import define
from tftool.errors import MachineError, TftoolError
from tftool.gate.judging.questions import compiled_questions, question_for, questions_inside
from tftool.gate.judging.witnesses import call_witness
from tftool.results import Result, Status
from tftool.smoke.probes.names import Answers, NameAnswer, NameQuestion, ask_both
from tftool.text import plural, some
from tftool.wheels.archive.modules import parents
from tftool.wheels.compare.api.signatures import (
    Fault,
    FaultKind,
    Signature,
    compare_signatures,
    describe_faults,
)
from tftool.wheels.compare.change import Break, BreakKind, PublicName
from tftool.wheels.compare.rule import WheelPair
from tftool.wheels.compare.rules.api import removed, signature
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.interpreters import Interpreter

ASKED = define(
    "diff.asked",
    """The gate installed both releases, and asked them for the names that the source leaves open.

    It does so if a break may block or is in doubt, or if a public module is compiled. A name that
    is still there at run time passes, and one that is gone counts as removed. The check is skipped
    if a release cannot be installed or imported here, and the source alone then decides.

    Fix: Run the gate where both releases can be installed.
    """,
)

Breaks = dict[Result, Break]
Settled = tuple[Result, Break | None]
"""A result, and its break unless running has shown that there is none."""


def settle(
    pair: WheelPair,
    breaks: Breaks,
    interpreters: Sequence[Interpreter],
    context: RunContext,
    *,
    wants_witness: bool,
) -> tuple[dict[Result, Settled], list[Settled]]:
    """Ask both wheels. Return what each break turned out to be, and what else was found."""
    questions = {
        result: question_for(each, each.api, pair)
        for result, each in breaks.items()
        if each.api and result.artifact == pair.new.path.name
    }
    compiled = list(compiled_questions(pair))
    if not (wants_witness or compiled or any(each.is_in_doubt for each in breaks.values())):
        return {}, []
    name, artifact = pair.new.name, pair.new.path.name
    fitting = [each for each in interpreters if each.fits(pair.old) and each.fits(pair.new)]
    try:
        if not fitting:
            raise MachineError("No chosen Python fits both wheels.")
        inside = {r: list(questions_inside(breaks[r], q, pair)) for r, q in questions.items()}
        asked = [*questions.values(), *chain(*inside.values()), *compiled]
        old, new = ask_both(asked, (pair.old, pair.new), fitting[0], context)
    except (NotInstallableError, TftoolError) as error:
        reason = f"The releases were compared by their source alone. {error}"
        return {}, [(ASKED.skipped(name, reason, artifact=artifact), None)]

    settled = {}
    for result, question in questions.items():
        if question in new:
            # If the name is there and something in it is not, that is the break to show.
            lost = (each for each in (question, *inside[result]) if each in new and new[each].error)
            shown = next(lost, question)
            settled[result] = _settle(result, breaks[result], shown, old[shown], new[shown])
        elif question in old and _was_not_so(breaks[result], question, old[question], pair):
            message = "The source suggests a break, but the previous release ran the same way."
            settled[result] = _unchanged(result, Status.SKIP, message)
    known = {path for each in breaks.values() for path in each.names}
    more: list[Settled] = list(_in_compiled_code(old, new, known, pair))
    more.append((ASKED.passed(name, f"Both were asked for {plural(len(new), 'name')}."), None))
    if silent := [each.path for each in compiled if replace(each, explore="") not in new]:
        reason = f"These could not be loaded, so their names were not compared: {some(silent)}."
        more.append((ASKED.skipped(name, reason), None))
    return settled, [(replace(result, artifact=artifact), broken) for result, broken in more]


def _was_not_so(broken: Break, question: NameQuestion, old: NameAnswer, pair: WheelPair) -> bool:
    """Return whether the previous release lacked at run time what its stubs or its source show.

    Where the source shows all of a module, an absent name is probably for another platform.
    """
    if old.error == "AssertionError":
        return True
    is_absent = old.error.startswith("AttributeError") and not old.is_inconclusive
    is_guessed = bool(pair.old_api.namespace.why_incomplete(question.module))
    return is_absent and is_guessed and broken.is_in_doubt


def _settle(
    result: Result, broken: Break, question: NameQuestion, old: NameAnswer, new: NameAnswer
) -> Settled:
    if broken.api and old.is_deprecated:
        broken = replace(broken, api=replace(broken.api, is_deprecated=True))
    if broken.kind in (BreakKind.DEFAULT_CHANGED, BreakKind.VALUE_CHANGED) and not broken.condition:
        return result, broken
    if broken.faults:
        return (result, broken) if new.error else _settle_call(result, broken, question, old, new)
    # A top-level name that only an import hook provides is lost wherever that hook is not loaded.
    if new.is_stand_in and "." not in question.path:
        message = f"{result.message} Only an import hook still provides it."
        return replace(result, message=message), broken
    if not new.error and (faults := _certain_faults(question, old, new)):
        message = f"What stands in for it takes other calls: {describe_faults(faults)}"
        result = replace(result, message=message, witness=call_witness(question, old, new))
        return result, replace(broken, is_in_doubt=False)
    if not new.error:
        return _unchanged(
            result, Status.PASS, "The source suggests a break, and running shows none."
        )
    # Only an instance could show whether a property has become a plain attribute.
    if new.is_inconclusive or (broken.is_in_doubt and old.noun == "property"):
        return result, broken
    if broken.is_in_doubt and broken.api:
        result = replace(result, message=f"The {broken.api.noun} was removed.")
    witness = (
        ""
        if new.error.startswith("LookupError") and not question.condition
        else question.as_python()
    )
    return replace(result, witness=witness), replace(broken, is_in_doubt=False)


def _settle_call(
    result: Result, broken: Break, question: NameQuestion, old: NameAnswer, new: NameAnswer
) -> Settled:
    was, now = old.signature, new.signature
    kinds = {each.kind for each in broken.faults}
    if old.noun in ("function", "class") and new.noun == "name" and "." not in question.attributes:
        witness = replace(question, condition="callable({0})").as_python()
        result = replace(result, message="It can no longer be called.", witness=witness)
        return result, replace(broken, is_in_doubt=False)
    if old.is_compiled and new.is_compiled and not was:
        # Its stub or its stand-in in Python may just have been corrected.
        if kinds == {FaultKind.WAY_OF_PASSING}:
            message = "It is compiled, and only its description is known to have changed."
            return _unchanged(result, Status.SKIP, message)
        if kinds <= {FaultKind.WAY_OF_PASSING, FaultKind.DEFAULT_LOST}:
            return result, replace(broken, is_in_doubt=True)
    if not (was and now):
        return result, broken
    faults = tuple(compare_signatures(_as_called(was, question), now))
    is_of_parameters = all(
        each.parameter or each.kind is FaultKind.UNREADABLE for each in broken.faults
    )
    # A wrapper, or a function that takes anything, may treat a call otherwise than it says.
    is_reliable = not new.is_wrapped and not (now.has_args and now.has_kwargs)
    if is_of_parameters and is_reliable and not faults:
        return _unchanged(result, Status.PASS, "At run time it takes the same calls as before.")
    if broken.is_in_doubt and is_reliable and any(each.is_certain for each in faults):
        result = replace(result, message=f"Calls break: {describe_faults(faults)}")
        broken = replace(broken, faults=faults, is_in_doubt=False)
    return replace(
        result, witness="" if broken.is_in_doubt else call_witness(question, old, new)
    ), broken


def _as_called(signature: Signature, question: NameQuestion) -> Signature:
    """An operator passes its arguments by position."""
    is_operator = question.path.endswith("__") and not question.path.endswith(".__call__")
    return signature.by_position() if is_operator else signature


def _unchanged(result: Result, status: Status, message: str) -> Settled:
    return replace(result, status=status, message=message, hint="", is_new=None), None


def _in_compiled_code(
    old: Answers, new: Answers, known: set[str], pair: WheelPair
) -> Iterator[Settled]:
    """Yield the breaks that only running shows. A removed class is reported once."""
    known = set(known)
    for question, now in new.items():
        path, was = question.path, old[question]
        is_hidden = any(map(pair.old_api.surface.is_hidden, (*parents(path), path)))
        if not question.attributes or is_hidden or known.intersection([*parents(path), path]):
            continue
        owner = old.get(NameQuestion(question.module, question.attributes.partition(".")[0]), was)
        api = PublicName(
            paths=(path,),
            noun="method" if was.takes_self and was.noun == "function" else was.noun,
            is_exported=owner.is_exported or question.module not in pair.old_api.sources.compiled,
            is_deprecated=was.is_deprecated,
        )
        if now.error and not now.is_inconclusive:
            known.add(path)
            result = removed.check.found(path, f"The {api.noun} was removed.", is_new=True)
            note = f"Removed `{path}`."
            broken = Break(kind=BreakKind.REMOVED, note=note, names=api.paths, api=api)
            yield replace(result, witness=question.as_python()), broken
        elif faults := _certain_faults(question, was, now):
            text = describe_faults(faults)
            result = signature.check.found(path, f"Calls break: {text}", is_new=True)
            broken = Break(
                kind=BreakKind.CALL_CHANGED,
                note=f"`{path}`: {text}",
                names=api.paths,
                related=tuple(name for each in faults for name in each.names),
                api=api,
                faults=faults,
            )
            yield replace(result, witness=call_witness(question, was, now)), broken


def _certain_faults(question: NameQuestion, old: NameAnswer, new: NameAnswer) -> tuple[Fault, ...]:
    """Compiled code describes itself by hand, so a change in the way of passing proves nothing."""
    was, now = old.signature, new.signature
    if not (was and now) or new.is_wrapped:
        return ()
    faults = compare_signatures(_as_called(was, question), now)
    return tuple(f for f in faults if f.is_certain and f.kind is not FaultKind.WAY_OF_PASSING)
