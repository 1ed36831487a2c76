"""Auditing beside a smoke run, in a process that yields the cores to the install and the tests."""

import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path

from tftool import process
from tftool.errors import MachineError
from tftool.files import temporary_folder
from tftool.progress import step
from tftool.results import Result
from tftool.text import last_lines, plural
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.stock import Stock

_TIMEOUT = 3600
_NICENESS = 10


def audit_in_background(stock: Stock) -> list[Result]:
    if not stock.wheels:
        return []
    title = stock.wheels[0].name if len(stock.wheels) == 1 else plural(len(stock.wheels), "wheel")
    with step(stock.tools.progress, f"Audit {title}"), temporary_folder() as folder:
        exchange = folder / "exchange"
        request = ([wheel.path for wheel in stock.wheels], stock.config.audit, stock.local_builds)
        exchange.write_bytes(pickle.dumps(request))
        # The worker's own temporary files go where they are removed however it ends.
        env = {**os.environ, "TMPDIR": str(folder)}
        done = process.run([sys.executable, "-Pm", __name__, exchange], env=env, timeout=_TIMEOUT)
        if not done.ok:
            raise MachineError(f"The audit did not finish.\n{last_lines(done.output, 8)}")
        results: list[Result] = pickle.loads(exchange.read_bytes())
        return results


def _work(exchange: Path) -> None:
    os.nice(_NICENESS)
    with suppress(OSError):  # Linux may weigh whole sessions against each other
        Path("/proc/self/autogroup").write_text(str(_NICENESS))
    from tftool.wheels.audit.run import audit_wheels  # only this process pays for the import

    paths, config, local_builds = pickle.loads(exchange.read_bytes())
    results = audit_wheels(list(map(open_wheel, paths)), config, local_builds)
    exchange.write_bytes(pickle.dumps(results))


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
