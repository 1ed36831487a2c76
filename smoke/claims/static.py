"""The promises that no import here can test: other Pythons, other systems, and function bodies."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from packaging.utils import canonicalize_name

from tftool import known_packages
from tftool.checks import define
from tftool.policy import FAIL, NEW, OTHERWISE, WARN
from tftool.results import Result
from tftool.smoke.claims.outside_imports import OutsideImports
from tftool.smoke.claims.reading import history
from tftool.smoke.claims.trials import install_trial
from tftool.smoke.probes.blame import extras_for_users
from tftool.smoke.task import SmokeTask
from tftool.text import some
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.venv import Venv
from tftool.wheels.source.standard import REMOVED, how_to_do_without

_STANDARD = define(
    "claims.stdlib",
    """Every Python that the wheel admits has the standard modules that its code imports.

    `tomllib` came with 3.11, and `distutils` left with 3.12. This check reads the code, so it also
    covers functions, and Pythons that are not on this machine. It follows checks of
    `sys.version_info`. An import under `try` or a check of the machine does not count, nor does
    one that a requirement such as setuptools may supply.

    Fix: Guard the import, require a package that stands in for it, or correct `requires-python`.
    """,
    {NEW: FAIL, OTHERWISE: WARN},
)
_IN_DOUBT = "the code checks for the package, or a requirement that was not installed may supply it"
_UNDECLARED = define(
    "claims.undeclared",
    """A requirement or an extra supplies each package that a function imports.

    Such an import fails only when the function is called. One under `try` does not count, nor one
    under a check of a version, a platform or a flag such as `HAS_NUMPY`.

    Fix: Declare the package as a requirement or in an extra, or catch the ImportError.
    """,
    {_IN_DOUBT: WARN, NEW: FAIL, OTHERWISE: WARN},
)
_PROMISED = "the classifiers name Windows or say `OS Independent`"
_PLATFORM = define(
    "claims.platform",
    """A wheel that is tagged `any` imports without a module that only Unix has.

    Windows users get such a wheel too, and a module such as `fcntl` stops them at the import.

    Fix: Import it where it is used, or under a check of `sys.platform`.
    """,
    {_PROMISED: FAIL, NEW: FAIL, OTHERWISE: WARN},
)
STATIC_CHECKS = (_STANDARD.id, _UNDECLARED.id, _PLATFORM.id)
_NEW = " That is new in this release."
_PROMISES_WINDOWS = ("Operating System :: Microsoft", "Operating System :: OS Independent")


class StaticChecks:
    """Judges one wheel's imports, against those of the previous release."""

    def __init__(self, task: SmokeTask, imports: OutsideImports) -> None:
        self._task, modules, old = task, task.run.config.modules, task.previous_wheel()
        self._now = imports
        self._before = OutsideImports(old, modules, imports) if old else None
        self._required = task.required_wheels()

    def run(self, venvs_of_extras: Callable[[], Sequence[Venv]]) -> list[Result]:
        """Run the three checks. `venvs_of_extras` waits until the extras are installed."""
        with self._required:
            found = [*self._standard_modules(), *self._unix_only()]
            return [*found, *self._undeclared(venvs_of_extras)]

    def _standard_modules(self) -> Iterator[Result]:
        for module, importers in self._now.absent_standard_modules.items():
            if self._is_supplied(module):
                continue
            old = self._before
            is_new = old is not None and (
                module not in old.absent_standard_modules or _has_stand_in(old.wheel, module)
            )
            minors = sorted({minor for lacking in importers.values() for minor in lacking})
            nearest = minors[0] if module in REMOVED else minors[-1]
            file, line = self._now.first_import_of(module, next(iter(importers)))
            yield _STANDARD.found(
                module,
                f"It is imported by {some(list(importers))}. The wheel admits Python 3.{nearest}, "
                f"which lacks it.{_NEW if is_new else ''}",
                history(self._before, is_old=not is_new),
                hint=how_to_do_without(module),
                file=file,
                line=line,
            )

    def _is_supplied(self, module: str) -> bool:
        """A requirement that is named after the module counts, unless its files refute that."""
        is_by_a_hook = module in known_packages.STANDARD_MODULE_SUPPLIERS
        return _has_stand_in(self._task.wheel, module) and (
            is_by_a_hook or self._required.have_module(self._task.wheel, module) is not False
        )

    def _unix_only(self) -> Iterator[Result]:
        wheel = self._task.wheel
        if any(tag.platform != "any" for tag in wheel.tags):
            return
        classifiers = wheel.metadata.get("classifiers", [])
        promises = [each for each in classifiers if each.startswith(_PROMISES_WINDOWS)]
        for module, importers in self._now.unix_only.items():
            if _has_stand_in(wheel, module):
                continue
            is_new = self._before is not None and not self._before.unix_only
            message = f"Windows lacks it, and {some(importers)} needs it at import."
            if promises:
                message += f" The classifiers say `{promises[0]}`."
            elif is_new:
                message += _NEW
            file, line = self._now.first_import_of(module, importers[0])
            facts = {_PROMISED: promises, NEW: is_new}
            yield _PLATFORM.found(module, message, facts, file=file, line=line)

    def _undeclared(self, venvs_of_extras: Callable[[], Sequence[Venv]]) -> Iterator[Result]:
        task, needed = self._task, self._now.needed_in_functions
        if not (suspects := [name for name in needed if not self._now.is_declared(name)]):
            return
        with suppress(NotInstallableError):  # the smoke stage reports that
            venvs = [*venvs_of_extras(), install_trial(task).venv]
            may_be_unseen = self._may_be_unseen(venvs)
            for package in (each for each in suspects if not _is_in_any(venvs, each)):
                # The smoke tests report a module that cannot be imported at all.
                importers = [
                    module
                    for module in needed[package]
                    if all(_is_in_any(venvs, each) for each in self._now.needed_at_once(module))
                ]
                if not importers:
                    continue
                is_new = self._is_newly_undeclared(package)
                extras = extras_for_users(task.wheel)
                may_be_supplied = (
                    may_be_unseen
                    and self._required.have_module(task.wheel, package, extras) is not False
                )
                is_doubtful = may_be_supplied or self._now.is_asked_about(package, importers)
                file, line = self._now.first_import_of(package, importers[0])
                yield _UNDECLARED.found(
                    package,
                    f"A function in {some(importers)} imports it, and no requirement or "
                    f"extra supplies it.{_NEW if is_new else ''}",
                    {**history(self._before, is_old=not is_new), _IN_DOUBT: is_doubtful},
                    file=file,
                    line=line,
                )

    def _is_newly_undeclared(self, package: str) -> bool:
        if not (old := self._before):
            return False
        was_needed = package in old.needed_in_functions or package in old.packages - old.optional
        return not was_needed or old.is_declared(package)

    def _may_be_unseen(self, venvs: Sequence[Venv]) -> bool:
        """Return whether a requirement was not installed, and its modules' names are unknown."""
        wheel, imported = self._task.wheel, self._now.packages | self._now.optional
        for_developers = set(wheel.extras) - set(extras_for_users(wheel))
        needs = self._task.interpreter.needs
        return any(
            not any(name in venv.distributions for venv in venvs)
            and not {each.lower() for each in imported} & set(known_packages.likely_modules(name))
            for requirement in wheel.requirements
            if not needs(requirement, for_developers)
            for name in [canonicalize_name(requirement.name)]
        )


def _has_stand_in(wheel: Wheel, module: str) -> bool:
    """Return whether a requirement is named after a standard module, as `legacy-cgi` is."""
    package = module.partition(".")[0]
    supplier = known_packages.STANDARD_MODULE_SUPPLIERS.get(package)
    names = (canonicalize_name(each.name) for each in wheel.requirements)
    return module == package and any(
        name == supplier
        or package in (word.removeprefix("py").rstrip("3") for word in name.split("-"))
        for name in names
    )


def _is_in_any(venvs: Sequence[Venv], package: str) -> bool:
    return any(venv.has_package(package) for venv in venvs)
