import pytest

from support.wheels import make_wheel
from tftool.config import Config, DiffConfig
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.compare.run import compare
from tftool.wheels.targets import Release, parse_target


@pytest.fixture
def changes(tmp_path):
    """What fails or warns between two wheels. A string is the source of `demo/__init__.py`."""

    def run(old, new, was=None, now=None, passes=False, **config):
        releases = []
        for version, files, options in (("1.0", old, was), ("2.0", new, now)):
            files = {"demo/__init__.py": files} if isinstance(files, str) else files
            files = {"demo/__init__.py": ""} | files
            path = make_wheel(tmp_path, files, version=version, **options or {})
            releases.append(Release(parse_target(str(path)), [open_wheel(path)]))
        results = compare(*releases, Config(diff=DiffConfig(**config))).results
        wanted = ("pass",) if passes else ("fail", "warn")
        return {r.subject: f"{r.status} {r.message}" for r in results if r.status in wanted}

    return run
