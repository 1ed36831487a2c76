"""Where tests run: a temporary folder and HOME, few variables, and only loopback."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil

from tftool.checks import define
from tftool.config import SmokeConfig
from tftool.files import temporary_folder
from tftool.process import Child, Command, Finished
from tftool.results import Result
from tftool.system import HAS_LINUX_KERNEL, layout
from tftool.system.bash import for_bash
from tftool.system.paths import replace_folder
from tftool.system.processes import NEEDS_A_KEEPER, stop_processes
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.inherited import for_tests
from tftool.wheels.envs.linking import save_bytecode
from tftool.wheels.envs.pool import unused_venv
from tftool.wheels.envs.variables import index_variables
from tftool.wheels.envs.venv import Venv

ISOLATION = define(
    "smoke.isolation",
    """The tests could reach no network but loopback.

    A test that reaches the network may pass only because it downloaded what the wheel lacks. The
    check is skipped, with the reason, under `--network` or where the system has no namespaces.

    Fix: Allow unprivileged user namespaces, or run in a container with no network.
    """,
)
_GUEST = Path(__file__).parents[1] / "guest"
_PROXY = re.compile(r"(https?|all|no)_proxy", re.IGNORECASE)

# A socket's path has at most 103 characters. multiprocessing adds 32 to the temporary folder.
_LONGEST_TEMPORARY_FOLDER = 70
_OWN_FRAMES = re.compile(
    r'^  File ".*[/\\]_tftool[/\\]\w+\.py", line \d+ in \w+\n'
    r'(?:  File "<string>", line 1 in <module>\n?)?',
    re.MULTILINE,
)

_PY = """#!/usr/bin/env bash
if [ "${{1-}}" = --fresh ]; then
  shift
elif [ "${{1-}}" = --previous ]; then
  shift
  exec "${{TFTOOL_PREVIOUS_VENV:?there is no previous release}}/{previous}" "$@"
elif [ "${{TFTOOL_FORK-}}" = 1 ]; then
  exec {client} "$@"
