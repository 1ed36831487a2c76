"""A library that the wheel leaves to a requirement."""

import pytest

from support.binaries import elf, macho, pe
from support.index import closed_port, serve_index
from support.wheels import make_wheel
from tftool.config import Config, IndexConfig
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.audit.run import audit_wheels
from tftool.wheels.envs.index import transport

LINUX, MAC = "cp311-cp311-manylinux_2_17_x86_64", "cp311-cp311-macosx_11_0_arm64"
WINDOWS = "cp311-cp311-win_amd64"
A, COMMAND = "demo/a.abi3.so", "demo-1.0.data/scripts/tool"
LOOKS = {A: elf(needed=["libx.so"], rpath="$ORIGIN/../engine/lib")}
DOES_NOT_LOOK = {A: elf(needed=["libx.so"])}
ENGINE = {"engine/__init__.py": "", "engine/lib/libx.so": elf()}


def requiring(*requirements):
    extras = ["Provides-Extra: docs", "Provides-Extra: fast"]
    return [*extras, *(f"Requires-Dist: {each}" for each in requirements)]


@pytest.fixture
def publish(tmp_path):
    def run(name, files, *requirements, tag=LINUX, **more):
        metadata = requiring(*requirements)
        return make_wheel(tmp_path / "index", files, name=name, tag=tag, metadata=metadata, **more)

    return run


@pytest.fixture
def verdicts(audit):
    def run(files, *requirements, tag=LINUX):
        audit({"demo/__init__.py": ""} | files, tag=tag, metadata=requiring(*requirements))
        return [each.status.value for each in audit.results if each.id == "audit.libraries"]

    return run


@pytest.mark.parametrize(
    ("requirement", "verdict"),
    [
        ("engine<2", "pass"),
        ("engine", "fail"),
        ("engine<2; extra == 'fast'", "warn"),
        ("engine<2; extra == 'docs'", "fail"),
        ("engine<2; sys_platform == 'win32'", "fail"),
        ("engine<2; python_version < '3.11'", "fail"),
        ("host", "fail"),
        ("host[gpu]", "pass"),
    ],
)
def test_the_version_that_users_get_must_have_it(publish, verdicts, requirement, verdict):
    publish("engine", ENGINE)
    publish("engine", {"engine/lib/libx.so.2": elf()}, version="2.0")
    publish("engine", ENGINE, version="3.0rc1")
    publish("host", None, "engine==1.0; extra == 'gpu'", "demo", tag="py3-none-any")
    assert verdicts(LOOKS, requirement) == [verdict]


@pytest.mark.parametrize(
    "tag",
    [
        "cp311-cp311-manylinux_2_17_aarch64",
        "cp311-cp311-musllinux_1_2_x86_64",
        "cp312-abi3-manylinux_2_17_x86_64",
        MAC,
    ],
)
def test_a_wheel_for_another_machine_proves_nothing(publish, verdicts, tag):
    publish("engine", None, tag="py3-none-any")
    publish("engine", ENGINE, tag=tag, version="2.0")
    assert verdicts(LOOKS, "engine") == ["fail"]


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        ("import engine\nfrom . import a", "warn"),
        ("from . import core, a", "warn"),
        ("import host\nfrom .a import run", "warn"),
        ("import_module('engine')\nfrom . import a", "warn"),
        ("def run():\n from . import a", "warn"),
        ("from . import a\nimport engine", "fail"),
        ("from . import a, core", "fail"),
        ("if TYPE_CHECKING:\n import engine\nfrom . import a", "fail"),
        ("import other\nfrom . import a", "fail"),
    ],
)
def test_a_copy_elsewhere_has_to_be_imported_first(publish, verdicts, code, verdict):
    publish("engine", ENGINE)
    publish("host", None, "engine")
    publish("other", None)
    files = DOES_NOT_LOOK | {"demo/__init__.py": code, "demo/core.py": "import engine.runtime"}
    assert verdicts(files, "host", "other") == [verdict]


def test_an_import_serves_neither_a_command_nor_a_fixed_path(publish, verdicts):
    publish("engine", {"engine/__init__.py": "", "engine/libx.dylib": ""}, tag=MAC)
    for name, link, verdict in [
        (A, "@rpath/libx.dylib", "warn"),
        (A, "@loader_path/../engine/libx.dylib", "pass"),
        (A, "@loader_path/libx.dylib", "fail"),
        (A, "/build/libx.dylib", "fail"),
        (COMMAND, "@rpath/libx.dylib", "fail"),
    ]:
        binary = macho("arm64", needed=[link], program=name == COMMAND)
        assert verdicts({name: binary, "demo/b.py": "import engine"}, "engine", tag=MAC) == [
            verdict
        ]


