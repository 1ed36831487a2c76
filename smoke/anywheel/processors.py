"""Whether the wheel needs a newer processor than its users may have."""

import os
import platform
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from zipfile import BadZipFile

from tftool.checks import define
from tftool.policy import NEW, WARN, holding
from tftool.results import Result
from tftool.smoke.anywheel.imports import public_modules
from tftool.smoke.anywheel.registry import any_wheel_test
from tftool.smoke.probes.asking import Attempt, load
from tftool.smoke.probes.context import SmokeContext
from tftool.smoke.sandboxing.emulator import emulator_for
from tftool.text import last_lines, plural, shorten, some
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.binaries import UNREADABLE_BINARY
from tftool.wheels.binaries.instructions import has_avx512
from tftool.wheels.binaries.model import FileSource

_NEW_AVX512 = "without `--cpu`, a binary has AVX-512 code and the previous release's had none"
_CHECK = define(
    "smoke.cpu",
    """With `--cpu`, the package and its extensions import on an emulated older processor.

    Code that was built with `-march=native` works on the build machine and dies on many others. An
    illegal instruction fails, and so does any other failure that this machine does not have.

    AVX-512 code is sound where it first asks what the processor can do.

    Fix: Build without `-march=native`, or choose the faster code at run time.
    """,
    {_NEW_AVX512: WARN},
)
_ILLEGAL = re.compile(r"(?m)^Illegal instruction in (.+)$")
_FRAME_OF_IMPORTLIB = re.compile(r'(?m)^  File "<frozen importlib.*\n')
# Versions, hashes and ABI tags differ from build to build.
_VARIES = re.compile(r"[-.][^/]*$")


@any_wheel_test("It runs on older processors", tags=["cpu"])
def check_processor(context: SmokeContext) -> Iterator[Result]:
    """Import on the processor that was asked for, or else look for new AVX-512 code."""
    if context.config.cpu:
        yield from _import_on(context.config.cpu, context)
    elif context.shared_objects and platform.machine() == "x86_64":
        yield from _new_avx512(context)


def _import_on(cpu: str, context: SmokeContext) -> Iterator[Result]:
    extensions = (name for name in public_modules(context) if context.modules[name].is_extension)
    names = list(dict.fromkeys([*context.top_level, *extensions]))
    # What fails on this machine too is for `smoke.import` to report.
    names = [a.reference for a in load(context.sandbox, names) if a.has_worked]
    if not names:
        yield _CHECK.skipped(cpu, "The wheel has nothing that imports.")
        return
    attempts = load(context.sandbox, names, emulator=emulator_for(cpu))
    by_library = defaultdict(list)
    for attempt in attempts:
        if illegal := _ILLEGAL.search(attempt.detail):
            by_library[os.path.normpath(illegal[1])].append(attempt)
        elif attempt.error:
            yield _other_failure(attempt, cpu)
    for library, failures in by_library.items():
        modules = some([each.reference for each in failures], 2)
        message = f"Importing {modules} on {cpu} dies here of an illegal instruction (SIGILL)."
        is_own = library in context.wheel.installed_paths
        hint = "" if is_own else "The library is not yours. Bound its package, or ask for less."
        detail = last_lines(_FRAME_OF_IMPORTLIB.sub("", failures[0].detail))
        yield _CHECK.found(library, message, hint=hint, detail=detail)
    if not any(each.error for each in attempts):
        yield _CHECK.passed(cpu, f"It imports there: {plural(len(names), 'module')} tried.")


def _other_failure(attempt: Attempt, cpu: str) -> Result:
    message = f"It imports on this machine, and not on {cpu}: {shorten(attempt.message, 200)}"
    hint = "Emulation is slow. Raise --timeout." if attempt.error == "hang" else ""
    return _CHECK.found(attempt.reference, message, hint=hint, detail=last_lines(attempt.detail))


def _new_avx512(context: SmokeContext) -> Iterator[Result]:
    if not (old := context.task.previous_wheel()):
        return
    before = defaultdict(list)
    for path in (path for path in old.installed_paths if ".so" in path):
        before[_VARIES.sub("", path)].append(path)
    for path in context.shared_objects:
        if context.roles.of_file(path).is_left_out or not _has_avx512_now(path, context):
            continue
        if not any(_had_avx512(old, each) for each in before[_VARIES.sub("", path)]):
            message = f"It has AVX-512 code, which it did not have in {old.version}."
            hint = (
                "Pass `--cpu x86-64-v3` to see whether it still imports on processors without it."
            )
            yield _CHECK.found(path, message, holding(_NEW_AVX512, NEW), hint=hint)


def _has_avx512_now(path: str, context: SmokeContext) -> bool:
    with (
        suppress(*UNREADABLE_BINARY),
        (context.sandbox.venv.site_packages / path).open("rb") as file,
    ):
        return has_avx512(FileSource(file))
    return False


def _had_avx512(wheel: Wheel, path: str) -> bool:
    with (
        suppress(*UNREADABLE_BINARY, BadZipFile),
        wheel.open(wheel.installed_paths[path].filename) as member,
    ):
        return has_avx512(member)
    return False
