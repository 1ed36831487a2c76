import pytest

from support.wheels import write_files
from tftool.config import load_config
from tftool.errors import UsageError

SETTINGS = """
previous = "auto"
[build]
command = ["bazel", "build"]
wheels = "bazel-bin/**/*.whl"
[audit]
max-size = { "*cpu*manylinux*" = "300MiB", "*" = "610MiB" }
[smoke]
python = ["3.11", "3.12"]
suites = ["tensorflow", "ci/smoke"]
constraints = ["limits.txt"]
[[waive]]
id = "smoke.script"
subject = "tensorboard"
reason = "Installed separately"
"""


def test_both_files_and_any_line_ends_give_the_same(tmp_path):
    nested = SETTINGS.replace("\n[[", "\n[[tool.tftool.")
    for table in ("build", "audit", "smoke"):
        nested = nested.replace(f"[{table}]", f"[tool.tftool.{table}]")
    plain = load_config(write_files(tmp_path, {"pyproject.toml": "[tool.tftool]" + nested}))
    windows = ("\ufeff" + SETTINGS.replace("\n", "\r\n")).encode()
    assert (
        load_config(write_files(tmp_path, {"pyproject.toml": "", "tftool.toml": windows})) == plain
    )
    assert plain.smoke.python == ("3.11", "3.12")
    assert plain.smoke.constraints == (str(tmp_path / "limits.txt"),)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[smoke]\nsuite = []", "unknown key 'smoke.suite'. Did you mean 'suites'?"),
        ("[Smoke]", "Did you mean 'smoke'?"),
        ("[smoke]\nfind_links = []", "Did you mean 'find-links'?"),
        ("[[waive]]\nid = 'smoke.test'\nreasn = 'x'", "Did you mean 'reason'?"),
        ("[[waive]]\nid = 'smoke.test'", "missing required field `reason`"),
        ("[[waive]]\nid = 'smoke.test'\nreason = ' '", "needs a reason"),
        ("[smoke]\npython = [3.10]", "Expected `str`, got `float` - at `smoke.python[0]`"),
        ("[smoke]\ntimeout = 0", "> 0.0 - at `smoke.timeout`"),
        ("[audit.max-size]\n'*' = 'big'", "'big' is not a size"),
        ("[smoke\n", "line 1"),
        ("strict = true".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, expected):
    with pytest.raises(UsageError) as error:
        load_config(write_files(tmp_path, {"tftool.toml": text}))
    assert expected in f"{error.value} {error.value.hint}"
    assert "tftool.toml" in str(error.value)


def test_two_configurations_are_ambiguous(tmp_path):
    with pytest.raises(UsageError, match="Both"):
        load_config(write_files(tmp_path, {"tftool.toml": "", "pyproject.toml": "[tool.tftool]"}))


@pytest.mark.parametrize("table", ["index", "smoke"])
def test_index_settings_are_read_from_either_table(tmp_path, table):
    (tmp_path / "tftool.toml").write_text(f"[{table}]\nno-index = true\nfind-links = ['a']")
    index = load_config(tmp_path).index
    assert (index.no_index, index.find_links) == (True, (str(tmp_path / "a"),))


def test_an_index_setting_in_both_tables_is_refused(tmp_path):
    (tmp_path / "tftool.toml").write_text("index.no-index = true\nsmoke.no-index = false")
    with pytest.raises(UsageError, match="under both"):
        load_config(tmp_path)
