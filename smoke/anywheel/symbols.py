"""Whether importing a package puts its native symbols where every other library will find them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tftool.checks import define
from tftool.policy import ONLY_WARNS
from tftool.results import Result
from tftool.smoke.anywheel.registry import any_wheel_test
from tftool.smoke.probes.context import SmokeContext
from tftool.text import some
from tftool.wheels.binaries import UNREADABLE_BINARY, elf
from tftool.wheels.binaries.model import FileSource

_CHECK = define(
    "smoke.global-symbols",
    """Importing the main package keeps the symbols of its native libraries to itself.

    A library that is loaded with `RTLD_GLOBAL` lends its symbols to every library loaded after it.
    Another package that bundles its own LLVM or protobuf then calls your copy, and may crash. This
    check runs only on Linux.

    Fix: Load the libraries with RTLD_LOCAL. To see whom it hurts, use `tftool test --downstream`.
    """,
    ONLY_WARNS,
)


@any_wheel_test("Native symbols stay local", tags=["symbols"])
def check_symbols(context: SmokeContext) -> Iterator[Result]:
    """Import the main package, and look up some functions of each library in the global scope."""
    package, site = context.main_package, context.sandbox.venv.site_packages
    paths = [site / each for each in context.shared_objects]
    samples = [(str(path), names) for path in paths if (names := _sample(path))]
    if not (package and samples):
        return
    attempts = context.ask_after_import("symbols", samples)
    if found := [Path(path).name for (path, _), each in attempts.items() if each.value]:
        yield _CHECK.found(package, f"Importing it makes the symbols of {some(found)} global.")
    elif context.main_package_imports() and all(each.has_worked for each in attempts.values()):
        yield _CHECK.passed(package)
    else:
        yield _CHECK.skipped(package, "Python could not look them up.")


def _sample(path: Path) -> tuple[str, ...]:
    with suppress(*UNREADABLE_BINARY), path.open("rb") as file:
        if file.read(4) == elf.MAGIC:
            return tuple(sorted(elf.some_exported_functions(FileSource(file))))
    return ()
