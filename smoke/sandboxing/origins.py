"""Proving that tests imported the installed wheel, and not a copy such as the project's source."""

import ast
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tftool.smoke.sandboxing.sandbox import Sandbox
from tftool.wheels.archive.modules import top_level_modules
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.roles import Roles


@dataclass(frozen=True)
class Origin:
    """Where one process found one of the wheel's packages."""

    package: str
    file: Path
    is_in_pytest: bool
    """Whether the process was tftool's own pytest, and not one that a test started."""


def packages_of(wheel: Wheel, roles: Roles) -> list[str]:
    """Return the top-level packages and modules that a wheel has for its users."""
    tops = top_level_modules(wheel.modules, wheel.name)
    return [name for name in tops if not roles.of_module(name).is_for_developers]


@contextmanager
def watching_imports(packages: Sequence[str], sandbox: Sandbox) -> Iterator[None]:
    """Have every Python of the sandbox's venv note where it finds the packages."""
    watched = [name for name in packages if name not in sys.stdlib_module_names]
    hook = sandbox.call_at_every_start("origins", f"watch({watched!a}, {str(_journal(sandbox))!a})")
    try:
        yield
    finally:
        hook.unlink(missing_ok=True)


def origins_seen(sandbox: Sandbox) -> list[Origin]:
    """Return each place from which a watched package has been imported so far."""
    journal = _journal(sandbox)
    lines = dict.fromkeys(journal.read_text().splitlines() if journal.exists() else ())
    return [Origin(name, Path(file), flag) for name, file, flag in map(ast.literal_eval, lines)]


def outside_the_venv(origins: Sequence[Origin], sandbox: Sandbox) -> dict[str, Path]:
    """Return a file for each package that was imported from outside the venv."""
    return {o.package: o.file for o in origins if not o.file.is_relative_to(sandbox.venv.root)}


def _journal(sandbox: Sandbox) -> Path:
    return sandbox.root / "origins"
