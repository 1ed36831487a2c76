import os

from support.wheels import write_files
from tftool.wheels.store.installed import Distribution
from tftool.wheels.store.seals import changed_files, seal_new_files

FILES = {"a.py": "", "a-1.dist-info/WHEEL": "", "a-1.dist-info/RECORD": "a.py\na-1.dist-info/WHEEL"}


def test_a_write_during_another_runs_install_is_not_sealed(tmp_path):
    site = write_files(tmp_path / "lib/python/site-packages", FILES)
    for number, name in enumerate(FILES):
        os.link(site / name, tmp_path / f"cached {number}")
    installed = [Distribution(site / "a-1.dist-info")]
    assert (seal_new_files(installed, 0), changed_files(installed)) == ([], [])
    (site / "a.py").write_text("changed")
    assert [distribution.name for distribution in seal_new_files(installed, 0)] == ["a"]
    assert changed_files(installed) == ["a.py"]
