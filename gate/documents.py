"""The gate's stages that read the project's own files: its notes and its diagrams."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from packaging.version import Version

from tftool.config import Config, NotesConfig
from tftool.errors import UsageError
from tftool.progress import Progress, step
from tftool.release_notes.breaks import mentions_since, sections_for
from tftool.release_notes.build import open_changelog
from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.changelog.excerpt import Query, excerpt
from tftool.release_notes.changelog.titles import parse_version
from tftool.release_notes.check import check_files
from tftool.release_notes.gather import gather
from tftool.release_notes.project import Project, load_project
from tftool.release_notes.sources.fragments import read_fragments
from tftool.results import Attachment, Result, Status, skipped_stage
from tftool.text import printable, shorten
from tftool.wheels.acquire.build import declared_name, is_built_from
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.change import Change

_LARGEST_PICTURE = 2 * 1024**2


@dataclass(frozen=True)
class Documents:
    home: Path
    config: Config
    wheels: Sequence[Wheel]
    attachments: list[Attachment]
    """Gains what the HTML report shows of them."""

    @cached_property
    def _project(self) -> Project:
        return load_project(self.home, self.config.notes)

    @cached_property
    def _read(self) -> tuple[Changelog, UsageError | None]:
        """A changelog that cannot be read must not stop the other stages."""
        project = self._project
        try:
            return open_changelog(project), None
        except UsageError as error:
            return Changelog("", "md"), error

    @property
    def _changelog(self) -> Changelog:
        return self._read[0]

    @property
    def _own_wheel(self) -> Wheel | None:
        return next((each for each in self.wheels if is_built_from(each.name, self.home)), None)

    @property
    def _why_foreign(self) -> str:
        is_foreign = self.wheels and not self._own_wheel
        return f"The files here are those of {declared_name(self.home)}." if is_foreign else ""

    @property
    def _version(self) -> Version | None:
        return (
            wheel.version
            if (wheel := self._own_wheel)
            else parse_version(self._project.version or "")
        )

    def excuse(self, changes: Sequence[Change], previous: Version) -> list[Result]:
        """A break that the notes name passes."""
        version = self._version
        if self._why_foreign or not version or not any(change.note for change in changes):
            return [change.result for change in changes]
        pending = (
            gather(self._project, self._changelog, None).entries if version.is_devrelease else None
        )
        mentions = mentions_since(self._changelog, previous, version, pending)
        results = []
        for change in changes:
            result = change.result
            if change.note and result.status is Status.FAIL and (entry := mentions.cover(change)):
                message = f"The notes name it. {result.message}"
                result = replace(
                    result, status=Status.PASS, message=message, hint="", detail=shorten(entry)
                )
            results.append(result)
        return results

    def check_notes(self, progress: Progress) -> list[Result]:
        with step(progress, "Check the notes"):
            return self._check_notes()

    def _check_notes(self) -> list[Result]:
        if self._why_foreign:
            return [skipped_stage("notes", self._why_foreign)]
        fragments, version = read_fragments(self._project), self._version
        is_configured = self.config.notes != NotesConfig() or self._project.towncrier
        if error := self._read[1]:
            status = Status.FAIL if is_configured or fragments.entries else Status.WARN
            return [
                Result("notes.section", self._project.file.name, status, str(error), error.hint)
            ]
        if not (
            is_configured or self._changelog.releases or fragments.entries or fragments.problems
        ):
            return [skipped_stage("notes", "The project has no changelog with releases in it.")]
        if version and (sections := sections_for(self._changelog, version)):
            text = printable(excerpt(self._changelog, sections, Query(), with_titles=False))
            self.attachments.append(Attachment("notes", printable(sections[0].title.text), text))
        released = version if version and not version.is_devrelease else None
        return check_files(self._project, self._changelog, fragments, released)

    def check_diagrams(self, progress: Progress) -> list[Result]:
        if self._why_foreign or not self.config.diagram:
            return [skipped_stage("diagram", self._why_foreign or "No diagram is configured.")]
        from tftool.diagrams.gather import Gatherer  # slow to import, and often not needed
        from tftool.diagrams.output import DiagramFile
        from tftool.diagrams.run import make_diagrams

        gatherer = Gatherer(self.config, self.home, progress, self._own_wheel)
        results = make_diagrams(self.config.diagram, gatherer, check=True)
        for diagram in self.config.diagram:
            path = self.home / diagram.output
            if (
                os.path.isfile(path)
                and path.stat().st_size <= _LARGEST_PICTURE
                and (url := DiagramFile(path).preview())
            ):
                self.attachments.append(Attachment("diagram", printable(diagram.output), url))
        return results
