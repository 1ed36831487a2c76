from functools import partial

import pytest

from support.releases import repack_pytest


@pytest.fixture(scope="session")
def wheels_of_pytest(tmp_path_factory):
    return repack_pytest(tmp_path_factory.mktemp("pytest"))


@pytest.fixture
def offline(wheels_of_pytest):
    return ["--no-index", "--find-links", wheels_of_pytest]


@pytest.fixture
def run_tests(tftool, offline):
    """`tftool test`, offline and with a JSON report."""
    return partial(tftool, "test", *offline, "--format", "json")
