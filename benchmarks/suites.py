"""`tftool test` against the same work done by hand, and the cost of the stage `claims`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from measure import DOWNLOADS, TFTOOL, medians, timed, verdict
from uv import find_uv_bin

DEPENDENTS = [
    "flask==3.1.1",
    "black==25.1.0",
    "uvicorn==0.35.0",
    "click-plugins==1.1.1",
    "click-didyoumean==0.3.1",
    "click-default-group==1.2.4",
    "click-option-group==0.5.7",
    "pip-tools==7.5.0",
    "mkdocs==1.6.1",
    "cookiecutter==2.6.0",
]
MODULES = {"pip-tools": "piptools"}
OLD, NEW = "8.1.8", "8.2.1"

EARLIER_TFTOOL = "81790d1"
PROJECT = Path(__file__).parents[1]


def download(folder: Path, *arguments: str) -> Path:
    if not folder.exists():
        pip = [sys.executable, "-m", "pip", "download", "-qq", "-d", folder]
        subprocess.run([*pip, *arguments], check=True)
    return folder


def own_suite(scratch: Path) -> list[bool]:
    """A suite of a few seconds, where tftool's own costs show."""
    name, uv = "jinja2==3.1.6", find_uv_bin()
    needs = ("pytest", "trio", "markupsafe==3.0.2")  # the list in its sdist
    wheels = download(DOWNLOADS / "suite/wheels", name, *needs)
    source = download(DOWNLOADS / "suite/source", name, "--no-deps", "--no-binary", "jinja2")
    [wheel], [sdist] = wheels.glob("jinja2-*.whl"), source.glob("*.tar.gz")
    (scratch / "dist").mkdir()
    for file in (wheel, sdist):
        shutil.copy(file, scratch / "dist")
    shutil.unpack_archive(sdist, scratch)
    offline, venv = ("--no-index", "--find-links", wheels), scratch / "venv"

    def by_hand() -> float:
        shutil.rmtree(venv, ignore_errors=True)
        python = venv / "bin/python"
        return (
            timed(uv, "venv", "--python", sys.executable, venv)
            + timed(uv, "pip", "install", "--python", python, *offline, wheel, *needs)
            + timed(python, "-m", "pytest", "-q", cwd=scratch / "jinja2-3.1.6")
        )

    def with_tftool(*flags: str) -> float:
        return timed(TFTOOL, "test", scratch / "dist", *offline, *flags, cache=scratch / "cache")

    by_hand(), with_tftool()  # both sides start with a warm cache
    times = medians(
        5,
        {"by hand": by_hand, "tftool": with_tftool, "one job": lambda: with_tftool("--jobs", "1")},
    )
    return [
        verdict(f"{each} / by hand", times[each] / times["by hand"], 1.3)
        for each in ("tftool", "one job")
    ]


def dependents(scratch: Path) -> list[bool]:
    """Load ten dependents of click with two of its releases."""
    wheels = download(DOWNLOADS / "dependents/wheels", *DEPENDENTS, f"click=={NEW}")
    [old] = download(DOWNLOADS / "dependents/old", f"click=={OLD}").glob("click-*.whl")
    [new] = wheels.glob("click-8*.whl")
    offline, venv = ("--no-index", "--find-links", wheels), scratch / "venv"
    tables = (f'[[downstream]]\nrequirement = "{each}"\ntests = false\n' for each in DEPENDENTS)
    (scratch / "tftool.toml").write_text("".join(tables))

    def by_hand(dependent: str, wheel: Path) -> float:
        shutil.rmtree(venv, ignore_errors=True)
        name, python = dependent.partition("==")[0], venv / "bin/python"
        return (
            timed(sys.executable, "-m", "venv", venv)
            + timed(python, "-m", "pip", "install", *offline, wheel, dependent)
            + timed(python, "-c", f"import {MODULES.get(name, name.replace('-', '_'))}")
        )

    def with_tftool() -> float:
        shutil.rmtree(scratch / "cache", ignore_errors=True)
        flags = ("--previous", old, "--only", "downstream", "--report-dir", scratch, *offline)
        return timed(
            TFTOOL, "gate", new, *flags, cache=scratch / "cache", cwd=scratch, codes=(0, 1)
        )

    def loop() -> float:
        return sum(by_hand(each, wheel) for each in DEPENDENTS for wheel in (old, new))

    times = medians(2, {"venv, pip and import": loop, "tftool, empty cache": with_tftool})
    results = json.loads((scratch / "report.json").read_text())["results"]
    loaded = {
        result["subject"].partition(":")[0]
        for result in results
        if result["id"] == "downstream.import" and result["status"] != "skip"
    }
    ratio = times["tftool, empty cache"] / times["venv, pip and import"]
    return [
        verdict("tftool / the loop", ratio, 1 / 3),
        verdict("dependents that were not loaded", len(DEPENDENTS) - len(loaded), 0),
    ]


def claims(scratch: Path) -> list[bool]:
    """A small release with its sdist, a dependency and an extra, on three Pythons."""
    name, dist = "jinja2==3.1.6", scratch / "dist"
    download(dist, name, "--no-deps")
    shutil.copytree(
        download(DOWNLOADS / "suite/source", name, "--no-deps", "--no-binary", "jinja2"),
        dist,
        dirs_exist_ok=True,
    )

    def gate(*flags: str) -> float:
        flags += ("--previous", "jinja2==3.1.5")
        return timed(TFTOOL, "gate", dist, *flags, cache=scratch / "cache", codes=(0, 1))

    gate()  # both sides start with a warm cache
    times = medians(7, {"without claims": lambda: gate("--skip", "claims"), "with claims": gate})
    return [verdict("with / without", times["with claims"] / times["without claims"], 1.5)]


def second_gate(scratch: Path) -> list[bool]:
    """The gate on a small project with its tests and `--previous`, against an earlier tftool."""
    earlier, uv = DOWNLOADS / EARLIER_TFTOOL, find_uv_bin()
    if not earlier.exists():
        timed("git", "archive", "-o", scratch / "tftool.tar", EARLIER_TFTOOL, cwd=PROJECT)
        shutil.unpack_archive(scratch / "tftool.tar", scratch / "tftool")
        timed(uv, "venv", "--python", sys.executable, earlier)
        timed(uv, "pip", "install", "--compile-bytecode", "--python", earlier, scratch / "tftool")
    name = "itsdangerous"
    source = download(DOWNLOADS / name, f"{name}==2.2.0", "--no-deps", "--no-binary", name)
    shutil.unpack_archive(next(source.glob("*.tar.gz")), scratch)
    project = scratch / f"{name}-2.2.0"
    flags = ("--tests", "--previous", f"{name}==2.1.2")

    def gate(tftool: Path, cache: str, *more: str) -> float:
        return timed(
            tftool, "gate", *flags, *more, cache=scratch / cache, cwd=project, codes=(0, 1)
        )

    contenders = {
        EARLIER_TFTOOL: lambda: gate(earlier / "bin/tftool", "earlier"),
        "today": lambda: gate(TFTOOL, "today", "--skip", "replay"),
    }
    medians(1, contenders)  # the first gate fills each cache
    times = medians(7, contenders)
    return [verdict(f"today / {EARLIER_TFTOOL}", times["today"] / times[EARLIER_TFTOOL], 0.6)]
