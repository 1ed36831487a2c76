"""Files that came and went, and what they do to the size."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from tftool.results import Result, Status
from tftool.text import plural, some
from tftool.units import format_size, parse_share
from tftool.wheels.archive.modules import Module, is_auxiliary, is_auxiliary_path, module_at
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.api.sources import Sources
from tftool.wheels.compare.change import Change, broken, harmless
from tftool.wheels.source.text import short_strings

_NOT_DATA = re.compile(r"\.(py|pyi|pyc)$|\.dist-info/|(^|/)(\.[^/]*|py\.typed)$")
_PACKAGE_IT = "Have the build include it again."
_FILE_FINDERS = ("__file__", "resources", "pkgutil", "PackageLoader")
_MOST_LISTED = 10


def compare_files(old: Wheel, new: Sources, max_growth: str | None) -> Iterator[Change]:
    was, now = (
        {path for path in wheel.installed_paths if ".dist-info/" not in path}
        for wheel in (old, new.wheel)
    )
    vanished, added = sorted(was - now), sorted(now - was)
    yield from _typing_markers(vanished, now)
    yield from _extensions(old, new.wheel)
    yield from _translations(vanished, now)
    yield from _named_data(vanished, added, now, new)
    if vanished or added:
        message = f"{plural(len(vanished), 'file')} vanished{_by_suffix(vanished)}"
        message += f", and {len(added):,} appeared{_by_suffix(added)}."
        folders = Counter("/".join(path.split("/")[:-1][:3]) or "." for path in vanished)
        lines = [
            f"{count:>7,} gone from {name}" for name, count in folders.most_common(_MOST_LISTED)
        ]
        yield harmless("diff.files", new.wheel.name, message, "\n".join(lines))
    yield _size(old, new.wheel, max_growth)


def _by_suffix(paths: list[str]) -> str:
    counts = Counter(posixpath.splitext(path)[1] or "other" for path in paths)
    return f" ({some([f'{n:,} {suffix}' for suffix, n in counts.most_common()])})" if paths else ""


def _folders(paths: set[str]) -> set[str]:
    folders = {posixpath.dirname(path) for path in paths}
    return {folder[: end.start()] for folder in folders for end in re.finditer("/|$", folder)}


def _typing_markers(vanished: list[str], now: set[str]) -> Iterator[Change]:
    for path in vanished:
        folder, name = posixpath.split(path)
        if name != "py.typed" or is_auxiliary_path(path) or folder not in _folders(now):
            continue
        if not any(f"{outer}/py.typed" in now for outer in _folders({path})):
            message = "It is gone, so type checkers will ignore the package's annotations."
            note = f"Removed the `py.typed` marker of `{folder}`."
            yield broken("diff.typed", path, message, _PACKAGE_IT, note, "py.typed")


def _translations(vanished: list[str], now: set[str]) -> Iterator[Change]:
    """gettext computes their names, and a build loses them easily, since git ignores them."""
    lost = [path for path in vanished if path.endswith(".mo") and not is_auxiliary_path(path)]
    if lost and not any(path.endswith(".mo") for path in now):
        message = f"No compiled translation is left. It had {len(lost):,}."
        note = "Removed the translations (`.mo`)."
        yield broken("diff.data-file", "*.mo", message, _PACKAGE_IT, note, "translations")


def _extensions(old: Wheel, new: Wheel) -> Iterator[Change]:
    """Many builds fall back to pure Python, without a word, when the compiler fails."""
    was, now = ({m.name for m in wheel.modules.values() if m.is_extension} for wheel in (old, new))
    if was and not now:
        message = f"It has no compiled module any more. It had {some(sorted(was))}."
        hint = "If that is not meant, check how the build chooses whether to compile."
        yield Change(Result("diff.extension", new.name, Status.WARN, message, hint))


def _named_data(
    vanished: list[str], added: list[str], now: set[str], new: Sources
) -> Iterator[Change]:
    """Data that is gone, not moved, while a string in the code still gives its name."""
    moved = set(map(posixpath.basename, added))
    files = [
        path
        for path in vanished
        if not (_NOT_DATA.search(path) or is_auxiliary_path(path) or module_at(path))
        and posixpath.basename(path) not in moved
    ]
    # Where a whole folder is gone, the code may name it and compute the file's name.
    packages = {posixpath.dirname(path) for path in vanished if path.endswith(".py")}
    folders = _folders(set(files)) - _folders(now) - packages
    users: dict[str, set[str]] = {}
    for path, module in _mentions(files, folders, new):
        if posixpath.join(posixpath.dirname(module.path), posixpath.basename(path)) not in now:
            users.setdefault(path, set()).add(module.name)
    explained = _folders(users.keys() - folders)
    for path in sorted(users.keys() - explained):
        message = f"It is gone from the wheel, and is still named in {some(sorted(users[path]))}."
        note = f"`{path}` is no longer shipped."
        yield broken("diff.data-file", path, message, _PACKAGE_IT, note, posixpath.basename(path))


def _mentions(files: list[str], folders: set[str], new: Sources) -> Iterator[tuple[str, Module]]:
    by_name: dict[str, list[str]] = {}
    for path in (*files, *folders):
        by_name.setdefault(posixpath.basename(path), []).append(path)
    suffixes = {re.escape(name.rpartition(".")[2]) for name in map(posixpath.basename, files)}
    may_name_a_file = re.compile(rf"\.(?:{'|'.join(suffixes)})[\"']")
    has_bare_names = any("." not in posixpath.basename(path) for path in files)
    beside_folders = set(map(posixpath.dirname, folders))
    for module in new.code.values() if by_name else ():
        # protobuf's generated code names its `.proto` file and does not read it.
        if is_auxiliary(module.name) or module.name.endswith("_pb2"):
            continue
        source, home = new.text(module.path), posixpath.dirname(module.path)
        looks_for_files = any(word in source for word in _FILE_FINDERS)
        is_near = looks_for_files and (has_bare_names or home in beside_folders)
        for string in short_strings(source) if is_near or may_name_a_file.search(source) else ():
            parts = [part for part in string.split("/") if part.strip(".")]
            for index, name in enumerate(parts):
                for path in by_name.get(name, ()):
                    tail = "/".join(p for p in parts[: index + 1] if not re.search("[{%]", p))
                    if path in folders or "." not in name:  # a bare word may be anything
                        is_meant = is_near and path == posixpath.join(home, tail)
                    else:
                        is_same_package = (
                            home.split("/")[0] in ("", path.split("/")[0]) or "/" not in path
                        )
                        is_meant = is_same_package and f"/{path}".endswith(f"/{tail}")
                    if is_meant:
                        yield path, module


def _size(old: Wheel, new: Wheel, max_growth: str | None) -> Change:
    growth = Counter[str]()
    for sign, wheel in ((-1, old), (1, new)):
        for member in wheel.members:
            # Versions and the hashes in bundled libraries' names differ in every release.
            name = re.sub(
                r"-[^/]*(?=\.(dist-info|data)/)|-[0-9a-f]{8}(?=[.-])", "", member.filename
            )
            growth[name] += sign * member.compress_size
    was, now = old.path.stat().st_size, new.path.stat().st_size
    largest = sorted(growth.items(), key=lambda item: (-abs(item[1]), item[0]))[:_MOST_LISTED]
    lines = [f"{'-+'[n > 0] + format_size(abs(n)):>11}  {name}" for name, n in largest if n]
    message = f"{format_size(was)} to {format_size(now)} ({now / was - 1:+.1%})."
    if max_growth and now > was * (1 + parse_share(max_growth)):
        message += f" It may grow by {max_growth}."
        hint = "Leave out what does not belong, or raise `max-growth`."
        return Change(Result("diff.size", new.name, Status.FAIL, message, hint, "\n".join(lines)))
    return harmless("diff.size", new.name, message, "\n".join(lines))
