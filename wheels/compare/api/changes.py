"""Turning the pairs of a walk into results, one for each definition."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from tftool.results import Result, Status
from tftool.text import plural, some
from tftool.wheels.archive.modules import parents
from tftool.wheels.compare.api.abstract import abstract_members, blockers, is_concrete
from tftool.wheels.compare.api.calls import as_callable, compare_calls
from tftool.wheels.compare.api.classes import Class
from tftool.wheels.compare.api.definitions import Definition
from tftool.wheels.compare.api.public import Exposure
from tftool.wheels.compare.api.signatures import Fault, new_parameters
from tftool.wheels.compare.api.walk import Api, Pair, Route, Walk
from tftool.wheels.compare.change import RESTORE, Change, harmless

_DEFINITIONS = ("module", "class", "function", "property", "member")


def compare_apis(old: Api, new: Api) -> Iterator[Change]:
    routes = Walk(old, new).run()
    for each in routes.values():
        each.sort(key=lambda route: route.rank)
    survivors = {
        pair.old: found[0].path
        for pair, found in routes.items()
        if pair.old and pair.new and pair.old.name == pair.new.name and not pair.is_member
    }
    lost = {pair.old.home for pair in routes if pair.old and not pair.new}
    calls: dict[tuple[str, tuple[Fault, ...], str], list[Route]] = defaultdict(list)
    removals: dict[tuple[str, str], tuple[Pair, list[Route]]] = {}
    for pair, found in routes.items():
        if pair.old and pair.new:
            if pair.old.kind == pair.new.kind == "class":
                yield from _lost_bases(old, new, pair.old, pair.new, found)
                yield from _new_abstract(old.classes[pair.old], new.classes[pair.new], found)
            home, faults, gains = _compare(old, new, pair)
            if faults or gains:
                calls[home, faults, gains] += found
        elif pair.old:
            for route in found:
                removals.setdefault(_identity(pair.old, route), (pair, []))[1].append(route)
        elif pair.new and _matters(pair.new, found[0]) and found[0].exposure > Exposure.MAYBE:
            yield harmless("diff.added", found[0].path, f"A new {_noun(pair, pair.new)}.")
    for pair, found in removals.values():
        assert pair.old
        yield from _removal(pair, pair.old, found, survivors.get(pair.old), lost)
    for (home, faults, gains), found in calls.items():
        # Of the classes that share a constructor, the one that defines it speaks for the rest.
        owner = home.removesuffix(".__init__").rpartition(".")[2]
        found.sort(key=lambda r: (home.endswith("__") and not r.path.endswith(f".{owner}"), r.rank))
        yield _call_change(found, faults, gains)
    yield from _unread(old, new, routes)


def _identity(definition: Definition, route: Route) -> tuple[str, str]:
    """Spellings stay apart: whoever used one would not look for another in the notes."""
    is_made = definition.kind == "object" and isinstance(definition.node, ast.Call)
    # An object that several modules make in the same words, such as a lazy module, is one.
    return ast.unparse(
        definition.node
    ) if definition.node and is_made else definition.home, route.name


def _matters(definition: Definition, route: Route) -> bool:
    return definition.kind in _DEFINITIONS or route.exposure is not Exposure.DEFINED


def _noun(pair: Pair, definition: Definition) -> str:
    if definition.kind == "function" and pair.is_member:
        return "method"
    return definition.kind if definition.kind in (*_DEFINITIONS, "constant") else "name"


def _change(
    id: str, status: Status, routes: list[Route], message: str, hint: str, note: str, *more: str
) -> Change:
    paths = list(dict.fromkeys(route.path for route in routes))
    detail = f"Also reached as {some(paths[1:], 8)}." if paths[1:] else ""
    return Change(Result(id, paths[0], status, message, hint, detail), (*paths, *more), note)


def _removal(
    pair: Pair, definition: Definition, routes: list[Route], survivor: str | None, lost: set[str]
) -> Iterator[Change]:
    if not (routes := [route for route in routes if _matters(definition, route)]):
        return
    best, noun = routes[0], _noun(pair, definition)
    if best.doubt:
        status, message = Status.WARN, f"The {noun} is no longer in the source, but {best.doubt}."
    elif best.exposure is Exposure.MAYBE:
        status, message = Status.WARN, f"The {noun} is gone, and may never have been public."
    else:
        is_constant = definition.kind == "constant" or (
            definition.kind not in _DEFINITIONS and best.name.isupper()
        )
        status = Status.WARN if is_constant else Status.FAIL
        message = f"The {noun} was removed."
    has_moved = survivor and not pair.is_member
    moved = f" It is still at `{survivor}`." if has_moved else ""
    hint = RESTORE if status is Status.FAIL else "If users rely on it, check that it still works."
    note = f"Removed `{best.path}`.{moved}"
    gone_parents = [parent for parent in parents(definition.home) if parent in lost]
    yield _change("diff.removed", status, routes, message + moved, hint, note, *gone_parents)


def _compare(old: Api, new: Api, pair: Pair) -> tuple[str, tuple[Fault, ...], str]:
    """The definition that is called, what breaks in calling it, and the parameters it gained."""
    was, now = pair.old, pair.new
    assert was
    assert now
    if was.kind == now.kind == "function" and was.node is now.node:
        return "", (), ""
    before, after = as_callable(old, was, pair.is_member), as_callable(new, now, pair.is_member)
    kinds = {was.kind, now.kind}
    if before and after:
        if before == after:
            return "", (), ""
        gains = ", ".join(f"`{name}`" for name in new_parameters(before.signature, after.signature))
        return before.home, tuple(compare_calls(before, after)), gains
    if kinds == {"property"} and "setter" in was.decorators and now.decorators == {"property"}:
        return was.home, (Fault("it can no longer be set"),), ""
    if len(kinds) == 2 and (kinds == {"function", "property"} or was.kind == "module"):
        is_certain = now.kind in _DEFINITIONS
        return was.home, (Fault(f"it is no longer a {_noun(pair, was)}", is_certain),), ""
    if before and len(kinds) == 2 and was.kind in _DEFINITIONS and now.kind not in _DEFINITIONS:
        return was.home, (Fault("its parameters can no longer be read", False),), ""
    return "", (), ""


def _lost_bases(
    old: Api, new: Api, was: Definition, now: Definition, routes: list[Route]
) -> Iterator[Change]:
    """Only where the class's own list of bases changed, and not for all its subclasses."""
    bases = [list(map(ast.dump, getattr(each.node, "bases", ()))) for each in (was, now)]
    if bases[0] == bases[1] or new.classes[now].unread_bases:
        return
    if lost := sorted(old.classes[was].lineage - new.classes[now].lineage - {now.name}):
        is_error = "BaseException" in old.classes[was].lineage
        text = f"is no longer a subclass of {some([f'`{name}`' for name in lost])}."
        message = f"It {text}" + " An `except` that caught it may not." * is_error
        status = Status.FAIL if is_error else Status.WARN
        yield _change("diff.base", status, routes, message, RESTORE, f"`{routes[0].path}` {text}")


