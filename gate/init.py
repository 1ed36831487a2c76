"""`tftool init` as a library: a project's first files. Nothing that exists is touched."""

import os
from importlib import resources
from pathlib import Path
from string import Template

from tftool.config import ModulesConfig, read_toml
from tftool.diagrams.sources.modules import imports_of_tree
from tftool.errors import UsageError
from tftool.files import create_file
from tftool.smoke.plan import PROJECT_SUITE
from tftool.wheels.acquire.project import PROJECT_FILES, name_in_any_file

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
    values = {"check": _first_check(folder), "action": action}
    created = {}
    for path, name in files.items():
        created[path] = not os.path.lexists(path)
        if created[path]:
            template = (resources.files(__package__) / "templates" / f"{name}.txt").read_text()
            text = Template(template).safe_substitute(values)
            create_file(path, text.encode(errors="surrogateescape"))
    return created


def _first_check(folder: Path) -> str:
    """Return a line that imports the project's package, if its source shows which that is."""
    name = (name_in_any_file(folder) or folder.resolve().name.partition("-")[0]).replace("-", "_")
    found = imports_of_tree(folder, name, ModulesConfig())
    tops = [each for each in (found.modules if found else ()) if "." not in each]
    own = [each for each in tops if each.lower() == name.lower()] or (
        tops if len(tops) == 1 else []
    )
    return f"import {own[0]}\n" if own else ""
