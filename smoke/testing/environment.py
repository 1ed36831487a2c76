"""A venv of its own for one suite and one wheel, with a copy of the suite and a sandbox."""

import hashlib
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.utils import canonicalize_name

from tftool.files import write_atomically
from tftool.progress import Event
from tftool.smoke.sandboxing.origins import packages_of, watching_imports
from tftool.smoke.sandboxing.sandbox import Sandbox, open_sandbox
from tftool.smoke.testing.budget import Budget
from tftool.smoke.testing.frameworks import SetUp, set_up_for
from tftool.smoke.testing.requirements import (
    Needs,
    lacking_with,
    needs_of,
    projects_in,
    without_culprit,
    without_versions,
)
from tftool.smoke.testing.suite import Suite
from tftool.smoke.testing.working_copy import WorkingCopy
from tftool.system.paths import replace_folder
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.pool import at_versions_of, copy_venv, shared_venv
from tftool.wheels.envs.spec import VenvSpec, WithExtras, as_for_users, project_in
from tftool.wheels.envs.uv_sources import source_arguments
from tftool.wheels.envs.venv import Venv, as_pins
from tftool.wheels.source.roles import roles_of_wheel

SUITE_INSTALL_SECONDS = 900
_MOST_DROPPED = 5


@dataclass(frozen=True, kw_only=True)
class SuiteEnvironment:
    """Where a suite runs."""

    suite: Suite
    sandbox: Sandbox
    folder: Path
    """The copy of the suite's tree."""
    places: Mapping[str, str]
    """Each package's path in that copy, with its path in site-packages."""
    needs: Needs
    set_up: SetUp
    spec: VenvSpec

    def scrub(self, text: str) -> str:
        """Take out the paths that will be gone when the text is read."""
        return self.sandbox.scrub(replace_folder(text, self.folder, ""))


