"""The part of the audit that lies outside the wheels: the sdist, and the folder as a whole."""

from collections import Counter, defaultdict

from packaging.utils import canonicalize_name, canonicalize_version
from packaging.version import Version

from tftool.checks import define
from tftool.config import Config
from tftool.outcome import Outcome
from tftool.policy import WARN
from tftool.results import FileRecord, Result
from tftool.wheels.archive.folder import is_wheel_name
from tftool.wheels.archive.wheel import Wheel, release_of
from tftool.wheels.audit.sdist import ARCHIVE, audit_sdist
from tftool.wheels.projects.declared import name_in_any_file
from tftool.wheels.targets import Release

_COLLECTION = "it is another project's wheel, and the command is `audit` or `smoke`"

_FOLDER = define(
    "audit.folder",
    """A folder of wheels holds one release, and nothing else.

    `twine upload dist/*` uploads every file, including one that an earlier build left there. A
    file of an older version fails, and so does an sdist that has no wheel of its version.

    Projects may be released together if one requires another, or if their names start with the same
    word. The files of any other project do not belong there, although `audit` and `smoke` are also
    used on any collection of wheels.

    Fix: Empty the folder, and build again.
    """,
    {_COLLECTION: WARN},
)


def finish_audit(release: Release, config: Config, *, is_to_be_released: bool = False) -> Outcome:
    """Audit what a release has besides its wheels, and record that all its files were audited."""
    results = _audit_folder(release, is_to_be_released=is_to_be_released)
    if release.sdist_obstacle:
        reason = f"The sdist could not be fetched. {release.sdist_obstacle}"
        results.append(ARCHIVE.skipped(release.wheels[0].name, reason))
    for sdist in release.sdists:
        is_published = sdist in release.published_files
        results += audit_sdist(
            sdist, release.wheels, config, is_published=is_published, checkout=release.checkout
        )
    records = (
        FileRecord(file=each.file, sha256=each.sha256, stage="audit") for each in release.artifacts
    )
    return Outcome(tuple(results), records=tuple(records))


def _audit_folder(release: Release, *, is_to_be_released: bool) -> list[Result]:
    """Fail each file that is not part of the release."""
    if not (release.is_whole and release.wheels):
        return []
    newest: dict[str, Version] = {}
    for wheel in release.wheels:
        newest[wheel.name] = max(wheel.version, newest.get(wheel.name, wheel.version))
    main = name_in_any_file(release.target.home)
    if not main or main not in newest:
        file_counts = Counter(release_of(path)[0] for path in release.files)
        main = max(newest, key=lambda name: file_counts[name])
    related = _related_projects(main, release.wheels)
    results = []
    for path in release.files:
        project, version = release_of(path)
        if project not in related:
            message = f"{path.name} is of another project than {main}."
        elif version != canonicalize_version(newest[project]):
            message = f"{path.name} is of another version than {project} {newest[project]}."
        else:
            continue
        is_other_wheel = project not in related and is_wheel_name(path)
        facts = {_COLLECTION: is_other_wheel and not is_to_be_released}
        results.append(_FOLDER.found(project, message, facts, artifact=path.name))
    return results or [_FOLDER.passed(main)]


def _related_projects(main: str, wheels: list[Wheel]) -> set[str]:
    """Return the projects that are linked to `main` by requirements or by their names."""
    names = {wheel.name for wheel in wheels}
    links = defaultdict(set)
    for wheel in wheels:
        required = {canonicalize_name(each.name) for each in wheel.requirements}
        namesakes = {name for name in names if name.split("-")[0] == wheel.name.split("-")[0]}
        for other in (required & names) | namesakes:
            links[wheel.name].add(other)
            links[other].add(wheel.name)
    related, pending = {main}, [main]
    while pending:
        found = links[pending.pop()] - related
        related |= found
        pending += found
    return related
