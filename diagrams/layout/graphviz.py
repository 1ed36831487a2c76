"""Run Graphviz in a child process, because it cannot be interrupted and it may crash."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tftool import process
from tftool.errors import MachineError, UsageError
from tftool.files import temporary_folder
from tftool.text import last_lines

_CHILD_SCRIPT = Path(__file__).with_name("graphviz_child.py")
_TIMEOUT = 180
_INSTALL_HINT = (
    "On Debian or Ubuntu: apt-get install libglib2.0-0 libx11-6 libxext6 libxrender1 libexpat1. "
    "On Fedora: dnf install glib2 libX11 libXext libXrender expat."
)


def run_dot(sources: Sequence[str]) -> list[Any]:
    """Lay out graphs that are given in the DOT language, and return Graphviz's JSON for each."""
    with temporary_folder() as folder:
        exchange = folder / "exchange"
        exchange.write_text(json.dumps(sources))
        done = process.run([sys.executable, "-P", _CHILD_SCRIPT, exchange], timeout=_TIMEOUT)
        if done.ok:
            return list(json.loads(exchange.read_text()))
    if done.timed_out:
        raise UsageError(
            f"The graph is too tangled to lay out in {_TIMEOUT} s.",
            "Draw a part of it, or write .dot.",
        )
    if "ImportError" in done.output:
        raise MachineError(
            f"Graphviz cannot be loaded: {done.output.strip().splitlines()[-1]}", _INSTALL_HINT
        )
    raise MachineError(f"Graphviz failed.\n{last_lines(done.output, 5)}")
