"""What tftool knows about particular packages. Each table is keyed by the package's name.

The checks themselves name no package. To teach them about another one, add a row here.
"""

import re
from collections.abc import Mapping


def _all(table: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(value for values in table.values() for value in values)


TEST_FRAMEWORKS = _all(
    {
        "pytest": ("pytest",),
        "nose": ("nose",),
        "hypothesis": ("hypothesis",),
        "absl-py": ("absl.testing",),
        "django": ("django.test",),
        "tensorflow": ("tensorflow.python.platform.test",),
        "twisted": ("twisted.trial",),
    }
)
"""Modules that only tests import. `unittest` is not here, because test runners import it too."""

BENCHMARK_FRAMEWORKS = _all(
    {"google-benchmark": ("google_benchmark",), "pyperf": ("pyperf",), "asv": ("asv_runner",)}
)
"""Modules that only benchmarks import."""

BUILD_TOOLS = _all(
    {
        "setuptools": ("setuptools", "distutils"),
        "numpy": ("numpy.distutils",),
        "scikit-build": ("skbuild",),
    }
)
"""Modules that a build script imports."""

REPLACING_DECORATORS = _all(
    {
        "click": ("command", "group", "option", "argument"),
        "pytest": ("fixture",),
        "celery": ("task",),
        "pluggy": ("hookimpl",),
    }
)
"""Decorators that hand a function to a framework. Users do not call it, so it has no signature."""

GENERATED_MODULE_ENDINGS = _all({"protobuf": ("_pb2",), "grpcio": ("_pb2_grpc",)})
"""The build makes such a module. It names the file that it came from, and never reads it."""

RUNTIME_MODULE_ENDINGS = _all({"mypy": ("__mypyc",)})
"""Such a module is a compiler's support code, which only the compiled modules import."""

GENERATED_API_PACKAGES = _all({"tensorflow": ("_api",)})
"""A package that takes its submodules from such a subpackage offers users no other submodules."""

ABI_MISMATCH_MESSAGES = _all({"numpy": ("binary incompatibility", "multiarray failed to import")})
"""What an import raises when an extension was built against another version of the package."""

PLATFORM_PREFIXES = _all({"psutil": ("ps",)})
"""What may come right before a system's name in the name of a module, as in `_pswindows`."""

SUPPLIED_LIBRARIES = {
    "torch": ("libtorch", "libc10", "libshm", "libcaffe2"),
    "pyarrow": ("libarrow", "libparquet"),
}
"""How the names start of the libraries that a dependency loads for the extensions built on it."""

DRIVER_LIBRARIES = _all(
    {
        "NVIDIA": ("libcuda.", "libnvidia-", "libnvcuvid"),
        "AMD": ("libamdhip",),
        "Intel": ("libze_loader",),
        "Khronos": ("libOpenCL", "libvulkan", "libEGL", "libOpenGL", "libGLX"),
        "rdma-core": ("libibverbs", "librdmacm"),
        "MPI": ("libmpi",),
    }
)
"""How the names start of the libraries that belong to the machine. No wheel may bundle them."""

IMPORT_NAMES = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "gitpython": "git",
    "opencv-python": "cv2",
    "pillow": "PIL",
    "protobuf": "google.protobuf",
    "pyopenssl": "OpenSSL",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
    "setuptools": "pkg_resources",
}
"""The module that a project installs, where its name does not suggest it."""

TEST_HELPERS = (
    *("absl-py", "ddt", "flaky", "freezegun", "hypothesis", "mock", "parameterized", "pretend"),
    *("pyfakefs", "pytest-asyncio", "pytest-mock", "pyyaml", "requests-mock", "responses"),
    *("setuptools", "six", "testfixtures", "testtools", "typing-extensions"),
)
"""What is installed for tests that import it, even if the project declares it nowhere.

No other name is guessed from an import, since a stranger may own that name on the index.
"""

PYTEST_PLUGIN_SIGNS = {
    "pytest-asyncio": r"asyncio_mode|mark\.asyncio",
    "pytest-benchmark": r"--benchmark-|def test\w*\(.*\bbenchmark\b",
    "pytest-cov": r"--cov\b",
    "pytest-django": r"DJANGO_SETTINGS_MODULE *=|mark\.django_db",
    "pytest-mock": r"\bmocker\.",
    "pytest-timeout": r"addopts.*--timeout|mark\.timeout",
    "pytest-xdist": r"addopts.* (-n|--numprocesses)",
}
"""What shows, in a suite's settings or code, that it needs a plug-in which it never imports."""

STANDARD_MODULE_SUPPLIERS = {"distutils": "setuptools"}
"""A project that stands in for a standard module, and is not named after it."""


def likely_modules(project: str) -> list[str]:
    """Return the modules that a project may install: `yaml` for `pyyaml`, `a.b` for `a-b`."""
    names = [project, re.sub(r"^(python3?-|py(?=\w{3})|django-)|-(python|py|binary)$", "", project)]
    modules = [name.replace("-", mark) for name in names for mark in ("_", ".", "")]
    return [*modules, IMPORT_NAMES.get(project, project).lower()]
