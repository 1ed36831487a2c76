"""Syntax, by ruff's parser."""

from collections.abc import Iterator
from pathlib import Path

from tftool.checks import Finding
from tftool.policy import WARN, Condition, holding
from tftool.wheels.archive.modules import Module, is_in_package, module_at
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Scan
from tftool.wheels.source.platform_guards import Machine, importers_of
from tftool.wheels.source.ruff import RuffFailedError, run_ruff

_FOR_ANOTHER = "the wheel imports the module only under a check for another Python"
_OUTSIDE = "nothing imports the module, and its folder has no `__init__.py`"
_UNKNOWN = "the parser gives up, or the wheel needs a newer Python than 3.15"

_OLDEST_KNOWN, _NEWEST_KNOWN = 7, 15


@rule("audit.syntax", {_FOR_ANOTHER: WARN, _OUTSIDE: WARN, _UNKNOWN: WARN})
def syntax(scan: Scan) -> Iterator[Finding]:
    """Every module parses on the oldest Python that the wheel allows.

    Installers go by `Requires-Python` and the tags, so users of that Python get the wheel and then
    a SyntaxError. A claim older than 3.7 is judged as 3.7, and no claim at all as the newest
    Python.

    Fix: Correct the syntax or, if it is only too new, raise `requires-python`.
    """
    if not scan.sources:
        return
    oldest = scan.wheel.oldest_python
    minor = min(max(oldest[1], _OLDEST_KNOWN), _NEWEST_KNOWN) if oldest else _NEWEST_KNOWN
    is_known = not oldest or oldest[1] <= _NEWEST_KNOWN
    # These rules are the compiler's errors that ruff reports under a name of their own.
    flags = ["--ignore-noqa", "--select=F404,F407,F701,F702,F706,F707"]
    try:
        complaints = run_ruff(scan.folder, [*flags, f"--target-version=py3{minor}"])
    except RuffFailedError as failure:
        message = "The parser gave up on the wheel's sources."
        yield Finding(scan.wheel.name, message, facts={_UNKNOWN: True}, detail=str(failure))
        return
    errors = {Path(each.file).name: (each.line, each.message) for each in reversed(complaints)}
    for path, copy in sorted(scan.sources.items()):
        module = module_at(path) if copy.name in errors else None
        if module and not scan.is_left_out(path):
            line, error = errors[copy.name]
            facts = {
                **holding(_why_unneeded(module, minor, scan)),
                _UNKNOWN: not is_known,
            }
            allowed = (
                f"The wheel allows Python {oldest[0]}.{oldest[1]}. "
                if oldest and "on Python 3" in error
                else ""
            )
            doubt = "" if is_known else f" tftool knows the syntax only up to Python 3.{minor}."
            message = f"{allowed}SyntaxError in line {line}: {error}.{doubt}"
            yield Finding(path, message, facts=facts, file=path, line=line)


def _why_unneeded(module: Module, minor: int, scan: Scan) -> Condition | None:
    """Return what shows that the oldest Python never has to parse a module."""
    modules, name = scan.wheel.modules, module.name
    machine = Machine(system="linux", implementation="cpython", minor=minor)
    if machine.never_imports(name, modules, scan.source):
        return _FOR_ANOTHER
    is_aside = not is_in_package(module, modules)
    return _OUTSIDE if is_aside and not any(importers_of(name, modules, scan.source)) else None
