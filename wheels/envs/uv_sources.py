"""`[tool.uv.sources]`: requirements that a project takes from a folder, git or an index of its own.

On the index, the same name may be a stranger's. uv reads sources only from a `pyproject.toml`, so
it is given one that holds nothing else.
"""

import tempfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from tftool.config import read_toml, toml_text
from tftool.errors import UsageError
from tftool.masking import hide_in_url
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.index.settings import index_source
from tftool.wheels.envs.variables import uv_index_table
from tftool.wheels.projects.workspace import uv_settings, workspace_around

_Table = dict[str, Any]


def source_arguments(
    names: Collection[str], projects: Sequence[Path], context: RunContext
) -> list[str]:
    """Return the arguments with which uv takes these packages from their sources.

    If several of the project folders give a source for a name, the last one wins.
    """
    sources: dict[str, list[_Table]] = {}
    indexes: dict[str, _Table] = {}
    for project in projects:
        workspace = workspace_around(project)
        members = workspace.members if workspace else {}
        sources |= {name: [{"path": str(path.resolve())}] for name, path in members.items()}
        for folder in (workspace.root, project) if workspace else (project,):
            settings = uv_settings(read_toml(folder / "pyproject.toml"))
            try:
                sources |= _sources(settings, folder, members)
                indexes |= _named_indexes(settings, folder, context)
            except (AttributeError, TypeError) as error:
                message = f"{folder / 'pyproject.toml'}: [tool.uv] has a value of the wrong type."
                raise UsageError(message, "Run `uv lock` there: uv names the line.") from error
    sources |= {each.name: [{"path": str(each.path.resolve())}] for each in context.siblings}
    if not (wanted := {name: sources[name] for name in names if name in sources}):
        return []
    pyproject = {
        "project": {"name": "sources-of-the-tests", "version": "0", "dependencies": list(wanted)},
        "tool": {"uv": {"sources": wanted, "index": list(indexes.values())}},
    }
    file = Path(tempfile.mkdtemp(dir=context.scratch), "pyproject.toml")
    file.write_text(toml_text(pyproject), encoding="utf-8")
    return [f"--requirements={file}"]


def _sources(settings: _Table, folder: Path, members: dict[str, Path]) -> dict[str, list[_Table]]:
    """Return the sources in a form that holds in any folder, and whichever list asks for them."""
    found: dict[str, list[_Table]] = {}
    for spelt, value in settings.get("sources", {}).items():
        name = canonicalize_name(spelt)
        for entry in value if isinstance(value, list) else [value]:
            left_out = ("workspace", "editable", "extra", "group")
            source = {key: each for key, each in entry.items() if key not in left_out}
            if entry.get("workspace"):
                # An sdist has no workspace around it. The install then fails, as it should.
                source["path"] = str(members.get(name, folder / name).resolve())
            elif "path" in source:
                source["path"] = str((folder / source["path"]).resolve())
            if source.get("marker") not in [each.get("marker") for each in found.get(name, [])]:
                found.setdefault(name, []).append(source)
    return found


def _named_indexes(settings: _Table, folder: Path, context: RunContext) -> dict[str, _Table]:
    found = {}
    for entry in (each for each in settings.get("index", []) if each.get("name")):
        # Someone else's project must not get the user's login by choosing an index's name.
        source = index_source(
            entry | {"name": ""} if context.is_foreign else entry, folder.resolve()
        )
        hide_in_url(source.url)
        index = replace(context.index, keyring=None) if context.is_foreign else context.index
        found[entry["name"]] = uv_index_table(source, index) | {
            "name": entry["name"],
            "explicit": True,
        }
    return found
