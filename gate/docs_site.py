"""What the MkDocs plug-in and the Sphinx extension share: cached pictures, and stale diagrams."""

import hashlib
import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from urllib.parse import unquote

import msgspec

from tftool.config import Config, DiagramConfig, load_config
from tftool.diagrams.drawio.xml import MAX_SIZE
from tftool.diagrams.inputs import DiagramProject
from tftool.diagrams.run import PICTURE, make_diagrams
from tftool.errors import TftoolError
from tftool.files import read_bytes, write_atomically
from tftool.gate.stages.table import stage_boxes
from tftool.outcome import Outcome
from tftool.results import Status
from tftool.waivers import conclude


def drawio_reference(address: str) -> tuple[str, str] | None:
    """Return the file and the page of an image such as `a.drawio#2`, or None for any other."""
    file, _, page = address.partition("#")
    is_local = "://" not in file and not file.startswith("//")
    return (file, unquote(page)) if is_local and file.lower().endswith(".drawio") else None


@dataclass(frozen=True)
class DocsSite:
    """Draws the pictures of one documentation site."""

    folder: Path
    """The folder of `mkdocs.yml` or `conf.py`."""
    cache: Path
    stencils: str | None

    def stale_diagrams(self) -> list[str]:
        """Return a warning for each configured diagram that no longer matches its source."""
        try:
            project = self._project()
            return _warnings(
                make_diagrams(project.config.diagram, project, check=True), project.config
            )
        except TftoolError as error:
            return [f"The diagrams cannot be checked: {error} {error.hint}".strip()]

    def picture(self, file: Path, page: str, suffix: str) -> tuple[Path | None, list[str]]:
        """Return a picture of the file's page, or None if it cannot be drawn, and warnings."""
        try:
            project = self._project()
            stem = re.sub(r"[^\w-]", "-", file.stem)
            picture = self.cache / f"{stem}-{self._fingerprint(file, page)}{suffix}"
            record = self.cache / "warnings" / f"{picture.name}.json"
            if not (picture.exists() and record.exists()):
                diagram = DiagramConfig(
                    source="render",
                    input=str(file.resolve()),
                    output=str(picture.resolve()),
                    page=page or None,
                    stencils=self.stencils and str((self.folder / self.stencils).resolve()),
                )
                outcome = make_diagrams([diagram], project, fresh=True)
                found = [each.message for each in outcome.results if each.id == PICTURE.id]
                write_atomically(record, msgspec.json.encode(found))
            messages = msgspec.json.decode(record.read_bytes(), type=list[str])
        except TftoolError as error:
            return None, [f"{error} {error.hint}".strip()]
        results = tuple(PICTURE.found(file.name, message) for message in messages)
        return picture, _warnings(Outcome(results), project.config)

    def _project(self) -> DiagramProject:
        """Return the nearest project at or above the site's folder."""
        folder = self.folder.resolve()
        has_settings = (
            each
            for each in (folder, *folder.parents)
            if (each / "tftool.toml").exists() or (each / "pyproject.toml").exists()
        )
        home = next(has_settings, folder)
        return DiagramProject(config=load_config(home), home=home, stage_boxes=stage_boxes)

    def _fingerprint(self, file: Path, page: str) -> str:
        libraries = sorted((self.folder / self.stencils).rglob("*.xml")) if self.stencils else []
        settings = (version("tftool"), page, [(str(p), p.stat().st_mtime_ns) for p in libraries])
        return hashlib.sha256(read_bytes(file, MAX_SIZE) + repr(settings).encode()).hexdigest()[:12]


def _warnings(outcome: Outcome, config: Config) -> list[str]:
    return [
        f"{each.id} {each.subject}: {each.message} {each.hint}"
        for each in conclude(outcome, config, is_partial=True).results
        if each.status in (Status.FAIL, Status.WARN)
    ]
