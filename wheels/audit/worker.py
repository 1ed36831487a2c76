"""The process that `audit_in_background` starts. One file holds its request, then its answer."""

import pickle
import sys
from pathlib import Path

from tftool.errors import TftoolError
from tftool.system.processes import lower_own_priority
from tftool.tasks import limit_jobs
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.audit.run import audit_wheels


def _main(exchange: Path) -> None:
    lower_own_priority()
    paths, options = pickle.loads(exchange.read_bytes())
    try:
        with limit_jobs(options["config"].smoke.jobs):
            answer: object = audit_wheels(list(map(open_wheel, paths)), **options)
    except TftoolError as error:
        answer = error
    exchange.write_bytes(pickle.dumps(answer))


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
