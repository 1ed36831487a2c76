"""Usage: foreign.py [FOLDER]. Does the audit fail just the faulty ones of `foreign_wheels.txt`?

FOLDER keeps the wheels, which take about 3 GB.
"""

import sys
from pathlib import Path

from measure import DOWNLOADS, download_wheel

from tftool.config import Config
from tftool.results import Status
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.audit.run import audit_wheels


def main(folder: Path) -> int:
    lines = Path(__file__).with_name("foreign_wheels.txt").read_text().splitlines()
    rows = [line.partition("  # ") for line in lines if line and not line.startswith("#")]
    failed, wrong = [], []
    for file, _, fault in rows:
        path = download_wheel(file, folder)
        results = audit_wheels([open_wheel(path)], Config(), (), published=[path]).results
        failures = [each for each in results if each.status is Status.FAIL]
        if failures:
            failed.append(file)
            print(f"{file}\n  {failures[0].id}: {failures[0].message}")
        if bool(failures) != bool(fault):
            wrong.append(file)
    print(f"{len(failed)} of {len(rows)} fail. Wrong verdicts: {', '.join(wrong) or 'none'}.")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if sys.argv[1:] else DOWNLOADS / "foreign"))
