from functools import partial

import pytest


@pytest.fixture
def run_tests(tftool, offline):
    """`tftool test`, offline and with a JSON report."""
    return partial(tftool, "test", *offline, "--format", "json")
