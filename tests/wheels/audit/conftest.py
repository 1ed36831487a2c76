import pytest

from support.wheels import make_wheel
from tftool.config import Config
from tftool.wheels.audit import run
from tftool.wheels.targets import parse_target


class Audit:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, files=None, **options):
        """The failures and warnings of a new wheel, as `status id subject`."""
        return self.findings(make_wheel(self.folder, files, **options))

    def findings(self, path, config=None):
        self.results = run.audit([parse_target(str(path))], config or Config()).results
        found = [result for result in self.results if result.status in ("fail", "warn")]
        assert all(result.message and result.hint for result in found)
        self.text = "\n".join(f"{result.message}\n{result.detail}" for result in self.results)
        return sorted(f"{r.status} {r.id.removeprefix('audit.')} {r.subject}" for r in found)


@pytest.fixture
def audit(tmp_path, monkeypatch):
    monkeypatch.setenv("TFTOOL_CACHE_DIR", str(tmp_path / "cache"))
    # The requirements that a test does not put in this folder cannot be read.
    (tmp_path / "index").mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "index"))
    return Audit(tmp_path)
