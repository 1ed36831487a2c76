import pytest

from support.wheels import make_wheel
from tftool.config import DiffConfig
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.compare.run import Side, compare


@pytest.fixture
def changes(tmp_path):
    """What fails or warns between two wheels. A string is the source of `demo/__init__.py`."""

    def run(old, new, was=None, now=None, passes=False, **config):
        sides = []
        for version, files, options in (("1.0", old, was), ("2.0", new, now)):
            files = {"demo/__init__.py": files} if isinstance(files, str) else files
            files = {"demo/__init__.py": ""} | files
            sides.append(
                Side([open_wheel(make_wheel(tmp_path, files, version=version, **options or {}))])
            )
        results = [change.result for change in compare(*sides, DiffConfig(**config))]
        wanted = ("pass",) if passes else ("fail", "warn")
        return {r.subject: f"{r.status} {r.message}" for r in results if r.status in wanted}

    return run
