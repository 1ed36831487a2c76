"""Read and write fragments: files named `ISSUE.TYPE[.N][.md]`, in a folder for each component."""

import hashlib
import os
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path

from tftool.checks import define
from tftool.errors import UsageError
from tftool.files import create_file, read_text
from tftool.policy import WARN
from tftool.release_notes.changelog.document import syntax_of
from tftool.release_notes.markup.convert import without_comments
from tftool.release_notes.markup.placeholders import find_placeholder
from tftool.release_notes.model import Entry, FragmentType, Kind, Syntax, kind_of_title
from tftool.release_notes.project import Project
from tftool.results import Result
from tftool.system.paths import relative_path
from tftool.text import suggest

MAX_SIZE = 1024**2

_IS_BACKUP = "the file is an editor's backup"
_NOT_IN_A_SECTION = "the file is in a subfolder that towncrier would not read"
FRAGMENT = define(
    "notes.fragment",
    """Every file in the folder of fragments is a well-formed fragment.

    A misnamed fragment would silently be missing from the notes.

    Fix: Name it ISSUE.TYPE.md, or write it with `tftool notes add`.
    """,
    {_IS_BACKUP: WARN, _NOT_IN_A_SECTION: WARN},
)
_NOT_A_FRAGMENT = re.compile(
    r"\..*|readme(\.\w+)?|.*\.(j2|jinja2?)|_*template\.\w+|__init__\.py|thumbs\.db", re.IGNORECASE
)
_BACKUP = re.compile(r".*(~|\.(bak|orig|rej|swp|tmp))|#.*#", re.IGNORECASE)
_TYPE_SYNONYM = re.compile(r"feat|features|added|fix(e[ds])?|bug|changed|removed|deprecated|docs")
_SYNTAXES: dict[str, Syntax] = {".md": "md", ".markdown": "md", ".rst": "rst"}


@dataclass
class Fragments:
    """Holds what was read from the folders of fragments."""

    entries: list[Entry] = field(default_factory=list)
    problems: list[Result] = field(default_factory=list)
    """A failure for each file that is malformed, and a warning for each that is passed over."""
    texts: dict[Path, str] = field(default_factory=dict)
    """The text of each well-formed file, exactly as it was read."""


def read_fragments(project: Project) -> Fragments:
    """Read all the project's fragments. A malformed one is reported as a problem, not raised."""
    found = Fragments()
    for path, component in _fragment_files(project):
        subject = relative_path(path, project.folder)
        if _BACKUP.fullmatch(path.name):
            message = "It looks like an editor's backup, and is left out."
            problem = FRAGMENT.found(subject, message, {_IS_BACKUP: True}, hint="Delete it.")
            found.problems.append(problem)
            continue
        if project.towncrier and path.parent not in project.fragment_folders.values():
            message = "Its folder is none of towncrier's sections, so it is left out."
            hint = "Move it, or add a [[tool.towncrier.section]] with that path."
            found.problems.append(
                FRAGMENT.found(subject, message, {_NOT_IN_A_SECTION: True}, hint=hint)
            )
            continue
        try:
            text = read_text(path, MAX_SIZE)
            entry = _parse_fragment(project, path, text, component)
            found.entries += [entry] if project.towncrier else _split_bullets(entry)
            found.texts[path] = text
        except UsageError as error:
            message = str(error).replace(str(path), "It")
            found.problems.append(FRAGMENT.found(subject, message, hint=error.hint))
    return found


