"""Loads libraries with all their symbols bound, each in a fork so that none affects another.

Usage: binding.py FOLDER SECONDS [PACKAGE]. FOLDER holds `libraries`, a JSON list of paths. The
file `outcomes` there gets a line for each: its number, and the loader's complaint or how it ended.
"""

import ctypes
import json
import os
import signal
import sys


def main() -> None:
    """Import the package, and then try each library."""
    folder, seconds, *packages = sys.argv[1:]
    del sys.argv[1:], sys.path[0]
    with open(f"{folder}/libraries", encoding="utf-8") as file:
        paths = json.load(file)
    for package in packages:
        __import__(package)
    outcomes = os.open(f"{folder}/outcomes", os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def record(number: int, **outcome: object) -> None:
        os.write(outcomes, json.dumps({"number": number, **outcome}).encode() + b"\n")

    for number, path in enumerate(paths):
        if not _complaint(path, os.RTLD_NOLOAD):
            record(number)
        elif child := os.fork():
            if status := os.waitpid(child, 0)[1]:
                record(number, signal=os.WTERMSIG(status))
        else:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(int(seconds))
            record(number, complaint=_complaint(path, os.RTLD_NOW))
            os._exit(0)
    os._exit(0)  # whatever threads the package has started


def _complaint(path: str, mode: int) -> str:
    try:
        ctypes.CDLL(path, mode=mode)
    except OSError as error:
        return str(error) or "it is not loaded"
    return ""


if __name__ == "__main__":
    main()
