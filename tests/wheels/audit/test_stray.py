import pytest


@pytest.mark.parametrize(
    ("path", "warns"),
    [
        *((name, True) for name in ["a.py.orig", "a.py.rej", "a.py~", ".a.py.swp", "#a.py#"]),
        *((name, True) for name in [".DS_Store", "._a.py", "a.bak"]),
        *((name, False) for name in ["pyproject.toml.orig", "Cargo.toml.orig", "tests/a.py.orig"]),
        *((name, False) for name in [".gitignore", "env.py", "origin"]),
    ],
)
def test_what_is_pointed_out(audit, path, warns):
    found = audit({"demo/__init__.py": "", f"demo/{path}": ""})
    assert found == ([f"warn stray-files demo/{path}"] if warns else [])


def test_a_tools_folder_is_one_finding(audit):
    files = dict.fromkeys(["demo/__init__.py", "demo/.git/HEAD", "demo/.git/refs/tests/a"], "")
    assert audit(files) == ["warn stray-files demo/.git/"]


def test_the_login_that_ci_leaves_in_a_checkout_fails(audit):
    config = "[http]\nextraheader = AUTHORIZATION: basic bWU6cHc="
    found = audit({"demo/__init__.py": "", "demo/.git/config": config})
    assert found == ["fail stray-files demo/.git/config", "warn stray-files demo/.git/"]
