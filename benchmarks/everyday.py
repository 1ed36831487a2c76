"""The gate on everyday packages, against the peers' steps one after another."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from measure import DOWNLOADS, TFTOOL, medians, peer, timed, unpacked, verdict
from releases import GRIFFE

UV = TFTOOL.with_name("uv")


def download(requirement: str) -> Path:
    """Return a release's wheel, which lies in a folder with its dependencies."""
    name, _, version = requirement.partition("==")
    folder = DOWNLOADS / f"{name}-{version}"
    if not folder.exists():
        command = [sys.executable, "-m", "pip", "wheel", "-qq", requirement, "-w", folder]
        subprocess.run(command, check=True)
    return next(folder.glob(f"{name.replace('-', '_')}-{version}-*.whl"))


def against_the_peers(old: Path, new: Path, package: str, scratch: Path, rounds: int) -> float:
    """Return the time of audit, smoke and diff as a share of the peers'. Both caches are warm."""
    trees = [unpacked(wheel, scratch / wheel.stem) for wheel in (old, new)]
    twine, contents, griffe = map(peer, ("twine", "check-wheel-contents", "griffe"))
    offline = ("--no-index", "--find-links", new.parent, "--find-links", old.parent)
    venv, uv = scratch / "venv", (UV, "--cache-dir", scratch / "uv")

    def peers() -> float:
        shutil.rmtree(venv, ignore_errors=True)
        return (
            timed(twine / "twine", "check", new)
            + timed(contents / "check-wheel-contents", new, codes=(0, 1))
            + timed(griffe / "python", "-c", GRIFFE, package, *trees)
            + timed(*uv, "venv", "--no-project", "--python", sys.executable, venv)
            + timed(*uv, "pip", "install", "--python", venv / "bin/python", *offline, new)
            + timed(venv / "bin/python", "-c", f"import {package}")
        )

    def gate() -> float:
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        stages = ("--only", "audit,smoke,diff", "--python", python, "--previous", old)
        return timed(TFTOOL, "gate", new, *stages, *offline, cache=scratch / "cache", codes=(0, 1))

    contenders = {"the peers": peers, "gate": gate}
    for warm_up in contenders.values():
        warm_up()
    times = medians(rounds, contenders)
    return times["gate"] / times["the peers"]


def click(scratch: Path) -> list[bool]:
    wheels = download("click==8.3.0"), download("click==8.3.1")
    return [verdict("gate / peers", against_the_peers(*wheels, "click", scratch, 11), 0.6)]


def allauth(scratch: Path) -> list[bool]:
    wheels = download("django-allauth==65.21.0"), download("django-allauth==65.21.1")
    return [verdict("gate / peers", against_the_peers(*wheels, "allauth", scratch, 3), 8)]


def family(folder: Path, version: int, count: int) -> Path:
    """A wheel with one base class and its subclasses. Version 2 has lost a method of the base."""
    base = "class Base:\n    def gone(self): ...\n" if version == 1 else "class Base: ...\n"
    subclasses = "".join(f"class C{n}(Base):\n    def m(self): ...\n" for n in range(count))
    path = folder / f"family{count}-{version}-py3-none-any.whl"
    info = f"family{count}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("family.py", base + subclasses)
        metadata = f"Metadata-Version: 2.4\nName: family{count}\nVersion: {version}\n"
        archive.writestr(f"{info}/METADATA", metadata)
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
    return path


def subclasses(scratch: Path) -> list[bool]:
    few, many = ([family(scratch, version, count) for version in (1, 2)] for count in (2000, 20000))
    times = medians(
        3,
        {
            "2,000 subclasses": lambda: timed(TFTOOL, "diff", *few, codes=(1,)),
            "20,000 subclasses": lambda: timed(TFTOOL, "diff", *many, codes=(1,)),
        },
    )
    ratio = times["20,000 subclasses"] / times["2,000 subclasses"]
    return [verdict("ten times the subclasses", ratio, 10)]
