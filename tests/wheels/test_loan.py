"""Who may have one of the run's venvs."""

import pytest

from tftool.wheels.envs.loan import Loan
from tftool.wheels.envs.venv import Venv


@pytest.fixture
def loan(tmp_path):
    venv = Venv(tmp_path, None)
    assert venv.contents == set()
    return Loan(venv)


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("second", [False, True])
def test_two_have_it_at_once_only_if_both_may_share(loan, first, second):
    with loan.borrow(may_share=first) as has_first, loan.borrow(may_share=second) as has_second:
        assert (has_first, has_second) == (True, first and second)
    with loan.borrow(may_share=False) as afterwards:
        assert afterwards


@pytest.mark.parametrize(("file", "is_lent"), [("a.pyc", True), ("a.py", False)])
def test_nobody_gets_it_once_a_job_has_left_a_file(loan, tmp_path, file, is_lent):
    with loan.borrow(may_share=True):
        (tmp_path / file).touch()
    for _ in range(2):
        with loan.borrow(may_share=True) as found:
            assert found == is_lent
