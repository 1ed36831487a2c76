"""The files and the variables that a test gives a call, so that a program can set them up too."""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress
from itertools import islice
from os import getcwd, walk  # tests may patch `os`
from os.path import abspath, dirname, isdir
from typing import Any, Dict, Iterable, Iterator, Optional

Files = Dict[str, Optional[bytes]]
"""Each file's contents, by its absolute path. A folder has None."""

MOST_FILES, LARGEST_FILE = 12, 16_000
_REST_OF_A_PATH = r"""[^'"\s:;,\\]*"""
_open = open


class Surroundings:
    """It knows which folders will be gone when a program runs."""

    def __init__(self, sandbox: str, scratch: str) -> None:
        self._project = getcwd()
        self.start_here()
        self._short_lived = re.compile(f"{re.escape(sandbox)}|{re.escape(scratch)}")
        # pytest's `tmp_path` lies in the first of these, and what `tempfile` makes in the second.
        temporary = rf"{re.escape(sandbox)}/(?:work/\w+/tmp|tmp)/[\w-]+"
        self._starts = f"({temporary})|{re.escape(self._project)}"
        self._path = re.compile(f"(?:{self._starts}){_REST_OF_A_PATH}")
        self.opened: Files | None = None
        """While this is set, it takes in each file that is opened for reading."""
        sys.addaudithook(self._on_event)

    def start_here(self) -> None:
        """Take the variables as they are now for ones that no test has set."""
        self._first_environment = dict(os.environ)

    def environment(self) -> dict[str, str]:
        """Return the variables that the tests have set."""
        return {
            name: value
            for name, value in os.environ.items()
            if self._first_environment.get(name) != value
            and isinstance(value, str)
            and not name.startswith("PYTEST_")
            and not self._short_lived.search(self._path.sub("", value))
        }

    def working_folder(self) -> str:
        """Return the folder that a test has changed to, or ""."""
        with suppress(OSError):
            return "" if getcwd() == self._project else getcwd()
        return ""

    def paths_in(self, text: str) -> set[str]:
        """Return the paths of the project's files and of temporary ones that a text holds."""
        return {found[0] for found in self._path.finditer(text)}

    def relative(self, texts: list[str], working_folder: str) -> list[str] | None:
        """Return the texts with relative paths that are the same in each run, if that can be."""
        names: dict[str, str] = {}

        def shorter(found: re.Match[str]) -> str:
            if not found[1]:
                return "" if found[2] else "."
            return names.setdefault(found[1], f"temp{len(names) or ''}") + found[2]

        own = f"{re.escape(working_folder)}|" if working_folder else ""
        starts = re.compile(rf"(?:{own}{self._starts})(?![\w-])(/?)")
        texts = [starts.sub(shorter, each) for each in texts]
        return None if any(map(self._short_lived.search, texts)) else texts

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or self.opened is None or arguments[2] & (os.O_WRONLY | os.O_TRUNC):
            return
        opened, self.opened = self.opened, None
        with suppress(Exception):
            path = abspath(os.fsdecode(arguments[0]))
            is_wanted = self._path.match(path) and not path.endswith((".py", ".pyc"))
            if is_wanted and path not in opened and len(opened) < MOST_FILES:
                opened.update(_contents(path))
        self.opened = opened


def files_at(paths: Iterable[str]) -> Files:
    """Return what lies at some paths. Of a folder with many files, return none."""
    files: Files = {}
    for path in sorted(paths)[:MOST_FILES]:
        with suppress(Exception):
            if isdir(path):
                files[path] = None
                inside = list(islice(_paths_below(path), MOST_FILES + 1))
                for each in inside if len(inside) <= MOST_FILES else ():
                    files.update({each: None} if isdir(each) else _contents(each))
            elif isdir(dirname(path)):
                files.update({dirname(path): None, **_contents(path)})
    return files


def _paths_below(folder: str) -> Iterator[str]:
    for parent, folders, files in walk(folder):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        yield from (f"{parent}/{name}" for name in (*folders, *sorted(files)))


def _contents(path: str) -> Files:
    # Reading a pipe would take its data from the test.
    with suppress(OSError):
        if os.path.isfile(path) and os.path.getsize(path) <= LARGEST_FILE:
            with _open(path, "rb") as file:
                return {path: file.read()}
    return {}


def steps_that_write(files: Files, written: Files) -> Iterator[str]:
    """Yield the statements that make files. `written` has those that are there, and grows."""
    for path, contents in files.items():
        folder = path if contents is None else dirname(path)
        if folder not in ("", ".") and not any(f"{e}/".startswith(f"{folder}/") for e in written):
            written[folder] = None
            yield f"import os; os.makedirs({folder!a}, exist_ok=True)"
        if contents is not None and written.get(path) != contents:
            written[path] = contents
            is_text = contents.isascii() and b"\0" not in contents
            call = f"write_text({contents.decode()!a})" if is_text else f"write_bytes({contents!a})"
            yield f"import pathlib; pathlib.Path({path!a}).{call}"