def _new_abstract(was: Class, now: Class, routes: list[Route]) -> Iterator[Change]:
    """A class that was abstract already is only listed for what it adds itself."""
    if not (abstract := abstract_members(now)):
        return
    gained = abstract - abstract_members(was)
    # Marking a method of its own makes plain what `NotImplementedError` may have said all along.
    marked = was.own & now.own
    was_made = is_concrete(was) and routes[0].exposure > Exposure.MAYBE
    if was_made and (lacking := sorted(blockers(now) - marked)):
        names = some([f"`{name}`" for name in lacking])
        message = f"It can no longer be instantiated: it does not implement {names}."
        hint = "Define what it lacks, or tell users in the release notes that it is abstract."
        note = f"`{routes[0].path}` is now abstract: subclasses must define {names}."
        yield _change("diff.abstract", Status.FAIL, routes, message, hint, note)
        return
    is_in_doubt = was_made and now.is_decorated
    for name in sorted(gained if is_in_doubt else gained & now.own):
        members = [replace(route, path=f"{route.path}.{name}") for route in routes]
        message = "It is now abstract, so each subclass must define it."
        hint = "If users subclass it, a default would keep their code working."
        yield _change("diff.abstract", Status.WARN, members, message, hint, "")


def _call_change(routes: list[Route], faults: tuple[Fault, ...], gains: str) -> Change:
    path = routes[0].path
    if not faults:
        return harmless("diff.added", path, f"It gains {gains}.")
    is_certain = routes[0].exposure > Exposure.MAYBE and any(each.is_certain for each in faults)
    texts = [each.text for each in sorted(faults, key=lambda each: not each.is_certain)]
    text = "; ".join(texts[:4]) + (
        f"; and {plural(len(texts) - 4, 'more change')}" if texts[4:] else ""
    )
    text += f" (new: {gains})." if gains and gains not in text else "."
    if is_certain:
        hint = "Keep the old calls working, or tell users in the release notes."
        change = _change(
            "diff.signature", Status.FAIL, routes, f"Calls break: {text}", hint, f"`{path}`: {text}"
        )
        return replace(change, parameters=_parameters_at_fault(faults))
    hint = "The source does not show whether the old calls still work. Try them."
    return _change("diff.signature", Status.WARN, routes, f"Calls may break: {text}", hint, "")


def _parameters_at_fault(faults: tuple[Fault, ...]) -> tuple[str, ...]:
    """Empty if something else is too. One that only moved was pushed by the others."""
    certain = [each.text for each in faults if each.is_certain]
    causes = [text for text in certain if "` moved from" not in text] or certain
    is_all = all(text.startswith("`") for text in causes)
    return tuple(dict.fromkeys(text.split("`")[1] for text in causes)) if is_all else ()


def _unread(old: Api, new: Api, routes: dict[Pair, list[Route]]) -> Iterator[Change]:
    """What was compared, and what could not be."""
    shared = [(p.old, p.new) for p in routes if p.old and p.new and p.old.kind == "module"]
    homes = {was.home for was, _ in shared}
    homes |= {p.old.home.rpartition(".")[0] for p in routes if p.old and p.old.kind == "unknown"}
    compiled = [
        name
        for name in sorted(homes)
        if name in old.sources.compiled and not any(old.namespace.scopes(name))
    ]
    for name in sorted({*old.sources.unparsed, *new.sources.unparsed}):
        if old.sources.outline(name) is not new.sources.outline(name):
            message = "The Python that runs tftool cannot parse it, so its names were not compared."
            hint = "If its syntax is newer, run tftool on a newer Python."
            yield Change(Result("diff.unread", name, Status.WARN, message, hint))
    project = new.sources.wheel.name
    if compiled:
        message = f"Compiled modules without stubs cannot be read: {some(compiled)}."
        yield Change(Result("diff.unread", project, Status.SKIP, message))
    counted = f"Compared {plural(len(shared), 'public module')}."
    yield Change(Result("diff.api", project, Status.PASS if shared else Status.SKIP, counted))
