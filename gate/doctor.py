"""The work of `tftool doctor`: what this machine can do, and how to fix what it cannot."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from tftool import process
from tftool.cache import Cache
from tftool.checks import Finding, Rule, RuleSet
from tftool.config import Config
from tftool.diagrams.layout.graphviz import fetch_graphviz, run_dot
from tftool.errors import MachineError, TftoolError
from tftool.plug_ins import load_rule_plug_ins
from tftool.policy import NO_FACTS, ONLY_WARNS, SKIP, WARN, Facts
from tftool.progress import Progress, silent
from tftool.results import Report, Result, Status
from tftool.smoke.bats.install import find_bats
from tftool.smoke.built_in import built_in_suites
from tftool.smoke.sandboxing.emulator import emulator_for, find_qemu
from tftool.smoke.sandboxing.sandbox import why_not_isolated
from tftool.system.bash import BASH_IS_OPTIONAL, HOW_TO_GET_BASH, command_for_bash, find_bash
from tftool.tasks import in_parallel
from tftool.wheels.envs.complaints import raise_if_index_refuses
from tftool.wheels.envs.context import open_context
from tftool.wheels.envs.index.settings import find_index
from tftool.wheels.envs.interpreters import find_interpreter


@dataclass(frozen=True)
class _Settings:
    config: Config
    progress: Progress


_NO_CPU = "no `cpu` is configured"
_ON_WINDOWS = "this is Windows without bash, where `.bats` suites are then skipped"
_rule = RuleSet[_Settings, Finding]()


def doctor(config: Config, progress: Progress = silent) -> Report:
    """Check the tools. A missing one is only a warning if few commands need it."""

    load_rule_plug_ins()  # a broken plug-in stops every other command too
    built_in_suites()

    def apply(rule: Rule[_Settings, Finding]) -> list[Result]:
        return list(map(rule.result, rule.find(_Settings(config, progress))))

    results = (result for found in in_parallel(apply, _rule, most=4) for result in found)
    return Report(artifacts=(), results=tuple(results), strict=config.strict)


@_rule("doctor.bash", {_ON_WINDOWS: WARN})
def _bash(settings: _Settings) -> Iterator[Finding]:
    """bash is on PATH. On Windows, Git for Windows is installed.

    bats is written in bash, so `.bats` suites need it. The checks that every wheel gets do not.

    Fix: Install it with the system's packages.
    """

    def describe() -> str:
        if not (bash := find_bash()):
            raise MachineError("There is none on this machine.", HOW_TO_GET_BASH)
        return _version_of(str(bash))

    yield _try("bash", describe, {_ON_WINDOWS: BASH_IS_OPTIONAL})


@_rule("doctor.bats", {_ON_WINDOWS: WARN})
def _bats(settings: _Settings) -> Iterator[Finding]:
    """bats 1.8 or newer is in the cache or on PATH, or can be installed from npm.

    Without it, only the tests that every wheel gets can run.

    Fix: Install npm, or bats-core itself.
    """

    def describe() -> str:
        offline = find_index(settings.config.index).offline
        return _version_of(
            *command_for_bash(find_bats(Cache(), settings.progress, offline=offline))
        )

    yield _try("bats", describe, {_ON_WINDOWS: BASH_IS_OPTIONAL and not find_bash()})


@_rule("doctor.npm", ONLY_WARNS)
def _npm(settings: _Settings) -> Iterator[Finding]:
    """npm is on PATH.

    tftool uses it once, to fetch bats. A machine that has bats does not need it.

    Fix: Install Node.js, or bats itself.
    """
    yield _try("npm", partial(_program, "npm"))


@_rule("doctor.git", ONLY_WARNS)
def _git(settings: _Settings) -> Iterator[Finding]:
    """git is on PATH.

    Notes from commits need it, and builds take their date from it. The rest works without it.

    Fix: Install it, for notes from commits.
    """
    yield _try("git", partial(_program, "git"))


@_rule("doctor.python")
def _python(settings: _Settings) -> Iterator[Finding]:
    """Each configured Python is on this machine.

    tftool cannot give a verdict without the ones that you chose.

    Fix: Install it, as with `uv python install`, or configure the path of one.
    """

    def describe(request: str | None) -> str:
        found = find_interpreter(request)
        return f"{found.markers['python_full_version']} at {found.path}"

    for request in settings.config.smoke.python or (None,):
        yield _try(f"Python {request or ''}".strip(), partial(describe, request))


@_rule("doctor.cache")
def _cache(settings: _Settings) -> Iterator[Finding]:
    """The cache folder can be written.

    Downloads and venvs are made there.

    Fix: Check its permissions and the free space, or set TFTOOL_CACHE_DIR.
    """

    def describe() -> str:
        cache = Cache()
        with cache.in_use(), cache.scratch():
            return f"{cache.root}, with {shutil.disk_usage(cache.root).free // 1024**3} GiB free"

    yield _try("cache", describe)


@_rule("doctor.index")
def _index(settings: _Settings) -> Iterator[Finding]:
    """The package index answers.

    Build backends, dependencies and the previous release all come from it.

    Fix: Check the network and the index's URL, login and certificates.
    """

    def describe() -> str:
        index = find_index(settings.config.index)
        raise_if_index_refuses("pip", index)
        return "Not used." if index.no_index else f"{index.url or 'The default one'} answers."

    yield _try("index", describe)


@_rule("doctor.graphviz", ONLY_WARNS)
def _graphviz(settings: _Settings) -> Iterator[Finding]:
    """Graphviz can lay out a graph.

    Only drawing a diagram needs it. The gate and `--check` do not. tftool uses pygraphviz if that
    loads, and else the program `dot`. With neither, it fetches pygraphviz into its cache.

    Fix: Install Graphviz with the system's packages, so that `dot` is on PATH.
    """

    def describe() -> str:
        with open_context(settings.config, settings.progress) as context:
            fetch_graphviz(lambda: context)
        run_dot(['digraph { node [label=""]; a -> b }'])
        return "It lays out graphs."

    yield _try("Graphviz", describe)


@_rule("doctor.isolation", ONLY_WARNS)
def _isolation(settings: _Settings) -> Iterator[Finding]:
    """This machine can cut tests off from the network.

    That needs Linux's network namespaces. Tests run without them too.

    Fix: On Linux, allow unprivileged user namespaces. Or run in a container with no network.
    """
    if reason := why_not_isolated():
        yield Finding("isolation", f"Tests can reach the network: {reason}")
    else:
        yield Finding("isolation", "Tests reach only loopback.", Status.PASS)


@_rule("doctor.qemu", {_NO_CPU: SKIP})
def _qemu(settings: _Settings) -> Iterator[Finding]:
    """qemu-user is on PATH, and knows the processor that is configured.

    Only `--cpu` needs it.

    Fix: Install the system's package qemu-user.
    """
    cpu = settings.config.smoke.cpu

    def describe() -> str:
        return _version_of(emulator_for(cpu)[0] if cpu else find_qemu())

    yield _try("qemu", describe, {_NO_CPU: not cpu})


def _try(subject: str, describe: Callable[[], str], facts: Facts = NO_FACTS) -> Finding:
    """Pass with what `describe` returns, or report the error that it raises."""
    try:
        return Finding(subject, describe(), Status.PASS)
    except TftoolError as error:
        return Finding(subject, str(error), facts=facts, hint=error.hint)
    except OSError as error:
        return Finding(subject, str(error), facts=facts)


def _program(name: str) -> str:
    if not (path := shutil.which(name)):
        raise MachineError("It is not on PATH.")
    return _version_of(path)


def _version_of(*command: str) -> str:
    done = process.run([*command, "--version"], timeout=30)
    if not done.ok:
        raise MachineError(
            f"{command[-1]} does not run: {done.output.strip()}", "Install it again."
        )
    return done.output.partition("\n")[0]
