"""Usage: run.py [NAME ...]. Runs all by default, and exits with 1 if a target is missed."""

import base64
import hashlib
import json
import os
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

from everyday import allauth, click, subclasses
from measure import (
    DOWNLOADS,
    TFTOOL,
    download_wheel,
    medians,
    peak_memory,
    read_floor,
    tensorflow,
    timed,
    verdict,
)
from releases import diff, notes
from suites import claims, dependents, own_suite, second_gate

from diagrams import drawing, imports, merging

ADD = "import tensorflow as tf; assert tf.add([1, 2, 3, 4], [5, 6, 7, 8]).shape == (4,)"
KERAS = "import tensorflow as tf; assert 'keras' in tf.keras.__name__"
BARE_TYPER = """
import typer
app = typer.Typer()
app.command("one")(lambda: None)
app.command("two")(lambda: None)
app()
"""


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    os.sync()  # or the next contender pays for writing this one's files
    return folder


def plain_recipe(wheel: Path, venv: Path) -> float:
    python = venv / "bin/python"
    return (
        timed(sys.executable, "-m", "venv", venv)
        + timed(python, "-m", "pip", "install", "--no-index", "-f", wheel.parent, wheel)
        + timed(python, "-c", ADD)
        + timed(python, "-c", KERAS)
    )


def run_smoke(wheel: Path, cache: Path, *flags: str | Path) -> float:
    return timed(
        TFTOOL, "smoke", wheel, "--no-index", "--find-links", wheel.parent, *flags, cache=cache
    )


def smoke(scratch: Path) -> list[bool]:
    wheel, cache = tensorflow("2.21.0"), scratch / "cache"
    times = medians(
        3,
        {
            "plain recipe": lambda: plain_recipe(wheel, emptied(scratch / "venv")),
            "core, empty cache": lambda: run_smoke(wheel, emptied(cache), "--tags", "core"),
            "default, empty cache": lambda: run_smoke(wheel, emptied(cache)),
            "default, second run": lambda: run_smoke(wheel, cache),
        },
    )
    targets = {"core, empty cache": 0.65, "default, empty cache": 1, "default, second run": 0.5}
    plain = times["plain recipe"]
    return [verdict(f"{name} / plain", times[name] / plain, most) for name, most in targets.items()]


def gate(scratch: Path) -> list[bool]:
    wheel, previous = tensorflow("2.22.0"), tensorflow("2.21.0")
    offline = ("--no-index", "--find-links", wheel.parent, "--find-links", previous.parent)

    def own_recipe() -> float:
        auditwheel = timed(sys.executable, "-m", "auditwheel", "show", wheel)
        return auditwheel + plain_recipe(wheel, emptied(scratch / "venv"))

    def run_gate(*flags: str | Path) -> float:
        cache, reports = emptied(scratch / "cache"), ("--report-dir", DOWNLOADS / "gate")
        return timed(TFTOOL, "gate", wheel, *offline, *flags, *reports, cache=cache, codes=(1,))

    three = ("--only", "audit,smoke,diff", "--previous", previous)
    gates = {
        "default gate": run_gate,
        "audit, smoke and diff": lambda: run_gate(*three),
        "with --previous": lambda: run_gate("--previous", previous),
    }
    targets = dict.fromkeys(gates, 1 / 4) | {"audit, smoke and diff": 1 / 5}
    before, recipe, after = medians(1, gates), own_recipe(), medians(1, gates)
    print(f"  TensorFlow's recipe: {recipe:.1f} s")
    results = json.loads((DOWNLOADS / "gate/report.json").read_text())["results"]
    failed = {result["subject"] for result in results if result["status"] == "fail"}
    return [
        *(verdict(f"{n} / recipe", (before[n] + after[n]) / 2 / recipe, targets[n]) for n in gates),
        verdict("wrong verdicts", len(failed ^ {"tensorboard", "import_pb_to_tensorboard"}), 0),
    ]


