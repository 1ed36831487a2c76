"""What tftool knows about particular packages. Each table is keyed by the package's name.

The checks themselves name no package. To teach them about another one, add a row here.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple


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

SET_UP_ERRORS = re.compile(
    r"django\.core\.exceptions\.(ImproperlyConfigured: .*(setting|[A-Z_]{4})|AppRegistryNotReady)"
    r"|AttributeError: ('Settings' object|module 'django\.conf\.global_settings') has no attribute"
    r"|django\.db\.utils\.|LookupError: No installed app"
    r"|RuntimeError: Model class \S+ doesn't declare an explicit app_label"
)
"""What a framework raises for code that needs the settings or the database of a real site."""

GPU_TOOLKIT_LIBRARIES = _all(
    {
        "CUDA": (
            *("cudart", "cublas", "cudnn", "cufft", "cufile", "cupti", "curand", "cusolver"),
            *("cusparse", "cutensor", "nccl", "npp", "nvinfer", "nvjitlink", "nvjpeg", "nvrtc"),
        ),
        "ROCm": (
            *("hip", "miopen", "rccl", "rocblas", "rocfft", "rocm", "rocprof", "rocrand"),
            *("rocsolver", "rocsparse", "roctracer", "roctx"),
        ),
        "torch": ("c10_cuda.", "c10_hip.", "torch_cuda.", "torch_hip."),
    }
)
"""How the names start of what a build for GPUs leaves to its users, as it is too large to bundle.

In this table and the next three, a library's name is in lower case and without `lib`.
"""

GPU_PROJECTS = re.compile(r"cuda|gpu|cu\d\d|nvidia|rocm|^torch$")
"""A wheel is a build for GPUs if this matches its name or that of a requirement."""

SUPPLIED_LIBRARIES = {
    "torch": ("torch.", "torch_cpu.", "torch_python.", "c10.", "shm.", "gomp", "omp.", "iomp5"),
    "pyarrow": ("arrow", "parquet"),
    "tensorflow": ("tensorflow_framework.", "tensorflow_cc.", "_pywrap_tensorflow"),
    "intel-openmp": ("iomp5",),
    "mkl": ("mkl", "iomp5", "tbb"),
    "msvc-runtime": ("msvcp", "vcomp", "concrt"),
    "pywin32": ("pywintypes", "pythoncom"),
    "pyqt5": ("qt",),
    "pyqt6": ("qt",),
    "pyside6": ("qt", "pyside", "shiboken"),
}
"""How the names start of the libraries that a dependency loads for the extensions built on it.

It is used only if the dependency's wheel cannot be read. A row also holds for the projects whose
names go on after a dash, such as `tensorflow-cpu`.
"""

DRIVER_LIBRARIES = _all(
    {
        "NVIDIA": ("cuda.", "nvcuda.", "nvidia-", "nvml.", "nvcuvid"),
        "AMD": ("amdhip",),
        "Intel": ("ze_loader",),
        "Khronos": ("opencl", "vulkan", "egl", "opengl", "glx"),
        "rdma-core": ("ibverbs", "rdmacm"),
        "MPI": ("mpi.", "mpi_", "pmpi.", "mpich", "mpicxx", "mpifort", "msmpi.", "impi."),
        "Java": ("jvm.",),
        "Npcap": ("wpcap.", "packet."),
    }
)
"""How the names start of the libraries that belong to the machine. No wheel may bundle them."""

OPENMP_LIBRARIES = _all({"LLVM": ("omp.",)})
"""Wheels for macOS leave this out on purpose, since two copies in one process crash."""


class AbiChange(NamedTuple):
    """A release of a package that cannot load extensions which were built against older ones."""

    version: str
    oldest_python: tuple[int, int]
    old_marks: tuple[bytes, ...]
    """An extension that uses the package's C API has one of these strings."""
    new_mark: bytes
    """One that was built against this version or a later one has this string too."""


ABI_CHANGES = {
    "numpy": AbiChange(
        version="2",
        oldest_python=(3, 9),
        old_marks=(b"numpy.core._multiarray_umath\0", b"numpy.core.multiarray\0"),
        new_mark=b"numpy._c",  # compilers cut a short string into pieces of eight bytes
    )
}

EXTENSION_MARKS = (
    *(mark for each in ABI_CHANGES.values() for mark in (*each.old_marks, each.new_mark)),
    *(f"{ending}\0".encode() for ending in RUNTIME_MODULE_ENDINGS),
)
"""All the strings that the audit looks for in extension modules."""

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
    "pytest-django": r"DJANGO_SETTINGS_MODULE *=|mark\.django_db|settings\.configure\(",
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
