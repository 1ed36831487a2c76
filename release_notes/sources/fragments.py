"""Fragments: files named `ISSUE.TYPE[.N][.md]`, in a folder for each component."""

import hashlib
import os
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from itertools import count
from pathlib import Path

from tftool.checks import define
from tftool.errors import UsageError
from tftool.files import read_text
from tftool.release_notes.changelog.document import syntax_of
from tftool.release_notes.markup import without_comments
from tftool.release_notes.model import Entry, Kind, Syntax, kind_of_title
from tftool.release_notes.placeholders import find_placeholder
from tftool.release_notes.project import Project
from tftool.results import Result
from tftool.text import suggest

MAX_SIZE = 1024**2

FRAGMENT = define(
    "notes.fragment",
    """Every file in the folder of fragments is a well-formed fragment.

    A misnamed fragment would silently be missing from the notes, so it fails. An editor's backup
    file only warns.

    Fix: Name it ISSUE.TYPE.md, or write it with `tftool notes add`.
    """,
)
_NOT_A_FRAGMENT = re.compile(
    r"\..*|readme(\.\w+)?|.*\.(j2|jinja2?)|_*template\.\w+|__init__\.py|thumbs\.db", re.IGNORECASE
)
_BACKUP = re.compile(r".*(~|\.(bak|orig|rej|swp|tmp))|#.*#", re.IGNORECASE)
_ONE_WORD = re.compile(r"feat|features|added|fix(e[ds])?|bug|changed|removed|deprecated|docs")
_SYNTAXES: dict[str, Syntax] = {".md": "md", ".markdown": "md", ".rst": "rst"}


@dataclass
class Fragments:
    entries: list[Entry] = field(default_factory=list)
    problems: list[Result] = field(default_factory=list)
    """A failure for each file that is malformed, and a warning for each that is passed over."""


def read_fragments(project: Project) -> Fragments:
    found = Fragments()
    for path, component in _files(project):
        subject = os.path.relpath(path, project.folder)
        if _BACKUP.fullmatch(path.name):
            message = "It looks like an editor's backup, and is left out."
            found.problems.append(FRAGMENT.warned(subject, message, hint="Delete it."))
            continue
        try:
            found.entries += _split(_read(project, path, component))
        except UsageError as error:
            message = str(error).replace(str(path), "It")
            found.problems.append(FRAGMENT.failed(subject, message, hint=error.hint))
    return found


def write_fragment(
    project: Project, type: str, text: str, issue: str = "", component: str = ""
) -> Path:
    """Under a name that no other has. `component` nests with `/`."""
    known = find_type(project, type)
    if not known:
        raise UsageError(f"There is no type {type!r}.", suggest(type, project.types))
    issue, text = issue.strip().removeprefix("#"), _clean(text)
    if issue and not re.fullmatch(r"\+?\w[\w.-]{0,100}", issue):
        raise UsageError(
            f"{issue!r} cannot be an issue's id.", "Give its number, or a name such as PROJ-12."
        )
    _check_text(project, text, known, bool(issue))
    folder = _folder_of(project, component)
    stem = issue or _orphan_prefix(project) + hashlib.sha256(text.encode()).hexdigest()[:8]
    folder.mkdir(parents=True, exist_ok=True)
    for number in count():
        path = folder / f"{stem}.{known}{f'.{number}' if number else ''}.{syntax_of(project.file)}"
        if not path.exists():
            break
    with path.open("x", encoding="utf-8") as file:
        file.write(text + "\n")
    return path


def find_type(project: Project, word: str) -> str | None:
    """`fix` and `Fixed` are understood as `bugfix`, and so on."""
    word = word.lower()
    if word in project.types:
        return word
    kind = (
        (Kind.FEATURE if word == "feat" else kind_of_title(word))
        if _ONE_WORD.fullmatch(word)
        else None
    )
    return next((name for name, type in project.types.items() if type.kind is kind), None)


def _files(project: Project) -> Iterator[tuple[Path, tuple[str, ...]]]:
    ignored = project.towncrier.ignore if project.towncrier else ()
    roots = set(project.fragment_folders.values())
    for section, root in project.fragment_folders.items():
        for folder, subfolders, names in os.walk(root):
            subfolders[:] = sorted(
                name
                for name in subfolders
                if name[0] != "." and name != "__pycache__" and Path(folder, name) not in roots
            )
            component = (*filter(None, [section]), *Path(folder).relative_to(root).parts)
            for name in sorted(names, key=_in_issue_order):
                is_ignored = any(fnmatch(name.lower(), pattern.lower()) for pattern in ignored)
                if not (
                    is_ignored
                    or _NOT_A_FRAGMENT.fullmatch(name)
                    or Path(folder, name) == project.file
                ):
                    yield Path(folder, name), component


