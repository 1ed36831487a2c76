"""Files that came and went, and what they do to the size."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from tftool import known_packages
from tftool.policy import ONLY_WARNS, WARN
from tftool.text import plural, some
from tftool.units import format_size, parse_share
from tftool.wheels.archive.modules import Module, module_at, with_ancestors
from tftool.wheels.compare.api.sources import Sources
from tftool.wheels.compare.change import Break, BreakKind, Change, harmless
from tftool.wheels.compare.rule import WheelPair, files_of, rule
from tftool.wheels.source.text import short_strings

_NOT_DATA = re.compile(r"\.(py|pyi|pyc)$|\.dist-info/|(^|/)(\.[^/]*|py\.typed)$")
_FILE_FINDERS = ("__file__", "resources", "pkgutil", "PackageLoader")
# Versions, and the hashes in the names of bundled libraries, differ in every release.
_VARIES = re.compile(r"-[^/]*(?=\.(dist-info|data)/)|-[0-9a-f]{8}(?=[.-])")
_MOST_LISTED = 10
_ONE_STUB = "only the stub of one module is gone, and the module has no annotations itself"


@rule("diff.typed", {_ONE_STUB: WARN})
def typed(pair: WheelPair) -> Iterator[Change]:
    """A package that had a `py.typed` marker or a `NAME-stubs` package still has it.

    Without that, type checkers ignore the package's annotations, and users' checks break.

    Fix: Have the build include it again.
    """
    now, vanished = files_of(pair.new), _vanished_for_users(pair)
    for path in vanished:
        folder, name = posixpath.split(path)
        if name != "py.typed" or folder not in _folders(now):
            continue
        if not any(f"{outer}/py.typed" in now for outer in _folders({path})):
            message = "It is gone, so type checkers will ignore the package's annotations."
            note = f"Removed the `py.typed` marker of `{folder}`."
            yield _lost_file(path, message, note=note, name=name)
    for path in (each for each in vanished if each.endswith(".pyi")):
        if path[:-1] in now and "->" not in pair.new_api.sources.text(path[:-1]):
            message = "It is gone, so type checkers have no types for its module."
            yield Change(path, message, facts={_ONE_STUB: True})
    for stubs in sorted({path.partition("/")[0] for path in pair.vanished_files} - _folders(now)):
        package = stubs.removesuffix("-stubs")
        if package != stubs and package in pair.new.modules and f"{package}/py.typed" not in now:
            message = f"It is gone, so type checkers have no types for `{package}`."
            yield _lost_file(stubs, message, note=f"Removed the `{stubs}` package.", name=stubs)


@rule("diff.extension", ONLY_WARNS)
def extension(pair: WheelPair) -> Iterator[Change]:
    """A wheel that had compiled modules still has some.

    Many builds silently fall back to pure Python when the compiler fails.

    Fix: If that is not meant, check how the build chooses whether to compile.
    """
    was, now = pair.old_api.sources.compiled, pair.new_api.sources.compiled
    if was and not now:
        message = f"It has no compiled module any more. It had {some(sorted(was))}."
        yield Change(pair.new.name, message)


@rule("diff.data-file")
def data_file(pair: WheelPair) -> Iterator[Change]:
    """No data that the code needs has gone from the wheel.

    It fails if a file or a folder is gone, and not just moved, while a string in the code still
    names it. It also fails if all compiled translations (`.mo`) are gone. git usually ignores
    those, so a build loses them easily.

    Fix: Have the build include it again.
    """
    vanished, now = _vanished_for_users(pair), files_of(pair.new)
    translations = [path for path in vanished if path.endswith(".mo")]
    if translations and not any(path.endswith(".mo") for path in now):
        message = f"No compiled translation is left. It had {len(translations):,}."
        note = "Removed the translations (`.mo`)."
        yield _lost_file("*.mo", message, note=note, name="translations")

    moved = set(map(posixpath.basename, pair.added_files))
    files = [
        path
        for path in vanished
        if not (_NOT_DATA.search(path) or module_at(path) or posixpath.basename(path) in moved)
    ]
    # Where a whole folder is gone, the code may name it and compute the file's name.
    packages = {posixpath.dirname(path) for path in pair.vanished_files if path.endswith(".py")}
    folders = _folders(set(files)) - _folders(now) - packages
    users: dict[str, set[str]] = {}
    for path, module in _mentions(files, folders, pair.new_api.sources):
        if posixpath.join(posixpath.dirname(module.path), posixpath.basename(path)) not in now:
            users.setdefault(path, set()).add(module.name)
    # A folder is not reported if a file in it is.
    for path in sorted(users.keys() - _folders(users.keys() - folders)):
        message = f"It is gone from the wheel, and is still named in {some(sorted(users[path]))}."
        note = f"`{path}` is no longer shipped."
        yield _lost_file(path, message, note=note, name=posixpath.basename(path))


@rule("diff.files")
def files(pair: WheelPair) -> Iterator[Change]:
    """The report counts the files that came and went, by kind and by folder.

    A surprising count is often the first sign of a packaging mistake. This check never fails.

    Fix: If the change is not meant, correct what the build includes.
    """
    vanished, added = pair.vanished_files, pair.added_files
    if vanished or added:
        message = f"{plural(len(vanished), 'file')} vanished{_by_suffix(vanished)}"
        message += f", and {len(added):,} appeared{_by_suffix(added)}."
        folders = Counter("/".join(path.split("/")[:-1][:3]) or "." for path in vanished)
        lines = [f"{n:>7,} gone from {name}" for name, n in folders.most_common(_MOST_LISTED)]
        yield harmless(pair.new.name, message, detail="\n".join(lines))


@rule("diff.size")
def size(pair: WheelPair) -> Iterator[Change]:
    """The wheel has not grown by more than `max-growth` under [tool.tftool.diff].

    Sudden growth often means that debug symbols or test data were shipped. Without that setting
    the check never fails. Either way it lists the ten files that best explain the change.

    Fix: Leave out what does not belong, or raise `max-growth`.
    """
    growth = Counter[str]()
    for sign, wheel in ((-1, pair.old), (1, pair.new)):
        for member in wheel.members:
            growth[_VARIES.sub("", member.filename)] += sign * member.compress_size
    largest = sorted(growth.items(), key=lambda item: (-abs(item[1]), item[0]))[:_MOST_LISTED]
    detail = "\n".join(f"{_signed_size(n):>11}  {name}" for name, n in largest if n)
    was, now = pair.old.path.stat().st_size, pair.new.path.stat().st_size
    message = f"{format_size(was)} to {format_size(now)} ({now / was - 1:+.1%})."
    limit = pair.config.max_growth
    if limit and now > was * (1 + parse_share(limit)):
        yield Change(pair.new.name, f"{message} It may grow by {limit}.", detail=detail)
    else:
        yield harmless(pair.new.name, message, detail=detail)


def _signed_size(change: int) -> str:
    return ("+" if change > 0 else "-") + format_size(abs(change))


def _vanished_for_users(pair: WheelPair) -> list[str]:
    """Return the files that are gone, other than Python code, test data and examples."""
    roles = pair.old_api.sources.roles
    data = (path for path in pair.vanished_files if not path.endswith(".py"))
    return [path for path in data if not roles.of_file(path).is_for_developers]


def _lost_file(path: str, message: str, *, note: str, name: str) -> Change:
    as_break = Break(kind=BreakKind.FILE_REMOVED, note=note, names=(name,))
    return Change(path, message, as_break=as_break)


def _by_suffix(paths: list[str]) -> str:
    counts = Counter(posixpath.splitext(path)[1] or "other" for path in paths)
    return f" ({some([f'{n:,} {suffix}' for suffix, n in counts.most_common()])})" if paths else ""


def _folders(paths: set[str]) -> set[str]:
    folders = {posixpath.dirname(path) for path in paths}
    return {each for folder in folders for each in with_ancestors(folder)}


def _mentions(files: list[str], folders: set[str], new: Sources) -> Iterator[tuple[str, Module]]:
    """Yield each lost file or folder that a string in a module names, with that module."""
    by_name: dict[str, list[str]] = {}
    for path in (*files, *folders):
        by_name.setdefault(posixpath.basename(path), []).append(path)
    suffixes = {re.escape(name.rpartition(".")[2]) for name in map(posixpath.basename, files)}
    may_name_a_file = re.compile(rf"\.(?:{'|'.join(suffixes)})[\"']")
    has_bare_names = any("." not in posixpath.basename(path) for path in files)
    beside_folders = set(map(posixpath.dirname, folders))
    for module in new.code.values() if by_name else ():
        if module.name.endswith(known_packages.GENERATED_MODULE_ENDINGS):
            continue
        source, home = new.text(module.path), posixpath.dirname(module.path)
        looks_for_files = any(word in source for word in _FILE_FINDERS)
        is_near = looks_for_files and (has_bare_names or home in beside_folders)
        if not (is_near or may_name_a_file.search(source)):
            continue
        for name, written in _names_in_strings(source):
            for path in by_name.get(name, ()):
                if path in folders or "." not in name:  # a bare word may be anything
                    is_meant = is_near and path == posixpath.join(home, written)
                else:
                    is_same_package = home.split("/")[0] in ("", path.split("/")[0])
                    is_in_reach = is_same_package or "/" not in path
                    is_meant = is_in_reach and f"/{path}".endswith(f"/{written}")
                if is_meant and not new.roles.of_module(module.name).is_left_out:
                    yield path, module


def _names_in_strings(source: str) -> Iterator[tuple[str, str]]:
    """Yield each part of each path in a string, with the path up to it, less any placeholders."""
    for string in short_strings(source):
        fixed_parts = []
        for part in string.split("/"):
            if part.strip(".") and not re.search("[{%]", part):
                fixed_parts.append(part)
                yield part, "/".join(fixed_parts[-20:])
