"""`tftool init` as a library: a project's first files. Nothing that exists is touched."""

import os
from importlib import resources
from pathlib import Path
from string import Template

from tftool.config import read_toml
from tftool.diagrams.sources.modules import imports_of_tree
from tftool.errors import UsageError
from tftool.smoke.plan import PROJECT_SUITE
from tftool.wheels.acquire.build import declared_name
from tftool.wheels.targets import PROJECT_FILES

ACTION = "OWNER/tftool@main"
"""A stand-in for wherever the user's copy of tftool lives."""


def init_project(folder: Path, action: str | None = None) -> dict[Path, bool]:
    """Whether each file was created. With `action`, one is a GitHub workflow that uses it."""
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
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write(Template(template).safe_substitute(values))
    return created


def _first_check(folder: Path) -> str:
    """An import of the project's package, where its source shows which that is."""
    name = (declared_name(folder) or folder.resolve().name.partition("-")[0]).replace("-", "_")
    found = imports_of_tree(folder, name)
    tops = [each for each in (found.modules if found else ()) if "." not in each]
    own = [each for each in tops if each.lower() == name.lower()] or (
        tops if len(tops) == 1 else []
    )
    return f"import {own[0]}\n" if own else ""
