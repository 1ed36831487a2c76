import os

import pytest
from hypothesis import settings

from support.command import Command
from support.releases import repack_pytest
from support.wheels import make_wheel

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def outside_github(monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def tftool(tmp_path, shared_cache):
    return Command(tmp_path, shared_cache)


@pytest.fixture
def own_cache(tftool, tmp_path):
    tftool.cache = tmp_path / "cache"
    return tftool.cache / "tftool-v1"


@pytest.fixture
def wheel(tmp_path):
    return make_wheel(tmp_path / "dist")


@pytest.fixture
def no_index_settings(monkeypatch, tmp_path):
    """As on a machine where neither pip nor uv has been set up."""
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_", "SSL_CERT", "REQUESTS_CA")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    monkeypatch.setenv("PIP_RETRIES", "1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


@pytest.fixture(scope="session")
def wheels_of_pytest(tmp_path_factory):
    return repack_pytest(tmp_path_factory.mktemp("pytest"))


@pytest.fixture
def offline(wheels_of_pytest):
    return ["--no-index", "--find-links", wheels_of_pytest]
