"""What the index would refuse, given the files that it has."""

import hashlib
import json
from datetime import UTC, datetime, timedelta

import pytest
from packaging.requirements import Requirement

from support.index import JSON, serve_index
from support.sdists import make_sdist
from support.wheels import make_wheel
from tftool.config import Config, IndexConfig
from tftool.progress import silent
from tftool.wheels.acquire.download import download
from tftool.wheels.acquire.published import refused_uploads
from tftool.wheels.envs.context import open_context
from tftool.wheels.envs.interpreters import find_interpreter

pytestmark = pytest.mark.usefixtures("no_index_settings")


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.setenv("TFTOOL_CACHE_DIR", str(tmp_path / "cache"))

    def ask(question, **options):
        with (
            serve_index(tmp_path / "index", **options) as (url, _),
            open_context(Config(index=IndexConfig(url)), silent) as context,
        ):
            return question(context)

    return ask


def refused(*files):
    return lambda c: [(r.subject, r.artifact) for r in refused_uploads(files, c, delivers=True)]


def page_of(path, **fields):
    file = {"filename": path.name, "url": f"/files/{path.name}", "hashes": {}} | fields
    return JSON, json.dumps({"files": [file]}).encode()


@pytest.mark.parametrize("hashes", [True, False])
def test_a_taken_name_with_other_contents(ask, tmp_path, hashes):
    same = make_wheel(tmp_path / "index")
    make_sdist(tmp_path / "index", {"old": ""})
    sdist, newer = make_sdist(tmp_path / "dist"), make_wheel(tmp_path / "dist", version="9.0")
    assert ask(refused(same, sdist, newer), hashes=hashes) == [("demo", sdist.name)]


@pytest.mark.parametrize(("days", "is_closed"), [(13, False), (15, True), (None, False)])
@pytest.mark.parametrize("kind", ["json", "html"])
def test_a_release_closes_after_14_days(ask, tmp_path, days, is_closed, kind):
    old = make_wheel(tmp_path / "index")
    time = f"{datetime.now(UTC) - timedelta(days):%Y-%m-%dT%H:%M:%S.%fZ}" if days else "never"
    digest = {"sha256": hashlib.sha256(old.read_bytes()).hexdigest()}
    options = {
        "json": {"page": page_of(old, hashes=digest, **{"upload-time": time})},
        "html": {"attributes": {old.name: f'data-upload-time="{time}"'}},
    }[kind]
    late, newer = make_sdist(tmp_path / "dist"), make_wheel(tmp_path / "dist", version="1.1")
    expected = [("closed release", late.name)] if is_closed else []
    assert ask(refused(old, late, newer), **options) == expected


def test_a_file_is_known_by_its_filename_and_not_by_its_url(ask, tmp_path):
    wheel = make_wheel(tmp_path / "built")
    (tmp_path / "index").mkdir()
    (tmp_path / "index/17").write_bytes(wheel.read_bytes())
    page = page_of(wheel, url="/files/17")
    path = ask(
        lambda context: download(Requirement("demo"), find_interpreter(), context), page=page
    )
    assert (path.name, path.read_bytes()) == (wheel.name, wheel.read_bytes())
    other = make_wheel(tmp_path / "dist", {"demo.py": ""})
    assert ask(refused(other), page=page) == [("demo", other.name)]