def write_fragment(
    project: Project, type: str, text: str, issue: str = "", component: str = ""
) -> Path:
    """Write a new fragment under a name that is still free, and return its path.

    `component` may be nested with slashes, as in `tf.keras/layers`.
    """
    type_name = find_type(project, type)
    if not type_name:
        raise UsageError(f"There is no type {type!r}.", suggest(type, project.types))
    issue = issue.strip().removeprefix("#")
    if issue and not re.fullmatch(r"\+?\w[\w.-]{0,100}", issue):
        raise UsageError(
            f"{issue!r} cannot be an issue's id.", "Give its number, or a name such as PROJ-12."
        )
    towncrier = project.towncrier
    text = _normalise(text) if not towncrier or towncrier.all_bullets else text.strip()
    _check_text(text, project.types[type_name], has_issue=bool(issue))
    _parse_issue(project, issue)

    folder = _folder_of(project, component)
    if towncrier and folder not in project.fragment_folders.values():
        # towncrier reads no subfolder, so the component goes into the text.
        folder, text = project.fragment_folders[""], f"{component}: {text}"
    stem = issue or _orphan_prefix(project) + hashlib.sha256(text.encode()).hexdigest()[:8]
    suffix = f".{syntax_of(project.file)}"
    if towncrier and not towncrier.create_add_extension:
        suffix = ""
    path = folder / f"{stem}.{type_name}{suffix}"
    number = 0
    while os.path.lexists(path):
        number += 1
        path = folder / f"{stem}.{type_name}.{number}{suffix}"

    ending = "" if towncrier and not towncrier.create_eof_newline else "\n"
    create_file(path, f"{text}{ending}".encode())
    return path


def find_type(project: Project, word: str) -> str | None:
    """Return the project's fragment type that the word means, such as `bugfix` for `Fixed`."""
    if word in project.types:
        return word
    word = word.lower()
    for name in project.types:
        if name.lower() == word:
            return name
    if not _TYPE_SYNONYM.fullmatch(word):
        return None
    kind = kind_of_title(word)
    return next((name for name, type in project.types.items() if type.kind is kind), None)


def _fragment_files(project: Project) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """Yield each file that should be a fragment, with the component that its folder gives it."""
    roots = set(project.fragment_folders.values())
    for section, root in project.fragment_folders.items():
        for folder, subfolders, names in os.walk(root):
            # One section's folder may lie inside another's, and must not be read twice.
            subfolders[:] = sorted(
                name
                for name in subfolders
                if name[0] != "." and name != "__pycache__" and Path(folder, name) not in roots
            )
            component = Path(folder).relative_to(root).parts
            if section:
                component = (section, *component)
            # towncrier leaves two fragments of one issue in the folder's own order.
            for name in names if project.towncrier else sorted(names, key=_issue_order):
                path = Path(folder, name)
                if not _is_ignored(project, path):
                    yield path, component


def _is_ignored(project: Project, path: Path) -> bool:
    is_changelog = os.path.realpath(path) == os.path.realpath(project.file)
    if is_changelog or _NOT_A_FRAGMENT.fullmatch(path.name):
        return True
    globs = project.towncrier.ignore if project.towncrier else ()
    return any(fnmatch(path.name.lower(), glob.lower()) for glob in globs)


def _issue_order(name: str) -> tuple[bool, str]:
    """Return a sort key that puts issue 9 before issue 10, and fragments without an issue last."""
    stem = re.sub(r"\.(md|rst|txt)$", "", name)
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(12), stem)
    return name.startswith("+"), padded


def _parse_fragment(project: Project, path: Path, text: str, component: tuple[str, ...]) -> Entry:
    issue, type_name = _parse_name(project, path.name)
    fragment_type = project.types[type_name]
    _check_text(_normalise(text), fragment_type, has_issue=bool(issue))
    if not project.towncrier:
        text = _normalise(text)
    elif project.towncrier.all_bullets:
        text = _with_unix_lines(text).strip()
    else:
        text = _with_unix_lines(text).rstrip()
    return Entry(
        kind=fragment_type.kind,
        text=text if fragment_type.shows_text or not issue else "",
        # towncrier copies a fragment as it is, whatever its suffix.
        syntax=None if project.towncrier else _SYNTAXES.get(path.suffix.lower()),
        component=component,
        issues=(issue,) if issue else (),
        fragments=(path,),
        type=type_name,
    )


def _split_bullets(entry: Entry) -> list[Entry]:
    """Return one entry for each bullet if the fragment is a list, or else the entry itself."""
    starts_with_bullet = re.match(r"[-*] ", entry.text)
    has_text_outside_list = re.search(r"\n(?![-*] )\S", entry.text)
    if not starts_with_bullet or has_text_outside_list:
        return [entry]
    bullets = re.split(r"\n(?=[-*] )", entry.text)
    return [replace(entry, text=_normalise(bullet)) for bullet in bullets]


