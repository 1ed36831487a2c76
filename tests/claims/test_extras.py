"""Installing the extras, and the warnings at import."""

import pytest

from support.releases import make_demo, make_versions
from support.wheels import write_files

pytestmark = pytest.mark.slow


@pytest.fixture
def with_extras(index, tmp_path):
    for name in ("plot", "sound", "lint"):
        make_versions(index, name, [1], lambda _: "name = 1")
    extras = {"viz": "plot", "audio": "sound", "dev": "lint"}
    requires = [f"{name}; extra == '{extra}'" for extra, name in extras.items()]
    more = [f"Provides-Extra: {extra}" for extra in extras]
    return lambda code, **options: make_demo(tmp_path, code, *requires, more=more, **options)


def test_an_extra_settles_the_warning_of_its_modules(tftool, index, with_extras):
    wheel = with_extras({"a": "import plot", "b": "import nowhere"})
    run = tftool.gate(wheel, "--find-links", index)
    assert list(run.having("warn")) == [("smoke.import", "nowhere")]
    assert "the extra viz" in run.having("skip")["smoke.import", "plot"]["message"]
    assert {r["subject"] for r in run.results if r["id"] == "claims.extra"} == {"viz", "audio"}


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("import plot, nowhere", "fail"),
        ("from plot import gone", "fail"),
        ("import plot; {}['SETTINGS']", "fail"),
        ("import plot, os; os.environ['SETTINGS']", "warn"),
        ("import plot, sound", "pass"),
    ],
)
def test_a_module_must_import_with_its_extra(claims, with_extras, code, status):
    assert claims(with_extras({"a": code})).result("claims.extra", "viz")["status"] == status


def test_an_extra_that_was_incomplete_before_only_warns(claims, with_extras):
    code = {"a": "import plot, nowhere"}
    run = claims(with_extras(code, version="1.1"), "--previous", with_extras(code))
    assert run.result("claims.extra", "viz")["status"] == "warn"


@pytest.mark.parametrize(
    ("setting", "why"), [("max-extra-size = 10", "the limit is"), ("budget = 1e-9", "budget")]
)
def test_an_extra_past_a_limit_is_a_skip(claims, with_extras, tmp_path, setting, why):
    write_files(tmp_path, {"tftool.toml": f"[claims]\n{setting}"})
    assert why in claims(with_extras("")).having("skip")["claims.extra", "viz"]["message"]


def test_only_a_new_warning_at_import_is_reported(claims, tmp_path):
    old = "import warnings; warnings.warn('since 1.0', DeprecationWarning)"
    new = old.replace("1.0", "1.1") + "; warnings.warn('fresh', PendingDeprecationWarning)"
    run = claims(make_demo(tmp_path, new, version="1.1"), "--previous", make_demo(tmp_path, old))
    found = run.having("warn")["claims.warning", "demo"]
    assert found["detail"] == "PendingDeprecationWarning: fresh"
