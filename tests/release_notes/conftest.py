import subprocess

import pytest

from support.wheels import write_files


class Repo:
    """Drives a project in a real git repository."""

    def __init__(self, tftool):
        self.tftool, self.folder = tftool, tftool.folder
        self.write(
            {"pyproject.toml": "[project]\nname = 'demo'\nversion = '1.1.0'\n", ".gitignore": "tmp"}
        )
        self.git("init", "-qb", "main")
        self.commit("Start")

    def git(self, *arguments):
        """Run git in the project, and return its output."""
        done = subprocess.run(["git", *arguments], cwd=self.folder, capture_output=True, check=True)
        return done.stdout.decode().strip()

    def write(self, files):
        """Write files into the project, without committing them."""
        write_files(self.folder, files)

    def commit(self, message, files=None, author="Author One <one@example.com>"):
        """Write the files, commit everything, and return the commit's hash."""
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", message, "--author", author)
        return self.git("rev-parse", "HEAD")

    def build(self, *flags):
        """Run `notes build` with a fixed date."""
        return self.tftool("notes", "build", "--date", "2026-03-04", *flags)

    def draft(self, *flags):
        """Return what `notes build --draft` prints. The command must succeed."""
        run = self.build("--draft", *flags)
        assert run.code == 0, run.stderr
        return run.stdout

    def check(self, *flags):
        """Run `notes check` with a JSON report."""
        return self.tftool("notes", "check", "--format", "json", *flags)

    def read(self, name="CHANGELOG.md"):
        """Return a file's text with its line endings unchanged."""
        return (self.folder / name).read_bytes().decode()

    @property
    def fragments(self):
        return sorted(p.name for p in (self.folder / "changelog.d").rglob("*") if p.is_file())


@pytest.fixture
def repo(tftool, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Author One")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "one@example.com")
    return Repo(tftool)
