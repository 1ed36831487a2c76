"""The lists of requirements that a project declares for its tests, or for its developers."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from packaging.dependency_groups import DependencyGroupResolver
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tftool.smoke.testing.project_files import ini_sections, strings_in, table_at, toml_table
from tftool.smoke.testing.tree import SourceTree
from tftool.wheels.archive.wheel import Wheel

_FOR_TESTS = re.compile(r"(unit-?)?test(s|ing)?|pytest")
_FOR_DEVELOPERS = re.compile(r"(.*-)?(dev(el(op(ment)?)?)?|test(s|ing)?|ci|default)(-.*)?")
_REQUIREMENTS_FILE = re.compile(r"([^/]+/)?[^/]*requirements[^/]*(/[^/]+)?\.(txt|in)")
_OPTION_WITH_PATH = re.compile(r"(-c|--constraint|-f|--find-links)[\s=]*(\S+)")
_TOX_REFERENCE = re.compile(r"\{\[([^\]]+)\](\w+)\}")
_TOX_CONDITION = re.compile(r"([\w{},.!-]+):\s")


@dataclass(frozen=True)
class Declared:
    """One list of requirements. The project's own name in it stands for extras of the wheel."""

    source: str
    """How a report names it, such as "the extra test"."""
    name: str
    lines: tuple[str, ...]

    @property
    def is_for_tests(self) -> bool:
        return bool(_FOR_TESTS.fullmatch(canonicalize_name(self.name)))

    @property
    def is_for_developers(self) -> bool:
        return bool(_FOR_DEVELOPERS.fullmatch(canonicalize_name(self.name)))


def all_declared(tree: SourceTree, wheel: Wheel) -> list[Declared]:
    """Return every list, with the more standard kinds first."""
    extras = [
        Declared(f"the extra {name}", name, (f"{wheel.name}[{name}]",)) for name in wheel.extras
    ]
    files = [
        Declared(file, _purpose_of(file), tuple(lines_of_file(tree, file, wheel)))
        for file in sorted(filter(_REQUIREMENTS_FILE.fullmatch, tree.files), key=_loosest_first)
    ]
    tox = Declared("tox's settings", "test", tuple(_tox_lines(tree, wheel)))
    found = [*groups_of(tree), *extras, *files, tox, *_hatch_environments(tree, wheel)]
    return [each for each in found if each.lines]


def groups_of(tree: SourceTree) -> list[Declared]:
    """Return the dependency groups of pyproject.toml, and those of Poetry, PDM and uv."""
    pyproject = toml_table(tree, "pyproject.toml")
    standard, tool = table_at(pyproject, "dependency-groups"), table_at(pyproject, "tool")
    poetry, pdm = table_at(tool, "poetry"), table_at(tool, "pdm", "dev-dependencies")
    lists = [
        *((name, _group_lines(standard, name, seen=set())) for name in standard),
        *(
            (name, list(_poetry_lines(table_at(group, "dependencies"))))
            for name, group in table_at(poetry, "group").items()
        ),
        ("dev", list(_poetry_lines(table_at(poetry, "dev-dependencies")))),
        *((name, strings_in(lines)) for name, lines in pdm.items()),
        ("dev", strings_in(table_at(tool, "uv").get("dev-dependencies"))),
    ]
    return [Declared(f"the group {name}", name, tuple(lines)) for name, lines in lists if lines]


def lines_of_file(
    tree: SourceTree, file: str, wheel: Wheel, seen: frozenset[str] = frozenset()
) -> Iterator[str]:
    """Yield the requirements and options in a file, and in the files that it includes."""
    if file not in seen:
        lines = tree.read(file).replace("\\\n", " ").splitlines()
        yield from _pip_lines(lines, tree, wheel, posixpath.dirname(file), seen | {file})


def parse_requirement(line: str) -> Requirement | None:
    """Return the requirement on a line, or None if the line is a path or is malformed."""
    with suppress(InvalidRequirement):
        return Requirement(line)
    return None


def _pip_lines(
    lines: list[str], tree: SourceTree, wheel: Wheel, folder: str, seen: frozenset[str]
) -> Iterator[str]:
    for line in (re.sub(r"(^|\s)#.*|\s--hash.*", "", each).strip() for each in lines):
        if included := re.fullmatch(r"(?:-r|--requirement)[\s=]*(\S+)", line):
            file = posixpath.normpath(posixpath.join(folder, included[1]))
            exists = (tree.root / file).is_file()
            yield from (
                lines_of_file(tree, file, wheel, seen) if exists else [f"{file} (no such file)"]
            )
        elif itself := re.fullmatch(r"(?:-e\s*)?(?:file:)?\./?(\[.*\])?", line):
            yield wheel.name + (itself[1] or "")
        elif (option := _OPTION_WITH_PATH.fullmatch(line)) and "://" not in line:
            yield f"{option[1]} {(tree.root / folder / option[2]).absolute().as_uri()}"
        elif line:
            yield re.sub(r"^(-e|--editable)[\s=]*", "", line)


