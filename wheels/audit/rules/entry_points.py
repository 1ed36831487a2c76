"""The ways in which a wheel's code is started: entry points, `.start` files and scripts."""

import re
import sys
from collections.abc import Iterator
from configparser import DuplicateOptionError, DuplicateSectionError

from tftool.checks import Finding
from tftool.policy import PUBLISHED, WARN
from tftool.text import shorten
from tftool.wheels.archive.entry_points import (
    SCRIPT_GROUPS,
    EntryPoint,
    parse_entry_points,
    parse_start_file,
)
from tftool.wheels.audit.refusal import Refusal
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Scan
from tftool.wheels.source.text import surely_lacks

_UNUSED = "a script's group is misspelt, or another group's value is not `module:object`"
_ELSEWHERE = "an outside target may come with a newer Python, or with the program that loads it"


@rule("audit.entry-points", {PUBLISHED: WARN, _UNUSED: WARN, _ELSEWHERE: WARN})
def entry_points(scan: Scan) -> Iterator[Finding]:
    """Entry points are well-formed, and their targets are in the wheel.

    Nothing checks a target at install time: the command is created and crashes when it is run. The
    lines of a `.start` file are checked too, since Python 3.15 and later call them at every start.

    A target outside the wheel is reported if the wheel has no dependencies. Otherwise a dependency
    may supply it, which `tftool smoke` finds out.

    Fix: Point it at `module:function` that the wheel ships, or remove it.
    """
    yield from _start_files(scan)
    try:
        found = parse_entry_points(scan.wheel.read_info("entry_points.txt") or b"")
    except ValueError as error:
        is_repeat = isinstance(error.__cause__, DuplicateOptionError | DuplicateSectionError)
        kind = Refusal if is_repeat else Finding  # installers take the last of two
        yield kind("entry_points.txt", f"It cannot be parsed: {shorten(str(error))}")
        return
    for entry in found:
        is_script = entry.group in SCRIPT_GROUPS
        if not is_script and entry.group.lower().replace("-", "_") in SCRIPT_GROUPS:
            message = f"The group [{entry.group}] makes no command: spell it with an underscore."
            yield Finding(entry.label, message, facts={_UNUSED: True})
        elif is_script and not (entry.attribute and re.fullmatch(r"[^/\\]+", entry.name)):
            yield Finding(
                entry.label, f"A script must be NAME = module:function, not {entry.value!r}."
            )
        elif not entry.module:
            # Some plug-in systems keep other text here, and never load it.
            message = f"{entry.value!r} is not module:object."
            yield Finding(entry.label, message, facts={_UNUSED: True})
        elif problem := _missing_target(entry, scan):
            message, is_own = problem
            is_certain = is_own or (is_script and _knows_standard_library(scan))
            yield Finding(entry.label, message, facts={_ELSEWHERE: not is_certain})
        elif is_script and re.search(r"\s", entry.name):
            yield Refusal(entry.label, f"PyPI refuses the script name {entry.name!r}.")


def _start_files(scan: Scan) -> Iterator[Finding]:
    for path in scan.wheel.startup_files:
        if not path.endswith(".start"):
            continue
        try:
            entries = parse_start_file(
                path, scan.wheel.read(scan.wheel.installed_paths[path].filename) or b""
            )
        except UnicodeDecodeError:
            yield Finding(path, "It is not UTF-8, so Python ignores it.")
            continue
        for entry in entries:
            if not entry.module:
                yield Finding(
                    path, f"Each line must be module:function, not {shorten(entry.value)!r}."
                )
            elif problem := _missing_target(entry, scan):
                message, is_own = problem
                yield Finding(path, message, facts={_ELSEWHERE: not is_own})


def _knows_standard_library(scan: Scan) -> bool:
    """Return False if the wheel needs a newer Python than tftool's, with modules unknown here."""
    return (scan.wheel.oldest_python or (3, 0)) <= sys.version_info[:2]


def _missing_target(entry: EntryPoint, scan: Scan) -> tuple[str, bool] | None:
    """Say what an entry point lacks, and whether the wheel itself should have supplied it."""
    wheel = scan.wheel
    module = wheel.modules.get(entry.module)
    if module:
        name = entry.attribute.partition(".")[0]
        is_submodule = f"{entry.module}.{name}" in wheel.modules
        if name and not is_submodule and surely_lacks(scan.source(module.path), name):
            return f"Its target {entry.value} is not there: {module.path} has no {name}.", True
        return None
    if scan.lacks_own_module(entry.module):
        return f"Its target module {entry.module} is not in the wheel.", True
    top = entry.module.partition(".")[0]
    is_here = any(re.match(rf"{top}[/.]", path) for path in wheel.installed_paths)
    is_elsewhere = wheel.requirements or wheel.has_path_hooks or top in sys.stdlib_module_names
    if is_here or is_elsewhere:
        return None
    return (
        f"Its target module {entry.module} is not in the wheel, which depends on no other.",
        False,
    )


@rule("audit.scripts")
def scripts(scan: Scan) -> Iterator[Finding]:
    """A script in `.data/scripts` names an interpreter that users have.

    Installers rewrite only `#!python`. A path into the builder's venv, or a line that ends in CRLF,
    gives "No such file or directory".

    Fix: Start it with `#!python`, or declare it under [project.scripts].
    """
    for name, line in sorted(scan.shebangs.items()):
        if not re.fullmatch(r"#!(python.*| ?/(usr/)?s?bin/.*[^\r])", line, re.DOTALL):
            yield Finding(name, f"It starts with {shorten(line)!r}, which users cannot run.")
