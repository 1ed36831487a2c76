"""Importing a dependent's modules, starting its scripts and loading its plug-ins."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from packaging.utils import canonicalize_name

from tftool.process import Finished
from tftool.smoke.anywheel.scripts import script_crash
from tftool.smoke.probes.causes import cause_of
from tftool.smoke.probes.imports import PATIENCE_SECONDS, probe
from tftool.smoke.sandboxing.origins import packages_of
from tftool.smoke.sandboxing.sandbox import Sandbox
from tftool.smoke.testing.dependents.fetch import Dependent
from tftool.text import last_lines
from tftool.wheels.archive.entry_points import SCRIPT_GROUPS, EntryPoint
from tftool.wheels.source.roles import roles_of_wheel

PYTEST_GROUP = "pytest11"


class Part(NamedTuple):
    """A module, a script or a plug-in, and how it was loaded."""

    name: str
    after: str = ""
    """The package under test, if that was imported first."""


@dataclass(frozen=True)
class LoadFailure:
    """Why a part did not load."""

    cause: str
    detail: str
    is_inherited: bool = False
    """Whether it was not tried, because its package had failed."""


Loaded = dict[Part, LoadFailure | None]


def load(dependent: Dependent, sandbox: Sandbox, first: str | None) -> Loaded:
    """Load every part of a dependent. Its modules are loaded alone, and then after `first`."""
    wheel = dependent.wheel
    roles = roles_of_wheel(wheel, dependent.run.config.modules)
    public = [name for name in wheel.modules if roles.of_module(name).is_importable]
    tops = packages_of(wheel, roles)
    # The rest of a namespace's modules share one process, as those of a package do.
    tops = [name for name in tops if name in public and "." not in name] or tops[:1]
    loaded: Loaded = {}
    for after in ["", first] if first else [""]:
        for top in tops:
            loaded[Part(top, after)] = _import(top, after, sandbox)
        broken = tuple(f"{top}." for top in tops if loaded[Part(top, after)])
        for name in (name for name in public if name.startswith(broken)):
            loaded[Part(name, after)] = LoadFailure("", "", is_inherited=True)
        rest = [name for name in public if Part(name, after) not in loaded]
        for each in probe(sandbox, rest, after=[after] if after else []):
            problem = LoadFailure(each.message, each.detail, is_inherited=bool(each.parent))
            loaded[Part(each.reference, after)] = problem if each.error or each.parent else None
    return loaded | dict(_entry_points(wheel.entry_points, sandbox))


def _import(package: str, after: str, sandbox: Sandbox) -> LoadFailure | None:
    done = sandbox.py("-c", f"import {after}, {package}" if after else f"import {package}")
    return _problem("" if done.ok else cause_of(done, sandbox.timeout), done, sandbox)


def _entry_points(
    entries: list[EntryPoint], sandbox: Sandbox
) -> Iterator[tuple[Part, LoadFailure | None]]:
    for entry in (each for each in entries if each.group == "console_scripts"):
        # A script may have the name of a module.
        yield Part(f"{entry.name} --help"), _start(entry.name, sandbox)

    plug_ins = [each for each in entries if each.group not in SCRIPT_GROUPS]
    references = [f"{each.module}:{each.attribute}" for each in plug_ins]
    in_host = {group: _start_host(group, sandbox) for group in {each.group for each in plug_ins}}
    for entry, attempt in zip(plug_ins, probe(sandbox, references), strict=True):
        alone = LoadFailure(attempt.message, attempt.detail) if attempt.error else None
        yield Part(entry.label), alone or in_host[entry.group]


def _start(script: str, sandbox: Sandbox) -> LoadFailure | None:
    seconds = min(sandbox.timeout, PATIENCE_SECONDS)
    done = sandbox.run([sandbox.venv.bin / script, "--help"], timeout=seconds)
    return _problem(script_crash(done, seconds), done, sandbox)


def _start_host(group: str, sandbox: Sandbox) -> LoadFailure | None:
    """Start the program that a group is named for, such as flake8 for `flake8.extension`."""
    if group == PYTEST_GROUP:
        return _run_one_test(sandbox)
    host = canonicalize_name(group.partition(".")[0])
    is_installed = host in sandbox.venv.distributions and (sandbox.venv.bin / host).exists()
    return _start(host, sandbox) if is_installed else None


def _run_one_test(sandbox: Sandbox) -> LoadFailure | None:
    folder = sandbox.new_folder()
    (folder / "pytest.ini").write_text("[pytest]\n")
    (folder / "test_nothing.py").write_text("def test_nothing():\n    pass\n")
    with sandbox.start([sandbox.venv.python, "-m", "pytest", "-q"], cwd=folder) as child:
        done = child.finish(sandbox.timeout)
    cause = "" if done.ok else f"pytest fails with it: {cause_of(done, sandbox.timeout)}"
    return _problem(cause, done, sandbox)


def _problem(cause: str, done: Finished, sandbox: Sandbox) -> LoadFailure | None:
    return LoadFailure(sandbox.scrub(cause), last_lines(done.output)) if cause else None
