"""Whether importing a package puts its native symbols where every other library will find them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tftool.checks import define
from tftool.results import Result
from tftool.smoke.anywheel.context import SmokeContext
from tftool.smoke.anywheel.registry import any_wheel_test
from tftool.text import some
from tftool.wheels.binaries import UNREADABLE_BINARY, elf
from tftool.wheels.binaries.model import FileSource

_CHECK = define(
    "smoke.global-symbols",
    """Importing the main package keeps the symbols of its native libraries to itself.

    A library that is loaded with `RTLD_GLOBAL` lends its symbols to every library loaded after it.
    Another package that bundles its own LLVM or protobuf then calls your copy, and may crash. This
    check warns, and runs only on Linux.

    Fix: Load the libraries with RTLD_LOCAL. To see whom it hurts, use `tftool test --downstream`.
    """,
)
_ASK = """import {package}
import ctypes, json, os
address = lambda library, name: ctypes.cast(getattr(library, name, None), ctypes.c_void_p).value
everyones = ctypes.CDLL(None)
for path, names in json.load(open({file!r})).items():
    try:
        library = ctypes.CDLL(path, mode=os.RTLD_NOLOAD)
    except OSError:
        continue
    if any(address(everyones, n) and address(everyones, n) == address(library, n) for n in names):
        print("-- global:", os.path.basename(path))
"""


@any_wheel_test("Native symbols stay local", tags=["symbols"])
def check_symbols(context: SmokeContext) -> Iterator[Result]:
    """Import the main package, and look up some functions of each library in the global scope."""
    sandbox, package = context.sandbox, context.main_package
    paths = [sandbox.venv.site_packages / each for each in context.shared_objects]
    samples = {str(path): names for path in paths if (names := _sample(path))}
    if not (package and samples):
        return
    file = sandbox.new_folder() / "samples.json"
    file.write_text(json.dumps(samples))
    done = sandbox.py(
        *context.flags_for_main_package, "-c", _ASK.format(package=package, file=str(file))
    )
    if found := re.findall(r"(?m)^-- global: (.+)$", done.output):
        yield _CHECK.warned(package, f"Importing it makes the symbols of {some(found)} global.")
    elif done.ok:
        yield _CHECK.passed(package)
    else:
        yield _CHECK.skipped(package, "Python could not look them up.", detail=done.output)


def _sample(path: Path) -> list[str]:
    with suppress(*UNREADABLE_BINARY), path.open("rb") as file:
        if file.read(4) == elf.MAGIC:
            return sorted(elf.some_exported_functions(FileSource(file)))
    return []
