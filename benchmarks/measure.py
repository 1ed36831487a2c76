"""Timing commands side by side."""

import hashlib
import os
import statistics
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

TFTOOL = Path(sys.executable).with_name("tftool")
DOWNLOADS = Path(__file__).parents[1] / "build/benchmarks"
# Both sides get a user's environment, in which Python may write bytecode.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}


def timed(
    *command: str | Path,
    cache: Path | None = None,
    codes: tuple[int, ...] = (0,),
    cwd: Path = DOWNLOADS,
) -> float:
    env = ENVIRONMENT | ({"TFTOOL_CACHE_DIR": str(cache)} if cache else {})
    start = time.perf_counter()
    done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode not in codes:
        sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return seconds


def medians(rounds: int, contenders: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    """Contenders take turns, so that a slow spell of the machine falls on all of them."""
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            samples[name].append(contender())
    for name, values in samples.items():
        print(
            f"  {name}: {statistics.median(values):.3f} s ({min(values):.3f} to {max(values):.3f})"
        )
    return {name: statistics.median(values) for name, values in samples.items()}


def peak_memory(*command: str | Path) -> float:
    """Megabytes resident in the whole process tree, sampled every 20 ms."""
    peak = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as root:
        while root.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in (root, *root.children(True))))
            time.sleep(0.02)
    return peak / 1e6


def read_floor(wheel: Path) -> float:
    """Inflate and hash every member with the standard library, in two threads."""
    start = time.perf_counter()
    with zipfile.ZipFile(wheel) as archive, ThreadPoolExecutor(2) as pool:

        def read(member: zipfile.ZipInfo) -> None:
            with archive.open(member) as file:
                hashlib.file_digest(file, "sha256")

        list(pool.map(read, sorted(archive.infolist(), key=lambda member: -member.file_size)))
    return time.perf_counter() - start


def verdict(name: str, value: float, target: float) -> bool:
    print(f"{'ok  ' if value <= target else 'MISS'} {name}: {value:.3f} (at most {target})")
    return value <= target


def peer(package: str) -> Path:
    """The `bin` folder of a venv that has it."""
    venv = DOWNLOADS / "peers" / package
    if not venv.exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "-qq", package], check=True)
    return venv / "bin"


def unpacked(wheel: Path, folder: Path) -> Path:
    """Its Python files, for the peers that cannot read a wheel."""
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder, [n for n in archive.namelist() if n.endswith((".py", ".pyi"))])
    return folder


def download_wheel(file: str, folder: Path) -> Path:
    """A wheel for any platform, by its file name."""
    if not (folder / file).exists():
        name, version, *_, python, abi, platforms = file.removesuffix(".whl").split("-")
        is_for_cpython = python.startswith("cp")
        command = [sys.executable, "-m", "pip", "download", "-qq", "--no-deps", "-d", str(folder)]
        command += ["--ignore-requires-python", "--abi", abi, "--platform", platforms.split(".")[0]]
        command += ["--python-version", python[2:] if is_for_cpython else "312"]
        subprocess.run([*command, f"{name}=={version}"], check=True)
    return folder / file


def tensorflow(version: str) -> Path:
    """The wheel, in a folder with its dependencies."""
    folder = DOWNLOADS / version
    if not folder.exists():
        download = [sys.executable, "-m", "pip", "download", "-qq", f"tensorflow-cpu=={version}"]
        subprocess.run([*download, "-d", folder], check=True)
    return next(folder.glob("tensorflow_cpu-*.whl"))
