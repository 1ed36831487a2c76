"""Rules and suites from another package."""

import random
import shutil
import tomllib

import pytest

from support.command import PROJECT
from support.wheels import make_wheel, write_files

EXAMPLE = PROJECT / "examples/plug-in"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The example, where the Python that runs tftool finds it."""
    site = tmp_path / "site"
    shutil.copytree(EXAMPLE / "acme_checks", site / "acme_checks")
    groups = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    files = {
        "entry_points.txt": "".join(
            f"[{g}]\nacme = {each['acme']}\n" for g, each in groups.items()
        ),
        "METADATA": "Metadata-Version: 2.1\nName: acme-checks\nVersion: 1.0\n",
    }
    write_files(site / "acme_checks-1.0.dist-info", files)
    monkeypatch.setenv("PYTHONPATH", str(site))
    return site / "acme_checks"


def change_rule(installed, old, new):
    text = (installed / "rules.py").read_text()
    assert old in text
    (installed / "rules.py").write_text(text.replace(old, new))


def with_a_log(folder, size=0):
    files = {"demo/__init__.py": "", "demo/a.log": random.Random(0).randbytes(size)}
    return make_wheel(folder, files)


def test_the_page_shows_the_example():
    assert (EXAMPLE / "acme_checks/rules.py").read_text() in (
        PROJECT / "docs/plug-ins.md"
    ).read_text()


def test_a_rule_is_run_explained_and_waived(tftool, installed, tmp_path):
    wheel = with_a_log(tmp_path)
    found = tftool("audit", wheel, "--format", "json").failed["acme.logs", "demo/a.log"]
    assert found["hint"] in tftool("explain", "acme.logs").stdout
    assert "acme.logs" in tftool("explain").stdout
    write_files(tmp_path, {"tftool.toml": "[[waive]]\nid = 'acme.logs'\nreason = 'Wanted'"})
    assert tftool("audit", wheel, "--strict").code == 0


def test_a_rule_runs_in_the_audits_own_process(tftool, installed, tmp_path):
    change_rule(installed, '"It is a log file."', 'len(scan.read(path)), "warn"')
    run = tftool.gate(with_a_log(tmp_path, 2_000_000), "--only", "audit")
    assert run.having("warn")["acme.logs", "demo/a.log"]["message"] == "2000000"


@pytest.mark.parametrize("size", [0, 2_000_000])
@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("from tftool.extend", "from nowhere", "plug-in acme of acme-checks"),
        ('"acme.logs"', '"smoke.logs"', "a name of your own"),
        ('("acme.logs")', "", "Give the rule an id"),
        ('log file.")', 'log file.", line="x")', "The rule acme.logs crashed"),
        ("Fix: ", "", "three paragraphs"),
        ("path.endswith", "path.ends_with", "The rule acme.logs crashed"),
        ("yield Finding", "yield ", "must yield a Finding"),
        ("yield Finding", "raise SystemExit", "The rule acme.logs crashed"),
    ],
)
def test_a_broken_plug_in_gives_no_pass(tftool, installed, tmp_path, size, old, new, said):
    change_rule(installed, old, new)
    run = tftool.gate(with_a_log(tmp_path, size), "--only", "audit")
    assert (run.code, said in " ".join(run.stderr.split())) == (3, True)


@pytest.mark.slow
def test_a_suite_runs_on_the_wheels_that_it_is_for(tftool, installed, tmp_path):
    def verdicts(name, code, *flags):
        files = {f"{name.replace('-', '_')}/__init__.py": code}
        return list(
            tftool.smoke(
                make_wheel(tmp_path, files, name=name.replace("-", "_")), *flags
            ).verdicts.values()
        )

    assert verdicts("acme-one", "SUPPORT = 'help@example.com'") == ["pass"]
    assert verdicts("acme-two", "") == ["fail"]
    assert verdicts("other", "") == []
    assert verdicts("other", "", "--suite", "acme") == ["fail"]


def test_a_suite_whose_files_were_not_packaged_gives_no_pass(tftool, installed, wheel):
    (installed / "suite/support.bats").unlink()
    run = tftool.smoke(wheel)
    assert (run.code, "suite.toml" in run.stderr) == (3, True)


@pytest.mark.parametrize("settings", ["wheels = ['*']", "wheel = []"])
def test_wrong_settings_name_the_plug_in(tftool, installed, wheel, settings):
    (installed / "suite/suite.toml").write_text(settings)
    for run in (tftool.smoke(wheel), tftool("doctor")):
        assert (run.code, "plug-in acme" in run.stderr) == (3, True)


def test_what_a_rule_prints_stays_out_of_the_report(tftool, installed, wheel):
    change_rule(installed, "    for path", "    print('looking')\n    for path")
    run = tftool("audit", wheel, "--format", "json")
    assert (run.result("acme.logs")["status"], "looking" in run.stderr) == ("pass", True)
