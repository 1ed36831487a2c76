"""Changes to the public Python API."""

import ast
from collections.abc import Iterator, Sequence

from tftool.checks import define, fail_if
from tftool.results import Status
from tftool.text import plural, some
from tftool.wheels.compare.api.abstract import abstract_members, is_concrete, unimplemented
from tftool.wheels.compare.api.changes import CallChange
from tftool.wheels.compare.api.public import Exposure
from tftool.wheels.compare.api.walk import Route
from tftool.wheels.compare.change import Break, BreakKind, Change, harmless
from tftool.wheels.compare.rule import WheelPair, rule

_MOST_FAULTS = 4


@rule("diff.base")
def base(pair: WheelPair) -> Iterator[Change]:
    """A public class keeps its base classes.

    If an exception loses a base, an `except` that caught it may stop doing so, and the check
    fails. For any other class it warns. Only the class whose own list of bases changed is
    reported, and not its subclasses.

    Fix: Restore it, or tell users in the release notes.
    """
    for each in pair.api_changes.classes:
        was, now = each.old, each.new
        bases = [list(map(ast.dump, getattr(c.ancestry[0].node, "bases", ()))) for c in (was, now)]
        if bases[0] == bases[1] or now.unread_bases:
            continue
        if not (lost := sorted(was.base_names - now.base_names - {now.ancestry[0].name})):
            continue
        paths, is_exception = _paths(each.routes), "BaseException" in was.base_names
        text = f"is no longer a subclass of {some(_quoted(lost))}."
        consequence = " An `except` that caught it may not." if is_exception else ""
        as_break = Break(
            kind=BreakKind.CALL_CHANGED,
            note=f"`{paths[0]}` {text}",
            names=paths,
            related=tuple(lost),
        )
        yield _change(paths, f"It {text}{consequence}", fail_if(is_exception), as_break=as_break)


@rule("diff.abstract")
def abstract(pair: WheelPair) -> Iterator[Change]:
    """A public class that could be instantiated still can be.

    Python refuses to instantiate a class that lacks an abstract method, so that fails. The check
    warns where a method became abstract, or an abstract class has one more, since users'
    subclasses must then define it.

    Fix: Define what it lacks, or tell users in the release notes that it is abstract.
    """
    for each in pair.api_changes.classes:
        was, now, paths = each.old, each.new, _paths(each.routes)
        if not (members := abstract_members(now)):
            continue
        was_usable = is_concrete(was) and each.routes[0].exposure > Exposure.MAYBE
        # A method that was there and is only now marked abstract probably raised all along.
        if was_usable and (lacking := sorted(unimplemented(now) - (was.own & now.own))):
            names = some(_quoted(lacking))
            note = f"`{paths[0]}` is now abstract: subclasses must define {names}."
            yield _change(
                paths,
                f"It can no longer be instantiated: it does not implement {names}.",
                Status.FAIL,
                as_break=Break(kind=BreakKind.MADE_ABSTRACT, note=note, names=paths),
            )
            continue
        gained = members - abstract_members(was)
        # An inherited one is reported for its base, unless a decorator hides whether this works.
        for name in sorted(gained if was_usable and now.is_decorated else gained & now.own):
            yield _change(
                [f"{path}.{name}" for path in paths],
                "It is now abstract, so each subclass must define it.",
                Status.WARN,
                hint="If users subclass it, a default would keep their code working.",
            )


@rule("diff.added")
def added(pair: WheelPair) -> Iterator[Change]:
    """The report lists the new public names, and the new parameters that break no call.

    An addition is a promise to users from now on, so it is worth a look. This check never fails.

    Fix: If a name is not meant for users, start it with an underscore.
    """
    for path, noun in pair.api_changes.additions:
        yield harmless(path, f"A new {noun}.")
    for call, routes in pair.api_changes.calls.items():
        if not call.faults:
            yield harmless(routes[0].path, f"It gains {', '.join(_quoted(call.new_parameters))}.")


@rule("diff.removed")
def removed(pair: WheelPair) -> Iterator[Change]:
    """Every public name of the previous release is still there.

    Code that uses a removed name raises ImportError or AttributeError. This covers modules,
    classes, functions, methods, properties, enum members and exported objects. It also covers a
    special method without which an operator raises.

    An exported constant only warns. So does a name that may still come from `__getattr__`, from a
    star import, or from a base class outside the wheel.

    Fix: Restore it, or tell users in the release notes.
    """
    for each in pair.api_changes.removals:
        best, paths, status = each.routes[0], _paths(each.routes), Status.WARN
        if best.doubt:
            message = f"The {each.noun} is no longer in the source, but {best.doubt}."
        elif best.exposure is Exposure.MAYBE:
            message = f"The {each.noun} is gone, and may never have been public."
        else:
            message, status = f"The {each.noun} was removed.", fail_if(not each.is_constant)
        moved = f" It is still at `{each.still_at}`." if each.still_at else ""
        as_break = Break(
            kind=BreakKind.REMOVED,
            note=f"Removed `{best.path}`.{moved}",
            names=(*paths, *each.removed_parents),
        )
        hint = "If users rely on it, check that it still works." if status is Status.WARN else ""
        yield _change(paths, message + moved, status, as_break=as_break, hint=hint)