fi
exec {python} "$@"
"""


class _SandboxedChild(Child):
    """A child that also stops what its `py` calls started, which descends from the server."""

    def __init__(self, guest: Path, command: Command, **options: Any) -> None:
        super().__init__(command, **options)
        self._guest = guest

    def descendants(self) -> list[psutil.Process]:
        return super().descendants() + self._started_by_forks()

    def stop(self, first: int = signal.SIGTERM) -> None:
        super().stop(first)
        stop_processes(self._started_by_forks())

    def _started_by_forks(self) -> list[psutil.Process]:
        found = []
        for marker in self._guest.glob(f"fork.{self.pid}.*"):
            monitor, worker = map(int, marker.name.split(".")[2:])
            with suppress(psutil.Error):
                if self._guest.parent.parent.name in " ".join(psutil.Process(monitor).cmdline()):
                    # The worker itself gets its signals through `py`.
                    found += [
                        p
                        for p in psutil.Process(monitor).children(recursive=True)
                        if p.pid != worker
                    ]
        return found


@dataclass(frozen=True)
class Sandbox:
    """The folders, variables and network namespace in which one wheel's tests run."""

    root: Path
    venv: Venv
    wheel: Wheel
    env: dict[str, str]
    timeout: float
    namespaces: tuple[int, ...]
    isolation: Result
    """Says whether it is cut off from the network."""
    prints_utf8: bool = True
    """If not, Python on Windows writes to a pipe in the system's encoding, as it does for users."""

    @property
    def guest(self) -> Path:
        """The folder with the sandbox's copy of `tftool.smoke.guest`."""
        return self.root / "lib/_tftool"

    @property
    def forks(self) -> bool:
        return self.env["TFTOOL_FORK"] == "1"

    @property
    def python(self) -> list[str]:
        """The command that does what `py` does, without bash."""
        return [
            str(self.venv.python),
            *(["-I", "-S", *self.launch("client")] if self.forks else []),
        ]

    def with_forks(self, *, on: bool) -> "Sandbox":
        """Return the same sandbox, with `py` using the fork server or not."""
        return self.with_variables(TFTOOL_FORK="1" if on else "0")

    def with_variables(self, **variables: str) -> "Sandbox":
        """Return the same sandbox, with more in its environment."""
        return replace(self, env=self.env | variables)

    def with_new_home(self) -> "Sandbox":
        """Return the same sandbox with an empty HOME, so that a second try starts as the first."""
        is_own = self.env["HOME"].startswith(str(self.root))
        return self.with_variables(**layout.home_variables(self.new_folder())) if is_own else self

    def import_from_guest(self, module: str, name: str) -> str:
        """Return a line of Python that imports a name from the guest, leaving `sys.path` as is."""
        find = f"import sys; sys.path.insert(0, {str(self.guest.parent)!a})"
        return f"{find}; from _tftool.{module} import {name}; del sys.path[0]"

    def launch(self, module: str) -> list[str]:
        """Return Python's arguments to call a guest module's `main`."""
        return ["-c", f"{self.import_from_guest(module, 'main')}; main()"]

    def install_guest(self, module: str) -> Path:
        """Put a guest module into the venv as `_tftool_MODULE`, and return its path there."""
        copy = self.venv.site_packages / f"_tftool_{module}.py"
        return shutil.copyfile(self.guest / f"{module}.py", copy)

    def call_at_every_start(self, module: str, call: str) -> Path:
        """Have each Python of the venv call a guest module's function. Return the `.pth` file."""
        copy = self.install_guest(module)
        copy.with_suffix(".pth").write_text(f"import {copy.stem}; {copy.stem}.{call}\n")
        return copy.with_suffix(".pth")

    def start(self, command: Command, *, cwd: Path | None = None) -> Child:
        """Start a command. By default it gets an empty working folder of its own."""
        env = (layout.UTF8_OUTPUT if self.prints_utf8 else {}) | self.env
        cwd = cwd or self.new_folder()
        if not NEEDS_A_KEEPER:
            return Child(command, env=env, cwd=cwd)
        namespaces = " ".join(map(str, self.namespaces)) if HAS_LINUX_KERNEL else "none"
        return _SandboxedChild(
            self.guest,
            [sys.executable, "-I", "-S", *self.launch("keeper"), namespaces, *command],
            env=env,
            cwd=cwd,
            stdin=subprocess.PIPE,
            pass_fds=self.namespaces,
        )

    def run(self, command: Command, timeout: float | None = None) -> Finished:
        """Run a command to its end or its timeout."""
        try:
            child = self.start(command)
        except OSError as error:
            if NEEDS_A_KEEPER:  # which says the same of its command
                raise
            return Finished(127, f"Cannot run {os.path.basename(command[0])}: {error.strerror}", 0)
        with child:
            # SIGABRT has Python print the stack at which it hangs.
            return child.finish(timeout or self.timeout, stop_with=signal.SIGABRT)

    def py(
        self, *arguments: str | Path, fresh: bool = False, timeout: float | None = None
    ) -> Finished:
        """Run Python, as `py` or `py --fresh` would."""
        return self.run([*([self.venv.python] if fresh else self.python), *arguments], timeout)

    def new_folder(self) -> Path:
        """Make an empty folder inside the sandbox."""
        return Path(tempfile.mkdtemp(dir=self.root / "work"))

    def scrub(self, text: str) -> str:
        """Take out the paths that will be gone when the text is read."""
        text = _OWN_FRAMES.sub("", text.replace("\r\n", "\n"))
        text = replace_folder(text, self.venv.site_packages, "")
        text = replace_folder(text, self.venv.root, "$TFTOOL_VENV")
        return replace_folder(text, self.root, "$SANDBOX")


