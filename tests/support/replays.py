"""Reading a replay's findings, and running its witnesses."""

import os
import subprocess
import sys

from support.wheels import write_files


def findings(run):
    return {key: each["status"] for key, each in (run.having("warn") | run.failed).items()}


def run_with(code, folder, *arguments):
    write_files(folder, {"demo/__init__.py": code})
    env = os.environ | {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run([sys.executable, *arguments], env=env, cwd=folder, capture_output=True)
