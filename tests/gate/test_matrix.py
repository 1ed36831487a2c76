"""Which Pythons a wheel gets a job on."""

import pytest

from support.wheels import make_wheel
from tftool.gate.shards.matrix import plan_jobs
from tftool.wheels.archive.wheel import open_wheel

PYTHONS = ["3.9.1", "python3.10", "3.13", "3.13t", "3.15t", "pypy3.11"]


@pytest.mark.parametrize(
    ("tag", "required", "expected"),
    [
        ("py3-none-any", "", PYTHONS),
        ("py3-none-win_amd64", ">=3.9.2,<3.14", ["python3.10", "3.13", "3.13t", "pypy3.11"]),
        ("py313-none-any", "", ["3.13", "3.13t", "3.15t"]),
        ("cp310-abi3-macosx_11_0_arm64", "", ["python3.10", "3.13"]),
        ("cp39-abi3-win_amd64", "!=3.10.*", ["3.9.1", "3.13"]),
        ("cp315-abi3.abi3t-win_amd64", "", ["3.15t"]),
        ("cp313-cp313-win_amd64", "", ["3.13"]),
        ("cp313-cp313t-win_amd64", "", ["3.13t"]),
        ("cp313-none-win_amd64", "", ["3.13", "3.13t"]),
        ("cp39.cp310-none-any", ">=3.10", ["python3.10"]),
        ("pp311-pypy311_pp73-win_amd64", "", ["pypy3.11"]),
    ],
)
def test_a_wheel_gets_jobs_only_on_pythons_that_install_it(tmp_path, tag, required, expected):
    path = make_wheel(tmp_path, tag=tag, metadata=[f"Requires-Python: {required}"])
    assert [job.python for job in plan_jobs([open_wheel(path)], PYTHONS)] == expected


@pytest.mark.parametrize(
    ("tag", "required", "expected"),
    [
        ("cp330-abi3-win_amd64", "", "3.30"),
        ("cp330-abi3t-win_amd64", "", "3.30t"),
        ("cp36-abi3-win_amd64", "!=3.8.*,<3.10", "3.9"),
    ],
)
def test_a_wheel_that_fits_no_chosen_python_gets_one_that_it_fits(
    tmp_path, tag, required, expected
):
    path = make_wheel(tmp_path, tag=tag, metadata=[f"Requires-Python: {required}"])
    assert [job.python for job in plan_jobs([open_wheel(path)], ["pypy3.11"])] == [expected]
