"""Importing a dependent's modules, starting its scripts and loading its plug-ins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from tftool.checks import define
from tftool.policy import NEW, OLD, WARN
from tftool.process import Finished
from tftool.results import Result
from tftool.smoke.anywheel.scripts import script_crash
from tftool.smoke.probes.asking import load, observed, patience
from tftool.smoke.probes.causes import missing_name, why_it_failed
from tftool.smoke.probes.compare import compare
from tftool.smoke.probes.observation import Failure, Observation
from tftool.smoke.sandboxing.origins import packages_of
from tftool.smoke.sandboxing.sandbox import Sandbox
from tftool.smoke.testing.dependents.fetch import Dependent
from tftool.text import last_lines, some
from tftool.wheels.archive.entry_points import SCRIPT_GROUPS, EntryPoint
from tftool.wheels.archive.modules import is_within
from tftool.wheels.source.roles import roles_of_wheel

_NOTHING_LOADS = "none of the dependent loads, and nothing points to your package"
DEPENDENT_IMPORT = define(
    "downstream.import",
    """A dependent's modules import, its scripts start, and its plug-ins load in their host.

    The subject is `DEPENDENT:module`. Each module is imported alone, and then after your package,
    since two native libraries may clash in only one order.

    What loaded with the previous release fails. So does what misses a module or a name of yours,
    unless it fails in the same way with the previous release. Without a previous release, a module
    also fails if it imports alone and not after your package.

    Fix: Restore what the dependent relies on. Or tell its maintainers, and waive this.
    """,
    {_NOTHING_LOADS: WARN},
)
PYTEST_GROUP = "pytest11"


@dataclass(frozen=True)
class Loaded:
    """How a dependent's modules, scripts and plug-ins load."""

    parts: Sequence[str]
    alone: Observation[Failure]
    after_import: Observation[Failure]
    """How they load once the package under test is imported. Only modules are tried again."""

    @property
    def summary(self) -> str:
        """A few words for the table of dependents, such as "12 of 14 load"."""
        working = self.alone.passed & self.after_import.passed
        return f"{len(working):,} of {len(self.parts):,} load"

    def regressions_from(self, before: "Loaded | None") -> dict[str, Failure]:
        """Return what has stopped loading. With no earlier release, compare the two orders."""
        pairs = [(self.after_import, before.after_import if before else self.alone)]
        pairs += [(self.alone, before.alone)] if before else []
        return {
            part: now.failures[part]
            for now, reference in pairs
            for part, history in compare(now.failures, reference).items()
            if history == NEW
        }


def load_dependent(dependent: Dependent, sandbox: Sandbox, first: str | None) -> Loaded:
    """Load every part of a dependent. Its modules are loaded alone, and then after `first`."""
    wheel = dependent.wheel
    roles = roles_of_wheel(wheel, dependent.run.config.modules)
    public = [name for name in wheel.modules if roles.of_module(name).is_importable]
    tops = packages_of(wheel, roles)
    # The rest of a namespace's modules share one process, as those of a package do.
    tops = [name for name in tops if name in public and "." not in name] or tops[:1]
    entry_points = dict(_entry_points(wheel.entry_points, sandbox))

    def observe(*imported: str) -> Observation[Failure]:
        tried = {top: _import([*imported, top], sandbox) for top in tops}
        broken = tuple(f"{top}." for top in tops if tried[top])
        rest = [name for name in public if name not in tried and not name.startswith(broken)]
        modules = observed(load(sandbox, rest, first=imported), wheel)
        tried |= entry_points
        failures = {part: each for part, each in tried.items() if each}
        passed = modules.passed | (tried.keys() - failures.keys())
        return Observation(passed, {**failures, **modules.failures})

    alone = observe()
    return Loaded([*{*tops, *public}, *entry_points], alone, observe(first) if first else alone)


