"""`tftool diff` against griffe, and `tftool notes` against git-cliff."""

import random
import subprocess
from pathlib import Path

from measure import TFTOOL, medians, peer, tensorflow, timed, unpacked, verdict

GRIFFE = """
import logging, sys, griffe
logging.disable(logging.CRITICAL)
load = lambda path: griffe.load(sys.argv[1], search_paths=[path], allow_inspection=False)
list(griffe.find_breaking_changes(load(sys.argv[2]), load(sys.argv[3])))
"""
WORDS = [
    "cache",
    "index",
    "parser",
    "wheel",
    "shape",
    "tensor",
    "layer",
    "graph",
    "queue",
    "stream",
    "when",
    "with",
    "for",
    "the",
]


def diff(scratch: Path) -> list[bool]:
    """Time `tftool diff` against griffe on two TensorFlow releases."""
    wheels = tensorflow("2.21.0"), tensorflow("2.22.0")
    trees = [unpacked(wheel, scratch / wheel.stem) for wheel in wheels]
    python = peer("griffe") / "python"
    times = medians(
        3,
        {
            "griffe": lambda: timed(python, "-c", GRIFFE, "tensorflow", *trees),
            "tftool diff": lambda: timed(TFTOOL, "diff", *wheels),
        },
    )
    return [verdict("diff / griffe", times["tftool diff"] / times["griffe"], target=1 / 5)]


def generate_history(folder: Path, count: int) -> None:
    """Create a repository of conventional commits by 200 authors. Over half make a note."""
    chance = random.Random(0)
    stream = []
    for number in range(1, count + 1):
        kind = chance.choice(["feat", "fix", "fix", "perf", "docs", "chore", "test"])
        scope = chance.choice(["", f"({chance.choice(WORDS)})"])
        bang = "!" if number % 500 == 0 else ""
        subject = " ".join(chance.choices(WORDS, k=7))
        body = " ".join(chance.choices(WORDS, k=25))
        author, helper = (f"Author {n} <{n}@example.com>" for n in chance.sample(range(200), 2))
        trailer = f"\nCo-authored-by: {helper}\n" if number % 10 == 0 else ""
        message = f"{kind}{scope}{bang}: {subject} (#{number})\n\n{body}\n{trailer}"
        stream.append(
            f"commit refs/heads/main\ncommitter {author} {1_600_000_000 + number * 60} +0000\n"
            f"data {len(message)}\n{message}\n"
            f"M 644 inline src/{number % 40}/{number % 23}.py\ndata {len(str(number))}\n{number}\n"
        )
    subprocess.run(["git", "init", "-qb", "main", folder], check=True)
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=folder, input="".join(stream), text=True, check=True
    )


def notes(scratch: Path) -> list[bool]:
    """Time `tftool notes build` against git-cliff on 20,000 commits."""
    generate_history(scratch, count=20_000)
    cliff = peer("git-cliff") / "git-cliff"
    build = ("notes", "build", "--version", "1.0.0", "--draft")
    times = medians(
        21,
        {
            "git-cliff": lambda: timed(cliff, "--offline", "--tag", "1.0.0", cwd=scratch),
            "tftool notes": lambda: timed(TFTOOL, *build, cwd=scratch),
        },
    )
    return [verdict("notes / git-cliff", times["tftool notes"] / times["git-cliff"], target=1 / 3)]