def fork(scratch: Path) -> list[bool]:
    wheel, cache, more = tensorflow("2.21.0"), scratch / "cache", 50
    for count in (1, 1 + more):
        tests = "".join(f'@test "{number}" {{ py -c "{ADD}"; }}\n' for number in range(count))
        (scratch / f"{count}.bats").write_text(tests)

    def suite(count: int, *flags: str) -> float:
        return run_smoke(wheel, cache, "--no-audit", "--suite", scratch / f"{count}.bats", *flags)

    suite(1, "--keep")
    [python] = cache.glob("*/runs/*/venv/bin/python")
    times = medians(
        3,
        {
            "import": lambda: timed(python, "-c", "import tensorflow"),
            "1 test": lambda: suite(1),
            f"{1 + more} tests": lambda: suite(1 + more),
        },
    )
    each = (times[f"{1 + more} tests"] - times["1 test"]) / more
    return [verdict("one more test / import", each / times["import"], 0.1)]


def start_up(scratch: Path) -> list[bool]:
    times = medians(
        21,
        {
            "bare Typer": lambda: timed(sys.executable, "-c", BARE_TYPER, "--help"),
            "tftool --help": lambda: timed(TFTOOL, "--help"),
        },
    )
    return [verdict("--help / bare Typer", times["tftool --help"] / times["bare Typer"], 1.5)]


def audit(scratch: Path) -> list[bool]:
    files = [
        f"tensorflow-2.21.0-cp311-cp311-{tag}.whl" for tag in ("macosx_12_0_arm64", "win_amd64")
    ]
    wheels = [
        tensorflow("2.22.0"),
        *(download_wheel(file, DOWNLOADS / "foreign") for file in files),
    ]
    return [is_met for wheel in wheels for is_met in audit_one(wheel)]


def audit_one(wheel: Path) -> list[bool]:
    print(wheel.name)
    times = medians(
        5, {"read floor": lambda: read_floor(wheel), "audit": lambda: timed(TFTOOL, "audit", wheel)}
    )
    return [
        verdict("audit / read floor", times["audit"] / times["read floor"], 2),
        verdict("audit's memory in MB", peak_memory(TFTOOL, "audit", wheel), 300),
    ]


def wide_wheel(folder: Path, count: int) -> Path:
    """A sound wheel in which one member in ten is a module, as in TensorFlow's."""
    info, path = f"wide-{count}.dist-info", folder / f"wide-{count}-py3-none-any.whl"
    files = {f"wide/p{n // 100}/m{n}.{'h' if n % 10 else 'py'}": f"x = {n}\n" for n in range(count)}
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.4\nName: wide\nVersion: {count}\n"
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nTag: py3-none-any\n"
    record = [f"{info}/RECORD,,"]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
            digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).rstrip(b"=")
            record.append(f"{name},sha256={digest.decode()},{len(text)}")
        archive.writestr(f"{info}/RECORD", "\n".join(record))
    return path


def scaling(scratch: Path) -> list[bool]:
    small, large = wide_wheel(scratch, 15_000), wide_wheel(scratch, 150_000)
    times = medians(
        3,
        {
            "15,000 members": lambda: timed(TFTOOL, "audit", small),
            "150,000 members": lambda: timed(TFTOOL, "audit", large),
        },
    )
    return [
        verdict("ten times the members", times["150,000 members"] / times["15,000 members"], 10)
    ]


def main() -> None:
    of_testing = (smoke, gate, click, allauth, claims, fork, own_suite, second_gate, dependents)
    others = (start_up, audit, scaling, diff, subclasses, notes, imports, drawing, merging)
    benchmarks = {each.__name__: each for each in (*of_testing, *others)}
    if unknown := set(sys.argv[1:]) - set(benchmarks):
        sys.exit(f"There is no {', '.join(unknown)}. Choose from: {', '.join(benchmarks)}")
    DOWNLOADS.mkdir(parents=True, exist_ok=True)
    verdicts = []
    for name in sys.argv[1:] or benchmarks:
        print(name)
        with tempfile.TemporaryDirectory() as scratch:
            verdicts += benchmarks[name](Path(scratch))
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
