"""`tftool init` as a library: a project's first files. Nothing that exists is touched."""

import datetime
import os
import re
from importlib import resources
from pathlib import Path
from string import Template

from tftool.config import ModulesConfig, NotesConfig, read_toml
from tftool.diagrams.sources.modules import imports_of_tree
from tftool.errors import UsageError
from tftool.files import create_file
from tftool.git import Git
from tftool.release_notes.project import load_project
from tftool.smoke.plan import PROJECT_SUITE
from tftool.versions import FIRST_YEAR, VersionPolicy
from tftool.wheels.projects.declared import PROJECT_FILES, name_in_any_file

ACTION = "OWNER/tftool@main"
"""A stand-in for wherever the user's copy of tftool lives."""


def init_project(folder: Path, action: str | None = None) -> dict[Path, bool]:
    """Create a project's first files, and return for each path whether it is new.

    With `action`, one of the files is a GitHub workflow that uses that action.
    """
    if not any((folder / name).is_file() for name in PROJECT_FILES):
        raise UsageError(
            f"{folder} has no pyproject.toml, setup.py or setup.cfg.", "Give a project's folder."
        )
    tools = read_toml(folder / "pyproject.toml").get("tool")
    is_configured = isinstance(tools, dict) and "tftool" in tools
    files = {
        folder / ("pyproject.toml" if is_configured else "tftool.toml"): "tftool.toml",
        folder / PROJECT_SUITE / "first.bats": "first.bats",
        **({folder / ".github/workflows/release-gate.yml": "workflow.yml"} if action else {}),
    }
    values = {"check": _first_check(folder), "action": action, "policy": likely_policy(folder)}
    created = {}
    for path, name in files.items():
        created[path] = not os.path.lexists(path)
        if created[path]:
            template = (resources.files(__package__) / "templates" / f"{name}.txt").read_text()
            text = Template(template).safe_substitute(values)
            create_file(path, text.encode(errors="surrogateescape"))
    return created


def likely_policy(folder: Path) -> VersionPolicy:
    """Guess whether versions go by the date, from the newest one and the year of its tag."""
    listing = ("tag", "--sort=-creatordate", "--format=%(creatordate:format:%Y) %(refname:short)")
    tagged = re.findall(r"(?m)^(\d{4}) \D*(\d+)\.\d", Git(folder).maybe(*listing))
    declared = re.match(r"\d+", load_project(folder, NotesConfig()).version or "")
    versions = [(int(year), int(first)) for year, first in tagged[:1]]
    versions += [(datetime.date.today().year, int(declared[0]))] if declared else []
    is_by_date = any(
        first >= FIRST_YEAR or year % 100 - first in (0, 1) for year, first in versions
    )
    return "calver" if is_by_date else "semver"


def _first_check(folder: Path) -> str:
    """Return a line that imports the project's package, if its source shows which that is."""
    name = (name_in_any_file(folder) or folder.resolve().name.partition("-")[0]).replace("-", "_")
    found = imports_of_tree(folder, name, ModulesConfig())
    tops = [each for each in (found.modules if found else ()) if "." not in each]
    own = [each for each in tops if each.lower() == name.lower()] or (
        tops if len(tops) == 1 else []
    )
    return f"import {own[0]}\n" if own else ""