@dataclass(frozen=True, kw_only=True)
class SuiteInstaller:
    """Sets one suite up for any release of the project under test."""

    suite: Suite
    interpreter: Interpreter
    run: RunContext
    budget: Budget
    checkout: Path | None = None
    """The project's folder. Its sources also hold for the tests of its sdists and its tags."""
    is_of_dependent: bool = False
    also: tuple[str, ...] = ()
    """Requirements without which the suite turned out not to start."""
    hash_seed: int = field(default_factory=lambda: random.randrange(1, 2**32))
    """Both releases get the same one, so that a set in an error's text has the same order."""

    @contextmanager
    def open(
        self, wheel: Wheel, *, like: SuiteEnvironment | None = None
    ) -> Iterator[SuiteEnvironment]:
        """Install the wheel and the suite's needs, at the versions of `like` where possible.

        Raise `NotInstallableError` if that cannot be done.
        """
        run, set_up = self.run, set_up_for(self.suite)
        with run.cache.scratch(keep=run.config.smoke.keep) as scratch:
            spec, needs = self._install(wheel, like)
            venv = copy_venv(self._venv(spec), wheel, scratch / "venv", run)
            folder = scratch / "project"
            # If the project has no settings, pytest must not find those of a folder above.
            (scratch / "pytest.ini").write_text("[pytest]\n")
            packages = [
                package
                for each in (wheel, *self.suite.companions)
                for package in packages_of(each, roles_of_wheel(each, run.config.modules))
            ]
            with open_sandbox(venv, wheel, run) as sandbox, watching_imports(packages, sandbox):
                copy = WorkingCopy(self.suite, folder, sandbox, run.config.modules)
                copy.make()
                variables = {"PYTHONHASHSEED": str(self.hash_seed), **set_up.variables}
                yield SuiteEnvironment(
                    suite=self.suite,
                    sandbox=replace(sandbox, env=variables | sandbox.env),
                    folder=folder,
                    places=copy.places,
                    needs=needs,
                    set_up=set_up,
                    spec=spec,
                )
            if run.config.smoke.keep:
                run.progress(
                    Event("note", f"Kept the venv in {venv.root} and the tests in {folder}")
                )

    def install_ahead(self, wheel: Wheel, *, like: SuiteEnvironment | None = None) -> None:
        """Make the venv that `open` will need. If that fails, `open` says so."""
        with suppress(NotInstallableError):
            self._venv(self._install(wheel, like)[0])

    def title(self, wheel: Wheel) -> str:
        """Name the suite and the wheel, for the progress display."""
        own = self.suite.wheel
        if own is wheel:
            return f"the tests of {own.name} {own.version}"
        return f"the tests of {own.name} {own.version} on {wheel.name} {wheel.version}"

    def _venv(self, spec: VenvSpec, share_of_time: float = 1) -> Venv:
        seconds = min(SUITE_INSTALL_SECONDS, self.budget.left * share_of_time)
        return shared_venv(spec, self.run, timeout=max(seconds, 0.1))

    def _spec(self, wheel: Wheel, needs: Needs, pins: Sequence[str] = ()) -> VenvSpec:
        extras, suite = self.run.config.smoke.extras, self.suite
        wheels = [WithExtras(each, (*extras, *needs.extras)) for each in (wheel, *suite.companions)]
        if self.is_of_dependent:
            wheels = [WithExtras(wheel, extras), WithExtras(suite.wheel, needs.extras)]
        requirements = [*needs.requirements, *self._sources_of(needs, wheel)]
        if needs.options:
            # The same options get the same file, so that the pool knows the venv again.
            options = "\n".join(needs.options).encode()
            file = self.run.scratch / f"options-{hashlib.sha256(options).hexdigest()[:16]}.txt"
            write_atomically(file, options)
            requirements.append(f"--requirement={file}")
        return VenvSpec(wheels, self.interpreter, requirements, pins, is_forced=True)

    def _install(self, wheel: Wheel, like: SuiteEnvironment | None) -> tuple[VenvSpec, Needs]:
        """Return what turns out to install."""
        if like and like.sandbox.wheel is wheel:
            return like.spec, like.needs
        if like:
            more = [] if self.is_of_dependent else self._only_beside(like, wheel)
            needs = replace(like.needs, requirements=(*like.needs.requirements, *more))
            spec = self._spec(wheel, needs)
            with suppress(NotInstallableError):
                self._venv(pinned := at_versions_of(like.sandbox.venv, spec))
                return pinned, needs
            return spec, needs
        needs, pins = needs_of(self.suite, self.interpreter), self._lowest_versions(wheel)
        if self.also:
            source = f"{needs.source}, and {', '.join(self.also)}"
            needs = replace(needs, source=source, requirements=(*needs.requirements, *self.also))
        if self.suite.config.names_requirements:
            return self._spec(wheel, needs, pins), needs
        return self._nearest_installable(wheel, needs, pins)

    def _nearest_installable(
        self, wheel: Wheel, needs: Needs, pins: Sequence[str]
    ) -> tuple[VenvSpec, Needs]:
        """Try a list as it is, then without versions, and then without the packages that fail."""
        loose = without_versions(needs, self.suite, self.interpreter)
        if loose.changes != needs.changes:
            with suppress(NotInstallableError):
                # An old pin may have to be compiled, and must leave time for the next try.
                venv = self._venv(spec := self._spec(wheel, needs, pins), share_of_time=0.5)
                if self._pytest_starts(venv, wheel):
                    return spec, needs
            needs = loose
        for _ in range(_MOST_DROPPED):
            try:
                self._venv(spec := self._spec(wheel, needs, pins))
                return spec, needs
            except NotInstallableError as error:
                if not (fewer := without_culprit(needs, error.detail)):
                    break
                needs = fewer
        changes = (*needs.changes, "The list could not be installed, so only pytest was.")
        alone = Needs(source="pytest alone", requirements=("pytest",), changes=changes)
        return self._spec(wheel, alone, pins), alone

    def _pytest_starts(self, venv: Venv, wheel: Wheel) -> bool:
        """Before version 7, pytest installs on Pythons on which it crashes."""
        if not re.match(r"[0-6]\.", venv.versions().get("pytest", "")):
            return True
        with open_sandbox(venv, wheel, self.run) as sandbox:
            return sandbox.py("-c", "import pytest").ok

    def _only_beside(self, like: SuiteEnvironment, wheel: Wheel) -> list[str]:
        """Return what the tests got through the other wheel, and would lack with this one."""
        lacking = map(project_in, lacking_with(self.suite, wheel, self.interpreter))
        return [name for name in lacking if name in like.sandbox.venv.distributions]

    def _sources_of(self, needs: Needs, wheel: Wheel) -> list[str]:
        """Return uv's arguments for what only the tests need. Users get the rest from the index."""
        for_users = [each for each in wheel.requirements if self.interpreter.needs(each)]
        names = projects_in(needs, self.suite, self.interpreter)
        names -= {wheel.name, *(canonicalize_name(each.name) for each in for_users)}
        projects = [self.suite.home.root, *([self.checkout] if self.checkout else [])]
        return source_arguments(sorted(names), projects, self.run)

    def _lowest_versions(self, wheel: Wheel) -> list[str]:
        """Return the pins for `--resolution lowest-direct`, which must not lower pytest too."""
        if self.run.config.smoke.resolution == "highest" or self.is_of_dependent:
            return []
        venv = shared_venv(as_for_users(wheel, self.interpreter, self.run.config.smoke), self.run)
        return as_pins(venv.versions(without=[wheel.name]))
