import pytest

from support.wheels import write_files
from tftool.wheels.projects.declared import is_built_from


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": "[project]\nname = 'My_Demo'"},
        {"pyproject.toml": "[tool.poetry]\nname = 'my-demo'"},
        {"pyproject.toml": "[tool.flit.metadata]\nmodule = 'my_demo'"},
        {"setup.cfg": "\ufeff[metadata]\r\nname = my.demo\r\n"},
        {"setup.py": "import setuptools\nsetuptools.setup(name='my-demo')"},
    ],
)
def test_a_project_owns_the_wheels_of_its_name_with_any_backend(tmp_path, files):
    write_files(tmp_path, files)
    names = ["my-demo", "my-demo-cpu", "my-demos", "other"]
    assert [name for name in names if is_built_from(name, tmp_path)] == names[:2]


@pytest.mark.parametrize("source", ["setup(name=NAME)", "print 'old'"])
def test_a_project_whose_name_cannot_be_read_owns_any_wheel(tmp_path, source):
    assert is_built_from("other", write_files(tmp_path, {"setup.py": source}))
