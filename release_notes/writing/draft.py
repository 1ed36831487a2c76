"""A changelog as it would be after a build, and saving it without losing anyone's edit."""

import os
from dataclasses import dataclass
from pathlib import Path

from tftool.errors import UsageError
from tftool.files import read_bytes, write_atomically
from tftool.release_notes.bump import Bump
from tftool.release_notes.changelog.document import MAX_SIZE


@dataclass(frozen=True)
class Draft:
    """Holds the changelog as it would be after the build. No file is touched until `save`."""

    file: Path
    before: str
    after: str
    section: str
    """The text of the release's section in `after`."""
    added: int
    """The number of new entries."""
    fragments: dict[Path, str]
    """The fragment files that `save` deletes, each with its text as it was read."""
    bump: Bump | None
    warnings: list[str]
    losses: list[str]
    """A message for each thing that `after` should have and lacks. With any, `save` refuses."""

    def save(self) -> None:
        """Write the changelog, and then delete the fragments that went into it."""
        if self.losses:
            lines = [f"  {loss}" for loss in self.losses]
            raise UsageError(
                "\n".join([f"Nothing was written, because {self.file} would be wrong:", *lines]),
                "Correct that, or write the entry by hand and delete its fragment.",
            )
        if self.after == self.before:
            self._refuse_changed_files()
        else:
            write_atomically(self.file, self.after.encode(), last_check=self._refuse_changed_files)
        unchanged = [path for path, text in self.fragments.items() if _has_text(path, text)]
        for path in unchanged:
            path.unlink(missing_ok=True)

    def _refuse_changed_files(self) -> None:
        # The changelog comes last, so that it is replaced right after it was compared.
        for path, text in [*self.fragments.items(), (self.file, self.before)]:
            if not _has_text(path, text):
                raise UsageError(
                    f"Nothing was written, because {path} changed while the notes were compiled.",
                    "Run the command again.",
                )


def _has_text(path: Path, text: str) -> bool:
    """Tell whether the file has exactly this text. A missing file counts as empty."""
    content = read_bytes(path, MAX_SIZE) if os.path.lexists(path) else b""
    return content == text.encode()