def _purpose_of(file: str) -> str:
    """Return `test` for `requirements-test.txt`, `tests/requirements.txt` and the like."""
    words = re.split(r"[-_./]", file.lower().rpartition(".")[0])
    return "-".join(dict.fromkeys(word for word in words if word != "requirements"))


def _loosest_first(file: str) -> tuple[bool, int]:
    """A `.txt` file beside an `.in` file is a lock for one Python."""
    return not file.endswith(".in"), file.count("/")


def _group_lines(groups: dict[str, Any], name: str, *, seen: set[str]) -> list[str]:
    """Take each included group once. packaging's `resolve` would repeat it without a limit."""
    seen.add(name)
    try:
        items = DependencyGroupResolver(groups).lookup(name)
    except ExceptionGroup:  # a malformed group still gives its other lines
        return strings_in(groups.get(name))
    lines = [str(item) for item in items if isinstance(item, Requirement)]
    for item in items:
        if not isinstance(item, Requirement) and item.include_group not in seen:
            lines += _group_lines(groups, item.include_group, seen=seen)
    return lines


def _poetry_lines(table: dict[str, Any]) -> Iterator[str]:
    """Translate Poetry's requirements. What cannot be translated gives a line that is none."""
    for name, value in table.items():
        details = value if isinstance(value, dict) else {"version": value}
        is_on_pypi = str(details.get("source", "pypi")).lower() == "pypi"
        if name == "python":
            continue
        if details.keys() & {"path", "git", "url"} or not is_on_pypi:
            yield f"{name} from another source"  # on the index, the name may be a stranger's
            continue
        extras = strings_in(details.get("extras"))
        project = f"{name}[{','.join(extras)}]" if extras else name
        written = str(details.get("version", "*"))
        line = project + ",".join(filter(None, map(_poetry_specifier, written.split(","))))
        if not parse_requirement(line):
            yield f"the version {written} of {name}"
            line = project
        yield f"{line}; {details['markers']}" if "markers" in details else line


def _poetry_specifier(written: str) -> str:
    """Return `>=0.21,<0.22` for `^0.21`, and `>=1.2,<1.3` for `~1.2`."""
    if not (found := re.fullmatch(r"\s*([~^]?)\s*((\d+(?:\.\d+)*)[\w.*+-]*)\s*", written)):
        return "" if written.strip() == "*" else written.strip()
    operator, version, numbers = found[1], found[2], list(map(int, found[3].split(".")))
    if not operator:
        return f"=={version}"
    first_above_zero = next((n for n, number in enumerate(numbers) if number), len(numbers) - 1)
    position = first_above_zero if operator == "^" else min(1, len(numbers) - 1)
    limit = [*numbers[:position], numbers[position] + 1]
    return f">={version},<{'.'.join(map(str, limit))}"


def _tox_lines(tree: SourceTree, wheel: Wheel) -> Iterator[str]:
    """Yield what tox installs in every test environment. A line for only some is left out."""
    legacy = toml_table(tree, "pyproject.toml", "tool", "tox").get("legacy_tox_ini", "")
    texts = (str(legacy), tree.read("setup.cfg"), tree.read("tox.ini"))
    sections = {name: keys for text in texts for name, keys in ini_sections(text).items()}
    settings = (
        sections.get("testenv")
        or toml_table(tree, "tox.toml", "env_run_base")
        or toml_table(tree, "pyproject.toml", "tool", "tox", "env_run_base")
    )

    def values(key: str) -> list[str]:
        text = "\n".join(strings_in(settings.get(key)))
        text = _TOX_REFERENCE.sub(lambda match: sections.get(match[1], {}).get(match[2], ""), text)
        lines = strings_in(re.sub(r"\{(toxinidir|tox_root)\}/?", "./", text))
        return [line for line in lines if not _TOX_CONDITION.match(line)]

    def names(key: str) -> list[str]:
        return re.findall(r"[\w.-]+", re.sub(r"#.*", "", "\n".join(values(key))))

    yield from _pip_lines(values("deps"), tree, wheel, "", frozenset())
    yield from (f"{wheel.name}[{extra}]" for extra in names("extras"))
    for group in groups_of(tree):
        yield from group.lines if group.name in names("dependency_groups") else ()


def _hatch_environments(tree: SourceTree, wheel: Wheel) -> Iterator[Declared]:
    environments = toml_table(tree, "pyproject.toml", "tool", "hatch", "envs")
    environments |= toml_table(tree, "hatch.toml", "envs")
    for name in environments:
        settings = table_at(environments, name)
        lines = [
            *strings_in(settings.get("dependencies")),
            *strings_in(settings.get("extra-dependencies")),
            *(f"{wheel.name}[{extra}]" for extra in strings_in(settings.get("features"))),
        ]
        yield Declared(f"Hatch's environment {name}", name.removeprefix("hatch-"), tuple(lines))