def test_windows_needs_the_requirements_folder_added(publish, verdicts):
    publish("engine", {"engine-1.0.data/data/Library/bin/X.dll": pe()}, tag=WINDOWS)
    files = {"demo/a.pyd": pe(needed=["x.dll"])}
    assert verdicts(files, "engine", tag=WINDOWS) == ["fail"]
    adds_folder = {"demo/__init__.py": "os.add_dll_directory(folder)"}
    assert verdicts(files | adds_folder, "engine", tag=WINDOWS) == ["warn"]
    publish("hooked", {"hooked.pth": "import hook", "hooked/x.dll": pe()}, tag=WINDOWS)
    publish("hook-only", {"hook.pth": "import hook"}, tag=WINDOWS)
    assert verdicts(files, "hooked", tag=WINDOWS) == ["warn"]
    assert verdicts(files, "engine", "hook-only", tag=WINDOWS) == ["fail"]


def test_a_requirement_that_was_read_and_lacks_it_is_no_excuse(publish, verdicts):
    files = {"demo/__init__.py": "import engine", A: elf(needed=["libengine.so"])}
    assert verdicts(files, "engine") == ["warn"]
    publish("engine", ENGINE)
    assert verdicts(files, "engine") == ["fail"]


@pytest.mark.parametrize(
    ("needed", "rpath", "code", "requirement", "expected"),
    [
        (["libengine.so"], None, "", "engine", ["fail"]),
        (["libengine.so", "libssl.so.3"], None, "import engine", "engine", ["warn", "fail"]),
        (["libdemo-c.so"], "$ORIGIN", "import demo_data", "demo-data>=1", ["fail"]),
        (["libssl.so.3", "libx.so"], "$ORIGIN", "", "demo-core==1.0", ["fail", "warn"]),
        (["libx.so"], "$ORIGIN/../engine/lib", "", "engine", ["warn"]),
        (["libx.so"], "$ORIGIN/../build", "import engine", "engine", ["fail"]),
        (["libyaml-0.so.2"], None, "import yaml", "pyyaml", ["fail"]),
        (["libtensorflow_framework.so.2"], None, "", "tensorflow-cpu", ["warn"]),
        (["libtorchdemo.so"], None, "", "torch", ["fail"]),
        (["libcublas.so.12"], None, "", "cuda-bindings", ["warn"]),
        (["libcublas.so.12"], None, "", "torch; extra == 'docs'", ["fail"]),
        (["librocksdb.so.9"], None, "", "torch", ["fail"]),
    ],
)
def test_a_requirement_that_cannot_be_read(verdicts, needed, rpath, code, requirement, expected):
    files = {"demo/__init__.py": code, A: elf(needed=needed, rpath=rpath)}
    assert verdicts(files, requirement) == expected


def verdict_with(url, *paths):
    config = Config(index=IndexConfig(index_url=url))
    results = audit_wheels(list(map(open_wheel, paths)), config, ()).results
    return next(each.status.value for each in results if each.id == "audit.libraries")


@pytest.fixture
def plug_in(tmp_path, no_index_settings):
    return make_wheel(tmp_path, LOOKS, tag=LINUX, metadata=requiring("engine"))


@pytest.mark.parametrize(
    ("ranges", "most", "verdict"), [(True, 0, "pass"), (False, 10**6, "pass"), (False, 0, "warn")]
)
def test_only_the_ends_of_a_large_wheel_are_fetched(
    publish, plug_in, monkeypatch, ranges, most, verdict
):
    monkeypatch.setattr(transport, "_BLOCK", 300)
    monkeypatch.setattr(transport, "_MOST_WITHOUT_RANGES", most)
    engine = publish("engine", ENGINE | {"engine/data": bytes(100_000)})
    with serve_index(engine.parent, ranges=ranges) as (url, requested):
        assert verdict_with(url, plug_in) == verdict
    assert len(requested) < 10


@pytest.mark.parametrize("trouble", ["bad file", "file gone", "cut", "sign-in"])
def test_an_index_in_trouble_gives_a_warning(publish, plug_in, trouble):
    with serve_index(publish("engine", ENGINE).parent, trouble=trouble) as (url, _):
        assert verdict_with(url, plug_in) == "warn"


def test_a_wheel_of_the_same_run_needs_no_index(publish, plug_in):
    with closed_port() as address:
        url = f"http://{address}/simple"
        assert verdict_with(url, plug_in) == "warn"
        assert verdict_with(url, plug_in, publish("engine", ENGINE)) == "pass"


def test_the_index_is_not_asked_about_a_wheel_that_lacks_nothing(tmp_path, no_index_settings):
    wheel = make_wheel(tmp_path, {A: elf()}, tag=LINUX, metadata=requiring("engine"))
    with serve_index(tmp_path) as (url, requested):
        assert verdict_with(url, wheel) == "pass"
    assert requested == []
