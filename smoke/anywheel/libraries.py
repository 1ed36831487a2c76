"""Loading the bundled libraries that no import has loaded."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tftool.checks import define
from tftool.policy import WARN, holding
from tftool.results import Result
from tftool.smoke.anywheel.registry import any_wheel_test
from tftool.smoke.probes.asking import Attempt
from tftool.smoke.probes.context import SHARED_OBJECT, SmokeContext
from tftool.system import HAS_LINUX_KERNEL
from tftool.text import last_lines, plural, shorten, some
from tftool.wheels.binaries import UNREADABLE_BINARY, elf, read_binaries
from tftool.wheels.binaries.model import FileSource
from tftool.wheels.source.text import naming_file

_NOT_NAMED = "the Python code does not name the library"
_ENDS_PYTHON = "loading it makes Python crash, hang or exit"
_CHECK = define(
    "smoke.libraries",
    """After the import, each bundled library loads with all of its symbols bound.

    A library of operations or a plug-in is loaded on first use. If it was built against another
    version of a dependency, the import works and every use fails.

    A symbol that nothing in the venv defines is a fault. A library that needs another one to be
    loaded first is skipped. This check runs only on Linux.

    Fix: Build against the version that the metadata admits, or bound that dependency.
    """,
    {_ENDS_PYTHON: WARN, _NOT_NAMED: WARN},
)
# glibc's wording, and then musl's.
_UNDEFINED = re.compile(r"undefined symbol: ([^\s,]+)|: (\S+): symbol not found")
_WRONG_VERSION = re.compile(r"version `\S+' not found")


@any_wheel_test("Bundled libraries load", tags=["libraries"])
def check_libraries(context: SmokeContext) -> Iterator[Result]:
    """Import the main package, and load each library that is not an extension module."""
    sandbox, site = context.sandbox, context.sandbox.venv.site_packages
    if not (libraries := _libraries(context)):
        return
    attempts = context.ask_after_import("binding", [str(site / each) for each in libraries])
    loaded, not_alone = [], {}
    for path, attempt in zip(libraries, attempts.values(), strict=True):
        if result := _fault(path, attempt, context):
            yield result
        elif complaint := attempt.value.get("complaint"):
            not_alone[path] = sandbox.scrub(complaint)
        else:
            loaded.append(path)
    name = context.wheel.name
    if not_alone:
        message = (
            f"These need something else to be loaded or installed first: {some([*not_alone])}."
        )
        yield _CHECK.skipped(name, message, detail=last_lines("\n".join(not_alone.values())))
    if loaded:
        yield _CHECK.passed(name, f"{len(loaded)} of {plural(len(libraries), 'file')} load.")


def _libraries(context: SmokeContext) -> list[str]:
    modules = {module.path for module in context.modules.values()}
    return [
        path
        for path in (context.shared_objects if HAS_LINUX_KERNEL else ())
        if path not in modules
        and not context.roles.of_file(path).is_left_out
        and _is_library(context.sandbox.venv.site_packages / path)
    ]


def _is_library(path: Path) -> bool:
    with suppress(*UNREADABLE_BINARY), path.open("rb") as file:
        binaries = read_binaries(file.read(4), FileSource(file), symbols=False)
        return any(each.format == "ELF" and each.is_library for each in binaries)
    return False


def _fault(path: str, attempt: Attempt, context: SmokeContext) -> Result | None:
    """Judge a library. One that lacks a whole library is for the audit to report."""
    if attempt.error or "signal" in attempt.value:
        how = "crashes Python" if attempt.error or attempt.value["signal"] else "makes Python exit"
        message = f"Loading it {'hangs' if attempt.error == 'hang' else how}."
        hint = "If users load it after the import, find out why. Otherwise waive this."
        return _CHECK.found(path, message, holding(_ENDS_PYTHON), hint=hint)
    complaint = context.sandbox.scrub(attempt.value.get("complaint", ""))
    if undefined := _UNDEFINED.search(complaint):
        site = context.sandbox.venv.site_packages
        others = (each for each in site.rglob("*.so*") if SHARED_OBJECT.fullmatch(each.name))
        has_version = ", version " in complaint
        if not has_version and _any_defines(others, undefined[1] or undefined[2]):
            return None
    elif not _WRONG_VERSION.search(complaint):
        return None
    message = f"It does not load: {shorten(complaint.removeprefix(f'{path}: '), 300)}"
    return _CHECK.found(path, message, {_NOT_NAMED: not _is_named(path, context)})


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