def report_loading(
    name: str,
    now: Loaded,
    before: Loaded | None,
    regressed: dict[str, Failure],
    packages: Sequence[str],
) -> Iterator[Result]:
    """Yield a failure for each part that the wheel has broken, and sum up the others."""
    first, has_previous = next(iter(packages), None), before is not None
    evidence = "It loads with the previous release." if has_previous else "It imports alone."
    for part, failure in regressed.items():
        when = "" if failure is now.alone.failures.get(part) else f"After `import {first}`: "
        yield DEPENDENT_IMPORT.found(
            f"{name}:{part}",
            f"{when}{failure.message.rstrip('.')}. {evidence}",
            {NEW: has_previous},
            detail=last_lines(failure.detail),
            group=f"{name}: {failure.message}",
        )
    failures = {**now.alone.failures, **now.after_import.failures}
    others = {part: each for part, each in failures.items() if part not in regressed}
    for part, history in compare(others, before.alone if before else None).items():
        lacking = missing_name(others[part].message)
        if history != OLD and lacking and any(is_within(lacking[0], each) for each in packages):
            failure = others.pop(part)
            regressed = {**regressed, part: failure}
            message, group = failure.message, f"{name}: {failure.message}"
            detail = last_lines(failure.detail)
            yield DEPENDENT_IMPORT.found(f"{name}:{part}", message, detail=detail, group=group)
    if others:
        why = "with the previous release either" if has_previous else "even without the wheel first"
        message = f"Not judged, since it does not load {why}: {some(list(others))}."
        detail = last_lines("\n".join(f"{part}: {each.message}" for part, each in others.items()))
        if now.alone.passed or regressed:
            yield DEPENDENT_IMPORT.skipped(name, message, detail=detail)
        else:
            yield DEPENDENT_IMPORT.found(name, message, {_NOTHING_LOADS: True}, detail=detail)
    if not regressed and (now.alone.passed or now.after_import.passed):
        yield DEPENDENT_IMPORT.passed(name, f"Of its modules, scripts and plug-ins, {now.summary}.")
    elif not now.parts:
        yield DEPENDENT_IMPORT.skipped(name, "It has nothing to load.")


def _import(packages: Sequence[str], sandbox: Sandbox) -> Failure | None:
    done = sandbox.py("-c", f"import {', '.join(packages)}")
    return _problem("" if done.ok else why_it_failed(done, sandbox.timeout), done, sandbox)


def _entry_points(
    entries: list[EntryPoint], sandbox: Sandbox
) -> Iterator[tuple[str, Failure | None]]:
    for entry in (each for each in entries if each.group == "console_scripts"):
        # A script may have the name of a module.
        yield f"{entry.name} --help", _start(entry.name, sandbox)

    plug_ins = [each for each in entries if each.group not in SCRIPT_GROUPS]
    references = [f"{each.module}:{each.attribute}" for each in plug_ins]
    in_host = {group: _start_host(group, sandbox) for group in {each.group for each in plug_ins}}
    for entry, attempt in zip(plug_ins, load(sandbox, references), strict=True):
        alone = Failure(attempt.message, attempt.detail) if attempt.error else None
        yield entry.label, alone or in_host[entry.group]


def _start(script: str, sandbox: Sandbox) -> Failure | None:
    seconds = patience(sandbox)
    done = sandbox.run([sandbox.venv.script(script), "--help"], timeout=seconds)
    return _problem(script_crash(done, seconds), done, sandbox)


def _start_host(group: str, sandbox: Sandbox) -> Failure | None:
    """Start the program that a group is named for, such as flake8 for `flake8.extension`."""
    if group == PYTEST_GROUP:
        return _run_one_test(sandbox)
    host = canonicalize_name(group.partition(".")[0])
    is_installed = host in sandbox.venv.distributions and sandbox.venv.script(host).exists()
    return _start(host, sandbox) if is_installed else None


def _run_one_test(sandbox: Sandbox) -> Failure | None:
    folder = sandbox.new_folder()
    (folder / "pytest.ini").write_text("[pytest]\n")
    (folder / "test_nothing.py").write_text("def test_nothing():\n    pass\n")
    with sandbox.start([sandbox.venv.python, "-m", "pytest", "-q"], cwd=folder) as child:
        done = child.finish(sandbox.timeout)
    cause = "" if done.ok else f"pytest fails with it: {why_it_failed(done, sandbox.timeout)}"
    return _problem(cause, done, sandbox)


def _problem(cause: str, done: Finished, sandbox: Sandbox) -> Failure | None:
    return Failure(sandbox.scrub(cause), last_lines(done.output)) if cause else None