def _in_issue_order(name: str) -> tuple[bool, str]:
    stem = re.sub(r"\.(md|rst|txt)$", "", name)
    return name[0] == "+", re.sub(r"\d+", lambda digits: digits[0].zfill(12), stem)


def _read(project: Project, path: Path, component: tuple[str, ...]) -> Entry:
    issue, type = _parse_name(project, path.name)
    text = _clean(read_text(path, MAX_SIZE))
    _check_text(project, text, type, bool(issue))
    return Entry(
        project.types[type].kind,
        text if project.types[type].shows_text or not issue else "",
        None if project.towncrier else _SYNTAXES.get(path.suffix.lower()),
        component,
        (issue,) if issue else (),
        fragments=(path,),
        type=type,
    )


def _split(entry: Entry) -> list[Entry]:
    """A fragment that is a list of bullets holds several entries."""
    if not re.match(r"[-*] ", entry.text) or re.search(r"\n(?![-*] )\S", entry.text):
        return [entry]
    return [replace(entry, text=_clean(part)) for part in re.split(r"\n(?=[-*] )", entry.text)]


def _parse_name(project: Project, name: str) -> tuple[str, str]:
    """The type is looked for from the end, since an issue's id may have dots."""
    parts = name.split(".")
    for index in reversed(range(1, len(parts))):
        if type := find_type(project, parts[index]):
            issue = ".".join(parts[:index]).strip()
            is_orphan = _orphan_prefix(project) and issue.startswith(_orphan_prefix(project))
            return "" if is_orphan else issue.lstrip("0") if issue.isdigit() else issue, type
    if parts[1:] and find_type(project, parts[0]) and parts[1].isdigit():
        hint = f"Rename it to {'.'.join([parts[1], parts[0], *parts[2:]])}."
    else:
        word = parts[-2] if len(parts) > 2 else parts[-1]
        hint = (
            f"Name it as in 123.feature.md or +anything.feature.md. {suggest(word, project.types)}"
        )
    raise UsageError("Its name is not ISSUE.TYPE, with a type that the project has.", hint)


def _orphan_prefix(project: Project) -> str:
    return project.towncrier.orphan_prefix if project.towncrier else "+"


def _clean(text: str) -> str:
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    text = textwrap.dedent("\n".join(line.rstrip() for line in lines)).strip("\n")
    # A fragment becomes one bullet, so one that was typed with its own loses it.
    if re.match(r"[-*] ", text) and not re.search(r"\n\S", text):
        first, _, rest = text[2:].partition("\n")
        return f"{first.strip()}\n{re.sub(r'(?m)^  ', '', rest)}".rstrip()
    return text


def _check_text(project: Project, text: str, type: str, has_issue: bool) -> None:
    needs_text = project.types[type].shows_text and project.types[type].kind is not Kind.MISC
    if not without_comments(text).strip() and (needs_text or not has_issue):
        raise UsageError("The fragment is empty.", "Say what changed for users.")
    if re.search(r"(?m)^(<{7}|>{7}) |\0", text):
        raise UsageError("The fragment has conflict markers or binary data.", "Edit it.")
    if len(re.findall(r"(?m)^[ \t]*```+[^`\n]*$", text)) % 2:
        raise UsageError("The fragment has a code fence that is not closed.", "Close it.")
    if placeholder := find_placeholder(text):
        raise UsageError(f"The fragment still has the placeholder {placeholder}.", "Fill it in.")


def _folder_of(project: Project, component: str) -> Path:
    folders = project.fragment_folders
    for name, folder in folders.items():
        if name and component.casefold() in (name.casefold(), folder.name.casefold()):
            return folder
    parts = [part.strip() for part in component.split("/") if part.strip()]
    if any(part[0] == "." or not part.isprintable() or len(part.encode()) > 200 for part in parts):
        raise UsageError(f"{component!r} cannot be a component.", "Write it as in tf.keras/layers.")
    if "" not in folders or (parts and len(folders) > 1):
        raise UsageError(
            "The component must be one of towncrier's sections.",
            suggest(component, filter(None, folders)),
        )
    return folders[""].joinpath(*parts)
