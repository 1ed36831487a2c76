"""What a probe, or a test of the any-wheel suite, is given."""

import mmap
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from functools import cache, cached_property
from pathlib import Path

from tftool import known_packages
from tftool.config import SmokeConfig
from tftool.process import Finished
from tftool.smoke.probes.asking import Attempt, Question, ask, patience
from tftool.smoke.probes.causes import python_failure
from tftool.smoke.probes.evidence import WheelFacts
from tftool.smoke.sandboxing.sandbox import Sandbox, open_sandbox
from tftool.smoke.task import SmokeTask
from tftool.wheels.archive.modules import Module, is_within, top_level_modules
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.venv import Venv
from tftool.wheels.source.roles import Roles, roles_of_wheel
from tftool.wheels.source.text import read_source_file

SHARED_OBJECT = re.compile(r".*\.so(\.\d+)*")

_BINARY_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ\x90\0")
IMPORTED = "-- imported --"
"""What `import_package` prints once the import is done."""

# `__all__` is not checked where names are made on demand: they may need an optional package.
_IMPORT = """import {name}
print({mark!r}, flush=True)
import sys as _sys
_module = _sys.modules.get({name!r})
if type(_module) is type(_sys) and "__getattr__" not in vars(_module):
    _all = vars(_module).get("__all__")
    for _name in _all if isinstance(_all, (list, tuple)) else ():
        try:
            _is_defined = hasattr(_module, str(_name))
        except Exception as _error:
            # Only a lazy import raises here. It too may be of an optional package.
            _lacking = str(_error.name) if isinstance(_error, ImportError) else ""
            _is_defined = _lacking.split(".")[0] != {name!r}.split(".")[0]
        if not _is_defined:
            print("-- undefined:", _name)
"""


@dataclass(frozen=True)
class SmokeContext:
    """An installed wheel, and the sandbox in which to run it."""

    task: SmokeTask
    sandbox: Sandbox
    _: KW_ONLY
    suite_preload: tuple[str, ...] = ()
    _imports: dict[str, Finished] = field(default_factory=dict, init=False)

    @property
    def wheel(self) -> Wheel:
        return self.sandbox.wheel

    @property
    def run(self) -> RunContext:
        return self.task.run

    @property
    def config(self) -> SmokeConfig:
        return self.run.config.smoke

    def source(self, path: str) -> str:
        """Return the text of a Python file in site-packages."""
        return read_source_file(self.sandbox.venv.site_packages / path)

    @cached_property
    def roles(self) -> Roles:
        return roles_of_wheel(self.wheel, self.run.config.modules)

    @cached_property
    def facts(self) -> WheelFacts:
        """What `blame` needs to know in order to judge a failure."""
        venv = self.sandbox.venv
        return WheelFacts(
            wheel=self.wheel,
            source=cache(self.source),
            interpreter=venv.interpreter,
            installed=venv.distributions.keys(),
            can_import=venv.has_package,
            is_shipped_elsewhere=cache(self.task.is_shipped_elsewhere),
        )

    @cached_property
    def modules(self) -> dict[str, Module]:
        """The wheel's modules, without the libraries that are only named like one."""
        site = self.sandbox.venv.site_packages
        return {
            name: module
            for name, module in self.wheel.modules.items()
            if not module.entry_symbols
            or any(_holds(site / module.path, each) for each in module.entry_symbols)
        }

    @cached_property
    def shared_objects(self) -> list[str]:
        """The paths of the files that are named like a Linux library or extension module."""
        return list(filter(SHARED_OBJECT.fullmatch, self.wheel.installed_paths))

    def ask_after_import(
        self, probe: str, questions: Sequence[Question]
    ) -> dict[Question, Attempt]:
        """Ask a probe in a process that has imported the main package, and no other."""
        first, seconds = self.top_level[:1], patience(self.sandbox)
        fresh = first != self.preloaded
        return ask(self.sandbox, probe, questions, first=first, fresh=fresh, seconds=seconds)

    @cached_property
    def top_level(self) -> list[str]:
        """The packages that users import first. The main one leads."""
        modules = top_level_modules(self.modules, self.wheel.name)
        public = [name for name in modules if self.roles.of_module(name).is_importable]
        # A module in a folder without `__init__.py` is left to the test of all modules.
        whole = [name for name in public if "." not in name or self.modules[name].is_package]
        return whole or public[:1] or modules[:1]

    @property
    def main_package(self) -> str | None:
        return self.top_level[0] if self.top_level else None

    def import_package(self, name: str) -> Finished:
        """Import a top-level package in a process of its own. Each package is tried only once."""
        if name not in self._imports:
            fresh = [name] != self.preloaded[:1]
            code = _IMPORT.format(name=name, mark=IMPORTED)
            # The fork server has made the first import, in the HOME that its forks must keep.
            is_forked = self.sandbox.forks and not fresh
            sandbox = self.sandbox if is_forked else self.sandbox.with_new_home()
            done = sandbox.py("-c", code, fresh=fresh)
            if known_packages.SET_UP_ERRORS.match(python_failure(done.output) or ""):
                set_up = self.sandbox.import_from_guest("importing", "load")
                done = self.sandbox.py("-c", f"{set_up}; load({name!r})\n{code}", fresh=True)
            self._imports[name] = done
        return self._imports[name]

    def undefined_exports(self, package: str) -> list[str]:
        """Return the names in a top-level package's `__all__` that `import *` would not find."""
        names = re.findall(r"(?m)^-- undefined: (\w+)$", self.import_package(package).output)
        return [
            n for n in names if not any(is_within(m, f"{package}.{n}") for m in self.wheel.modules)
        ]

    def main_package_imports(self) -> bool:
        """Return whether the main package imports. For a wheel without modules, it does."""
        return not self.main_package or IMPORTED in self.import_package(self.main_package).output

    @property
    def preloaded(self) -> list[str]:
        """What the fork server imports. By default one package, so that it cannot hide another."""
        if self.config.preload is not None:
            return list(self.config.preload)
        return list(self.suite_preload) or self.top_level[:1]


@contextmanager
def open_installed(
    task: SmokeTask, venv: Venv, *, only_imports: bool = False
) -> Iterator[SmokeContext]:
    """Open a sandbox in which to run a task's wheel."""
    with open_sandbox(venv, task.wheel, task.run, only_imports=only_imports) as sandbox:
        yield SmokeContext(task, sandbox)


def _holds(path: Path, text: bytes) -> bool:
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return data.find(text) >= 0 or data[:4] not in _BINARY_STARTS
    except (OSError, ValueError):
        return True  # missing or empty, which importing it will show
