import sys
from functools import partial

import pytest

from tftool.progress import silent
from tftool.wheels.envs.pythons import Pythons


@pytest.fixture(scope="session")
def installed_minors():
    pythons = Pythons(silent)
    return [minor for minor in pythons.minors if pythons.find(minor)]


@pytest.fixture
def oldest(installed_minors):
    if installed_minors[0] > 10:
        pytest.skip("needs a Python older than 3.11")
    return f"3.{installed_minors[0]}"


@pytest.fixture
def newest(installed_minors):
    if installed_minors[-1] <= max(sys.version_info.minor, 11):
        pytest.skip("needs a Python newer than this one")
    return f"3.{installed_minors[-1]}"


@pytest.fixture
def index(tmp_path):
    (tmp_path / "index").mkdir()
    return tmp_path / "index"


@pytest.fixture
def claims(tftool, index):
    """The gate's stage `claims`, offline and with a JSON report."""
    return partial(tftool.gate, "--only", "claims", "--find-links", index)


@pytest.fixture
def bounds(tftool, index):
    return partial(tftool, "bounds", "--no-index", "--find-links", index, "--format", "json")
