"""The part of the audit that lies outside the wheels: the sdist, and the folder as a whole."""

from tftool.config import Config
from tftool.outcome import Outcome
from tftool.results import FileRecord
from tftool.wheels.audit.folder import audit_folder
from tftool.wheels.audit.sdist import ARCHIVE, audit_sdist
from tftool.wheels.targets import Release


def finish_audit(release: Release, config: Config, *, is_to_be_released: bool = False) -> Outcome:
    """Audit what a release has besides its wheels, and record that all its files were audited."""
    results = audit_folder(release, is_to_be_released=is_to_be_released)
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