@rule("diff.signature")
def signature(pair: WheelPair) -> Iterator[Change]:
    """Every call that worked on the previous release still works.

    It fails if a parameter is removed, renamed, moved or newly required. It also fails if a
    function became a property or `async`, a class method now needs an instance, or a setter is
    gone.

    It only warns where `**kwargs`, a new decorator or a wrapper may still accept the old call. It
    also only warns if a stub renames a parameter, since the stub may just have been corrected.

    Fix: Keep the old calls working, or tell users in the release notes.
    """
    for call, routes in pair.api_changes.calls.items():
        if not call.faults:
            continue
        paths, text = _paths(routes), _describe(call)
        if routes[0].exposure > Exposure.MAYBE and any(each.is_certain for each in call.faults):
            as_break = Break(
                kind=BreakKind.CALL_CHANGED,
                note=f"`{paths[0]}`: {text}",
                names=paths,
                related=(*(n for each in call.faults for n in each.names), *call.new_parameters),
                parameters=_parameters_at_fault(call),
            )
            yield _change(paths, f"Calls break: {text}", Status.FAIL, as_break=as_break)
        else:
            hint = "The source does not show whether the old calls still work. Try them."
            yield _change(paths, f"Calls may break: {text}", Status.WARN, hint=hint)


UNREAD = define(
    "diff.unread",
    """Every public module that changed could be read.

    A break in a module that was not read goes unnoticed. A module whose syntax is newer than the
    Python that runs tftool warns. Compiled modules without stubs are listed as skipped. The check
    fails if imports or classes nest so deeply that nothing could be compared.

    Fix: If its syntax is newer, run tftool on a newer Python.
    """,
)


@rule(UNREAD)
def unread(pair: WheelPair) -> Iterator[Change]:
    """Find the public modules that could not be compared."""
    for name in pair.api_changes.unparsed:
        message = "The Python that runs tftool cannot parse it, so its names were not compared."
        yield Change(name, message, Status.WARN, is_gap=True)
    if compiled := pair.api_changes.compiled:
        message = f"Compiled modules without stubs cannot be read: {some(compiled)}."
        yield Change(pair.new.name, message, Status.SKIP)


@rule("diff.api")
def api(pair: WheelPair) -> Iterator[Change]:
    """The report says how many public modules were compared.

    A comparison that found no public module shows nothing, so it is reported as skipped.

    Fix: Name the modules to compare with `public` under [tool.tftool.diff].
    """
    count = pair.api_changes.module_count
    status = Status.PASS if count else Status.SKIP
    yield Change(pair.new.name, f"Compared {plural(count, 'public module')}.", status)


def _paths(routes: list[Route]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(route.path for route in routes))


def _quoted(names: Sequence[str]) -> list[str]:
    return [f"`{name}`" for name in names]


def _change(
    paths: Sequence[str],
    message: str,
    status: Status,
    *,
    as_break: Break | None = None,
    hint: str = "",
) -> Change:
    """Return a change whose subject is the first path, and whose detail lists the others."""
    detail = f"Also reached as {some(paths[1:], 8)}." if paths[1:] else ""
    return Change(paths[0], message, status, detail=detail, hint=hint, as_break=as_break)


def _describe(call: CallChange) -> str:
    """List the faults in one sentence, the certain ones first."""
    faults = sorted(call.faults, key=lambda each: not each.is_certain)
    shown, rest = faults[:_MOST_FAULTS], faults[_MOST_FAULTS:]
    text = "; ".join(each.text for each in shown)
    if rest:
        text += f"; and {plural(len(rest), 'more change')}"
    named = {name for each in shown for name in each.names}
    if len(call.new_parameters) > 1 or not named.issuperset(call.new_parameters):
        text += f" (new: {', '.join(_quoted(call.new_parameters))})"
    return f"{text}."


def _parameters_at_fault(call: CallChange) -> tuple[str, ...]:
    """Return the parameters that break the call, or none if something else breaks it too."""
    certain = [each for each in call.faults if each.is_certain]
    # A parameter that only moved was pushed along by the one that was added or removed.
    causes = [each for each in certain if not each.is_move] or certain
    if not all(each.parameter for each in causes):
        return ()
    return tuple(dict.fromkeys(each.parameter for each in causes))
