"""Importing the wheel's modules."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from tftool.process import Finished
from tftool.results import Result, Status
from tftool.smoke.anywheel.blame import DECLARE_IT, Blame, blame, is_own, wants_extra
from tftool.smoke.anywheel.context import Context
from tftool.smoke.anywheel.probing import Outcome, probe
from tftool.smoke.anywheel.regressions import imported_before
from tftool.smoke.causes import cause_of, missing_module
from tftool.text import last_lines, plural, shorten, some
from tftool.wheels.archive.modules import Module, is_auxiliary, is_public
from tftool.wheels.source.imports import Import, unguarded_imports

_ID = "smoke.import"
_IMPORTED = "-- imported --"
_MOST_CONFIRMATIONS = 3
# What is made on demand is not asked for, since that may need an optional package.
_IMPORT = """import {name}
print({mark!r}, flush=True)
import sys as _sys
_module = _sys.modules.get({name!r})
if type(_module) is type(_sys) and "__getattr__" not in vars(_module):
    _all = vars(_module).get("__all__")
    for _name in _all if isinstance(_all, (list, tuple)) else ():
        if not hasattr(_module, str(_name)):
            print("-- undefined:", _name)
"""
_INDENTED_PRIVATE_IMPORT = re.compile(rb"\n[ \t]++(?:from|import) .*\b_")


def check_top_level(context: Context) -> Iterator[Result]:
    if not context.top_level:
        yield Result(_ID, context.wheel.name, Status.SKIP, "The wheel has nothing to import.")
    if context.wheel.has_path_hooks:
        yield from _path_hooks(context)
    for name in context.top_level:
        fresh = [] if [name] == context.preloaded[:1] else ["--fresh"]
        done = context.sandbox.py(*fresh, "-c", _IMPORT.format(name=name, mark=_IMPORTED))
        if done.ok and _IMPORTED in done.output:
            yield Result(_ID, name, Status.PASS, seconds=done.seconds)
            yield from _undefined_exports(name, done.output, context)
        else:
            result = _top_level_failure(name, done, context)
            is_new = result.status is Status.WARN and imported_before([Outcome(name)], context)
            yield _regression(result) if is_new else result


def _undefined_exports(package: str, output: str, context: Context) -> Iterator[Result]:
    for name in re.findall(r"(?m)^-- undefined: (\w+)$", output):
        path = f"{package}.{name}"
        if not any(f"{module}.".startswith(f"{path}.") for module in context.wheel.modules):
            message = f"`__all__` lists it, and it is not defined: `from {package} import *` fails."
            yield Result(_ID, path, Status.FAIL, message, "Define it, or correct `__all__`.")


def _regression(result: Result) -> Result:
    message = f"{result.message}. That worked in the previous release."
    hint = "Restore what it needs, or waive this if it is meant to need an extra now."
    return replace(result, status=Status.FAIL, message=message, hint=hint)


def _top_level_failure(name: str, done: Finished, context: Context) -> Result:
    cause = cause_of(done, context.sandbox.timeout)
    when = "Python's exit fails after the import" if _IMPORTED in done.output else "Import fails"
    missing = missing_module(cause)
    if not missing:
        hint = "The output shows where. A dependency's version may need a bound."
    elif is_own(missing, context.wheel):
        hint = "The module is the wheel's own: have the build include it."
    else:
        hint = f"{DECLARE_IT} If users choose it themselves, pass --with or --extra."
    detail = last_lines(done.output.replace(_IMPORTED + "\n", ""), 80)
    is_optional = name != context.top_level[0] and wants_extra(cause, context.sandbox)
    status = Status.WARN if is_optional else Status.FAIL
    return Result(_ID, name, status, f"{when}: {cause}", hint, detail, seconds=done.seconds)


def _path_hooks(context: Context) -> Iterator[Result]:
    """Python reports a broken `.pth` file at every start, and carries on."""
    output = context.sandbox.scrub(context.sandbox.py("--fresh", "-c", "").output)
    for file in dict.fromkeys(re.findall(r"Error processing line \d+ of (.*\.pth)", output)):
        if file in context.wheel.installed_paths:
            message, hint = "It raises whenever Python starts.", "Correct or remove it."
            yield Result(_ID, file, Status.FAIL, message, hint, last_lines(output))


def check_modules(context: Context) -> Iterator[Result]:
    wheel = context.wheel
    names = [name for name, module in context.modules.items() if _is_for_import(module)]
    private = _imported_late(context) - set(names)
    names = [name for name in (*names, *sorted(private)) if name not in context.top_level]
    outcomes = {outcome.reference: outcome for outcome in probe(context.sandbox, names)}
    groups: dict[Blame, list[Outcome]] = defaultdict(list)
    for outcome in outcomes.values():
        root = outcomes.get(outcome.parent, outcome)
        if root.error:
            found = blame(root, context.sandbox)
            # The function that imports a private module may never be called here.
            is_doubtful = outcome.reference in private
            groups[replace(found, status=Status.WARN) if is_doubtful else found].append(outcome)
    groups = {
        b: failures for b, failures in groups.items() if _fails_alone(failures, b.status, context)
    }
    doubtful = [each for found in groups if found.status is Status.WARN for each in groups[found]]
    regressed = imported_before(doubtful, context)
    for found, failures in groups.items():
        lost = [each for each in failures if each.reference in regressed]
        yield _regression(_group_result(found, lost)) if lost else _group_result(found, failures)
    if imported := sum(not (outcome.error or outcome.parent) for outcome in outcomes.values()):
        message = f"{imported:,} of {plural(len(names), 'module')} below the top level import."
        yield Result(_ID, f"{wheel.name} (modules)", Status.PASS, message)


def _is_for_import(module: Module) -> bool:
    """Extensions are usually private, and are the modules most likely not to load."""
    if module.is_extension:
        return is_public(module.name.rpartition(".")[0] or "top") and not is_auxiliary(module.name)
    return is_public(module.name)


def _imported_late(context: Context) -> set[str]:
    """The private modules that a function imports, which importing the public ones leaves out."""
    modules, found = context.modules, set[str]()

    def is_private(wanted: Import) -> bool:
        return wanted.path in modules and "._" in wanted.path and not is_auxiliary(wanted.path)

    for module in (each for each in modules.values() if not each.is_extension):
        with suppress(OSError):
            source = (context.sandbox.venv.site_packages / module.path).read_bytes()
            if _INDENTED_PRIVATE_IMPORT.search(source) and is_public(module.name):
                found |= {each.path for each in unguarded_imports(source, module, is_private)}
    return found


def _fails_alone(failures: list[Outcome], status: Status, context: Context) -> bool:
    """The cause might be a module that was imported before, or even the fork."""
    tried = [failure for failure in failures if failure.error]
    if status is Status.WARN and (tried[0].missing or tried[0].error == "hang"):
        return True
    return any(
        probe(context.sandbox, [failure.reference], fresh=status is Status.FAIL)[0].error
        for failure in tried[:_MOST_CONFIRMATIONS]
    )


def _group_result(found: Blame, failures: list[Outcome]) -> Result:
    names = [failure.reference for failure in failures]
    message = f"{some(names, 2)} cannot be imported: {shorten(found.cause, 200)}"
    detail = last_lines(failures[0].detail)
    if len(names) > 2:
        detail = f"{plural(len(names), 'module')}: {some(names, 50)}\n{detail}"
    return Result(_ID, found.subject, found.status, message, found.hint, detail)
