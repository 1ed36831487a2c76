"""Run Graphviz in a child process, because it cannot be interrupted and it may crash."""

import json
import re
import shutil
import sys
import sysconfig
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tftool import process
from tftool.cache import Cache
from tftool.errors import MachineError, UsageError
from tftool.files import temporary_folder
from tftool.progress import step
from tftool.text import last_lines
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.installers import run_uv

_CHILD_SCRIPT = Path(__file__).with_name("graphviz_child.py")
_TIMEOUT = 180
_INSTALL_HINT = (
    "Install Graphviz, so that `dot` is on PATH: `apt-get install graphviz`, `apk add graphviz`, "
    "or the same with dnf, brew or winget. A .mmd or .dot file needs no layout."
)
_NOT_FETCHED = "The index gave no wheel of pygraphviz for this machine."
_REQUIREMENT = "pygraphviz>=2.0.4"
_CACHE_ENTRY = "graphviz", sys.implementation.cache_tag + sysconfig.get_platform()
_LIBRARIES = (
    "Or install what pygraphviz needs. On Debian or Ubuntu: "
    "apt-get install libglib2.0-0 libx11-6 libxext6 libxrender1 libexpat1. "
    "On Fedora: dnf install glib2 libX11 libXext libXrender expat."
)


def fetch_graphviz(get_context: Callable[[], RunContext]) -> None:
    """Put pygraphviz into the cache, if this machine has no Graphviz. A failure is left for later.

    On Linux it cannot be a dependency: no marker tells the systems that have a wheel from Alpine.
    """
    if find_spec("pygraphviz") or shutil.which("dot") or Cache().find(*_CACHE_ENTRY):
        return
    context = get_context()
    with step(context.progress, "Install pygraphviz"), context.cache.scratch() as draft:
        flags = [f"--python={sys.executable}", "--only-binary=:all:", "--link-mode=copy"]
        with suppress(MachineError):
            if run_uv(["pip", "install", *flags, f"--target={draft}", _REQUIREMENT], context).ok:
                context.cache.publish(draft, *_CACHE_ENTRY)


def run_dot(sources: Sequence[str]) -> list[Any]:
    """Lay out graphs that are given in the DOT language, and return Graphviz's JSON for each.

    pygraphviz comes first, since its wheel has a newer Graphviz than most systems.
    """
    with temporary_folder() as folder:
        files = [folder / f"{number}.gv" for number in range(len(sources))]
        for file, source in zip(files, sources, strict=True):
            file.write_text(source, encoding="utf-8")
        fetched = "" if find_spec("pygraphviz") else Cache().find(*_CACHE_ENTRY) or ""
        done = process.run([sys.executable, "-P", _CHILD_SCRIPT, fetched, *files], timeout=_TIMEOUT)
        not_loaded = re.search(r"(?m)^(ImportError|ModuleNotFoundError): (.*)", done.output)
        if not_loaded:
            dot = _find_dot(pygraphviz_error=not_loaded)
            done = process.run([dot, "-Tjson0", "-O", *files], timeout=_TIMEOUT)
        if done.ok:
            return [json.loads(Path(f"{file}.json0").read_bytes()) for file in files]
    if done.timed_out:
        raise UsageError(
            f"The graph is too tangled to lay out in {_TIMEOUT} s.",
            "Draw a part of it, or write .dot.",
        )
    raise MachineError(f"Graphviz failed.\n{last_lines(done.output, 5)}")


def _find_dot(pygraphviz_error: re.Match[str]) -> str:
    """Return the system's `dot`, or raise an error that says what to install."""
    if dot := shutil.which("dot"):
        return dot
    kind, reason = pygraphviz_error.groups()
    if kind == "ImportError":
        message = f"`dot` is not on PATH, and pygraphviz cannot be loaded: {reason.strip()}"
        raise MachineError(message, f"{_INSTALL_HINT} {_LIBRARIES}")
    message = f"Laying out a diagram needs Graphviz, which is not installed. {_NOT_FETCHED}"
    raise MachineError(message, _INSTALL_HINT)