def _parse_name(project: Project, name: str) -> tuple[str, str]:
    """Return the issue and the type in a fragment's name. The issue is "" if it has none."""
    parts = name.split(".")
    # Look for the type from the end, since an issue's id may have dots.
    # One that is spelt exactly wins over a synonym or another letter case.
    from_end = reversed(range(1, len(parts)))
    for index in sorted(from_end, key=lambda index: parts[index] not in project.types):
        if type_name := find_type(project, parts[index]):
            return _parse_issue(project, ".".join(parts[:index])), type_name

    is_swapped = len(parts) > 1 and find_type(project, parts[0]) and parts[1].isdigit()
    if is_swapped:
        hint = f"Rename it to {'.'.join([parts[1], parts[0], *parts[2:]])}."
    else:
        likely_type = parts[-2] if len(parts) > 2 else parts[-1]
        suggestion = suggest(likely_type, project.types)
        hint = f"Name it as in 123.feature.md or +anything.feature.md. {suggestion}"
    raise UsageError("Its name is not ISSUE.TYPE, with a type that the project has.", hint)


def _parse_issue(project: Project, stem: str) -> str:
    issue = stem.strip()
    prefix = _orphan_prefix(project)
    if not issue or (prefix and issue.startswith(prefix)):
        return ""
    if issue.isdigit():
        issue = issue.lstrip("0") or ("0" if project.towncrier else "")
    pattern = project.towncrier.issue_pattern if project.towncrier else ""
    if pattern and not re.fullmatch(pattern, issue):
        raise UsageError(
            f"The issue {issue!r} does not match towncrier's issue_pattern, {pattern}",
            f"Name a fragment that has no issue as in {prefix}anything.feature.md.",
        )
    return issue


def _orphan_prefix(project: Project) -> str:
    """Return the prefix of a fragment that has no issue, which towncrier calls an orphan."""
    return project.towncrier.orphan_prefix if project.towncrier else "+"


def _with_unix_lines(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _normalise(text: str) -> str:
    """Return the text with Unix line endings, and without stray whitespace or its own bullet."""
    lines = _with_unix_lines(text).split("\n")
    text = textwrap.dedent("\n".join(line.rstrip() for line in lines)).strip("\n")

    # The writer adds a bullet, so a fragment that was typed as a single bullet loses its own.
    is_single_bullet = re.match(r"[-*] ", text) and not re.search(r"\n\S", text)
    if not is_single_bullet:
        return text
    first_line, _, rest = text[2:].partition("\n")
    rest = re.sub(r"(?m)^  ", "", rest)
    return f"{first_line.strip()}\n{rest}".rstrip()


def _check_text(text: str, fragment_type: FragmentType, *, has_issue: bool) -> None:
    """Raise an error if the text is not fit for the changelog."""
    needs_text = fragment_type.shows_text and not (has_issue and fragment_type.kind is Kind.MISC)
    if needs_text and not without_comments(text).strip():
        raise UsageError("The fragment is empty.", "Say what changed for users.")
    if re.search(r"(?m)^(<{7}|>{7}) |[\0\ud800-\udfff]", text):
        raise UsageError("The fragment has conflict markers or binary data.", "Edit it.")
    fences = re.findall(r"(?m)^[ \t]*```+[^`\n]*$", text)
    if len(fences) % 2 == 1:
        raise UsageError("The fragment has a code fence that is not closed.", "Close it.")
    if placeholder := find_placeholder(text):
        raise UsageError(f"The fragment still has the placeholder {placeholder}.", "Fill it in.")


def _folder_of(project: Project, component: str) -> Path:
    """Return the folder for a component's fragments: a towncrier section's, or a subfolder."""
    folders = project.fragment_folders
    sections = [name for name in folders if name]
    for name in sections:
        if component.casefold() in (name.casefold(), folders[name].name.casefold()):
            return folders[name]

    parts = [part.strip() for part in component.split("/") if part.strip()]
    if any(part[0] == "." or not part.isprintable() or len(part.encode()) > 200 for part in parts):
        raise UsageError(f"{component!r} cannot be a component.", "Write it as in tf.keras/layers.")
    if "" not in folders or (parts and sections):
        raise UsageError(
            "The component must be one of towncrier's sections.", suggest(component, sections)
        )
    return folders[""].joinpath(*parts)