@contextmanager
def open_sandbox(
    venv: Venv, wheel: Wheel, run: RunContext, *, only_imports: bool = False
) -> Iterator[Sandbox]:
    """Set up a sandbox on the venv, or on a copy of it. Then keep its bytecode.

    Sandboxes in which modules are only imported may use the same venv at the same time.
    """
    config = run.config.smoke
    with temporary_folder(keep=config.keep) as root, ExitStack() as cleanup:
        venv = cleanup.enter_context(unused_venv(venv, wheel, run, may_share=only_imports))
        env = _environment(root, _short_path_to(root / "tmp", cleanup), venv, wheel, config)
        if config.network and not run.is_foreign:
            # The settings may hold a login, so they lie where `--keep` keeps nothing.
            private = cleanup.enter_context(temporary_folder(run.scratch))
            env = index_variables(run.index, private) | env
        try:
            if config.network:
                raise OSError("it was asked for")
            namespaces = _create_namespaces(cleanup)
            isolation = ISOLATION.passed("network", "Tests see only loopback.")
        except OSError as error:
            namespaces = ()
            isolation = ISOLATION.skipped("network", f"Tests can reach the network: {error}.")
        sandbox = Sandbox(root, venv, wheel, env, config.timeout, namespaces, isolation)
        _create_files(sandbox)
        yield sandbox
        save_bytecode(venv, run)


def _short_path_to(folder: Path, cleanup: ExitStack) -> Path:
    """Return a link in `/tmp`, if a folder lies too deep for a test to open a Unix socket in it."""
    short = layout.SHORT_TEMPORARY_FOLDER
    if len(bytes(folder)) <= _LONGEST_TEMPORARY_FOLDER or not (short and os.access(short, os.W_OK)):
        return folder
    link = cleanup.enter_context(temporary_folder(short)) / "tmp"
    link.symlink_to(folder)
    return link


def _environment(
    root: Path, temporary: Path, venv: Venv, wheel: Wheel, config: SmokeConfig
) -> dict[str, str]:
    proxies = filter(_PROXY.fullmatch, os.environ) if config.network else ()
    inherited = for_tests(os.environ, set(proxies))
    path = config.env.get("PATH") or os.environ.get("PATH", os.defpath)
    return {
        **layout.UTF8_LOCALE,
        **inherited,
        **layout.home_variables(root / "home"),
        **layout.temporary_variables(temporary),
        "TERM": "dumb",
        "PYTHONFAULTHANDLER": "1",
        **({"TFTOOL_REQUIRE_GPU": "1"} if config.require_gpu else {}),
        **config.env,
        "PATH": os.pathsep.join([str(venv.bin), str(root / "bin"), path]),
        "VIRTUAL_ENV": str(venv.root),
        "TF_WHEEL": str(wheel.path),
        "TFTOOL_WHEEL": str(wheel.path),
        "TFTOOL_VENV": str(venv.root),
        "TFTOOL_NAME": wheel.name,
        "TFTOOL_VERSION": str(wheel.version),
        "TFTOOL_FORK": "0",
    }


def _create_files(sandbox: Sandbox) -> None:
    for name in ("bin", "tmp", "work"):
        (sandbox.root / name).mkdir()
    sandbox.guest.mkdir(parents=True)
    for module in _GUEST.glob("*.py"):
        shutil.copyfile(module, sandbox.guest / module.name)
    python = shlex.quote(for_bash(sandbox.venv.python))
    client = shlex.join(sandbox.with_forks(on=True).python)
    py = sandbox.root / "bin/py"
    text = _PY.format(client=client, python=python, previous=layout.VENV_PYTHON)
    py.write_bytes(os.fsencode(text))
    py.chmod(0o755)


def why_not_isolated() -> str:
    """Say why this machine cannot cut tests off from the network, or return "" if it can."""
    try:
        with ExitStack() as cleanup:
            _create_namespaces(cleanup)
    except OSError as error:
        return str(error)
    return ""


def _create_namespaces(cleanup: ExitStack) -> tuple[int, ...]:
    if not HAS_LINUX_KERNEL:
        raise OSError("only Linux has network namespaces")
    with Child([sys.executable, "-IS", _GUEST / "network.py"], stdin=subprocess.PIPE) as holder:
        reply = holder.reply(timeout=30) or "no reply"
        if not reply.endswith("net"):
            raise OSError(f"this system does not permit a network namespace ({reply})")
        paths = [Path(f"/proc/{holder.pid}/ns", kind) for kind in reply.split()]
        return tuple(cleanup.enter_context(path.open("rb")).fileno() for path in paths)
