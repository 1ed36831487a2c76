"""Loading the bundled libraries that no import has loaded."""

import json
import posixpath
import re
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tftool.checks import define, fail_if
from tftool.results import Result
from tftool.smoke.anywheel.context import SHARED_OBJECT, SmokeContext
from tftool.smoke.anywheel.registry import any_wheel_test
from tftool.smoke.probes.imports import PATIENCE_SECONDS
from tftool.text import last_lines, plural, shorten, some
from tftool.wheels.binaries import UNREADABLE_BINARY, elf, read_binaries
from tftool.wheels.binaries.model import FileSource
from tftool.wheels.source.text import naming_file

_CHECK = define(
    "smoke.libraries",
    """After the import, each bundled library loads with all of its symbols bound.

    A library of operations or a plug-in is loaded on first use. If it was built against another
    version of a dependency, the import works and every use fails.

    It fails if nothing in the venv defines a symbol and the Python code names the library. If the
    code does not name it, or if loading it crashes, that warns. A library that needs another one to
    be loaded first is skipped. This check runs only on Linux.

    Fix: Build against the version that the metadata admits, or bound that dependency.
    """,
)
# glibc's wording, and then musl's.
_UNDEFINED = re.compile(r"undefined symbol: ([^\s,]+)|: (\S+): symbol not found")
_WRONG_VERSION = re.compile(r"version `\S+' not found")


@dataclass(frozen=True)
class _Loading:
    """How loading one library went."""

    number: int
    complaint: str = ""
    signal: int | None = None
    """The signal that ended the process, or 0 if the library made it exit."""


@any_wheel_test("Bundled libraries load", tags=["libraries"])
def check_libraries(context: SmokeContext) -> Iterator[Result]:
    """Import the main package, and load each library that is not an extension module."""
    sandbox, site = context.sandbox, context.sandbox.venv.site_packages
    if not (libraries := _libraries(context)):
        return
    folder = sandbox.new_folder()
    (folder / "libraries").write_text(json.dumps([str(site / each) for each in libraries]))
    (folder / "outcomes").touch()
    arguments = [str(folder), str(PATIENCE_SECONDS), *context.top_level[:1]]
    done = sandbox.py(*context.flags_for_main_package, sandbox.guest / "binding.py", *arguments)
    lines = (folder / "outcomes").read_text().splitlines()
    outcomes = {libraries[each.number]: each for each in (_Loading(**json.loads(n)) for n in lines)}
    loaded, not_alone = [], {}
    for path, outcome in outcomes.items():
        if result := _fault(path, outcome, context):
            yield result
        elif outcome.complaint:
            not_alone[path] = sandbox.scrub(outcome.complaint)
        else:
            loaded.append(path)
    name = context.wheel.name
    if not_alone:
        message = (
            f"These need something else to be loaded or installed first: {some([*not_alone])}."
        )
        yield _CHECK.skipped(name, message, detail=last_lines("\n".join(not_alone.values())))
    if untried := [each for each in libraries if each not in outcomes]:
        message = f"Python ended before it tried {some(untried)}."
        yield _CHECK.warned(name, message, detail=last_lines(done.output), hint="See the output.")
    if loaded:
        yield _CHECK.passed(name, f"{len(loaded)} of {plural(len(libraries), 'file')} load.")


def _libraries(context: SmokeContext) -> list[str]:
    modules = {module.path for module in context.modules.values()}
    return [
        path
        for path in (context.shared_objects if sys.platform == "linux" else ())
        if path not in modules
        and not context.roles.of_file(path).is_left_out
        and _is_library(context.sandbox.venv.site_packages / path)
    ]


def _is_library(path: Path) -> bool:
    with suppress(*UNREADABLE_BINARY), path.open("rb") as file:
        binaries = read_binaries(file.read(4), FileSource(file), symbols=False)
        return any(each.format == "ELF" and each.is_library for each in binaries)
    return False


def _fault(path: str, outcome: _Loading, context: SmokeContext) -> Result | None:
    """Judge a library. One that lacks a whole library is for the audit to report."""
    if outcome.signal is not None:
        how = {0: "makes Python exit", signal.SIGALRM: "hangs"}.get(
            outcome.signal, "crashes Python"
        )
        hint = "If users load it after the import, find out why. Otherwise waive this."
        return _CHECK.warned(path, f"Loading it {how}.", hint=hint)
    complaint = context.sandbox.scrub(outcome.complaint)
    if undefined := _UNDEFINED.search(complaint):
        site = context.sandbox.venv.site_packages
        others = (each for each in site.rglob("*.so*") if SHARED_OBJECT.fullmatch(each.name))
        has_version = ", version " in complaint
        if not has_version and _any_defines(others, undefined[1] or undefined[2]):
            return None
    elif not _WRONG_VERSION.search(complaint):
        return None
    message = f"It does not load: {shorten(complaint.removeprefix(f'{path}: '), 300)}"
    return _CHECK.result(fail_if(_is_named(path, context)), path, message)


def _any_defines(libraries: Iterable[Path], symbol: str) -> bool:
    for path in libraries:
        with suppress(*UNREADABLE_BINARY), path.open("rb") as file:
            if file.read(4) == elf.MAGIC and elf.defined_symbols(FileSource(file), [symbol]):
                return True
    return False


def _is_named(path: str, context: SmokeContext) -> bool:
    stem = posixpath.basename(path).partition(".")[0]
    naming = naming_file(stem)
    return any(
        naming.search(context.source(module.path).encode(errors="replace"))
        and not context.roles.of_module(name).is_left_out
        for name, module in context.modules.items()
        if not module.is_extension
    )
