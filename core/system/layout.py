"""Where a system keeps Pythons, scripts and settings, and which variables programs need."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from packaging import tags

_IS_WINDOWS = sys.platform == "win32"

VENV_SCRIPTS = "Scripts" if _IS_WINDOWS else "bin"
VENV_PACKAGES = "Lib/site-packages" if _IS_WINDOWS else "lib/*/site-packages"
PROGRAM_SUFFIX = ".exe" if _IS_WINDOWS else ""
PROGRAM_STARTS = () if _IS_WINDOWS else (b"\x7fELF", b"\xcf\xfa")
"""The first bytes of a program that needs no suffix."""
VENV_PYTHON = f"{VENV_SCRIPTS}/python{PROGRAM_SUFFIX}"
INSTALLED_PYTHON = "python.exe" if _IS_WINDOWS else "bin/python"
"""Where the program lies in the folder of a Python that is no venv."""
VENV_FLAGS = ("--relocatable",) if _IS_WINDOWS else ()
"""For `uv venv`. Its launchers are programs there, so a copy's paths cannot be rewritten."""

SHORT_TEMPORARY_FOLDER = None if _IS_WINDOWS else Path("/tmp")

SYSTEM_VARIABLES = (
    r"SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|PATHEXT|OS|USERNAME|COMPUTERNAME|NUMBER_OF_PROCESSORS"
    r"|PROCESSOR_\w+|(COMMON)?PROGRAM(FILES|W6432|DATA)(\(\w+\))?|ALLUSERSPROFILE"
    if _IS_WINDOWS
    else r"USER|LOGNAME|SDKROOT|DEVELOPER_DIR|LD_LIBRARY_PATH|DYLD_\w+"
)
"""A pattern for those that programs need to start, and to find the system's libraries."""
BUILD_VARIABLES = (
    r"USERPROFILE|HOME(DRIVE|PATH)?|(LOCAL)?APPDATA|TE?MP|INCLUDE|LIB|LIBPATH|DISTUTILS_USE_SDK"
    r"|VSCMD_\w+|V[SC]\w*(INSTALLDIR|TOOLSVERSION)|WINDOWSSDK\w+"
    if _IS_WINDOWS
    else r"HOME|TMPDIR|SHELL|XDG_(CACHE|CONFIG|DATA|STATE)_HOME"
)
"""A pattern for those with which installers and compilers find the user's folders and tools."""

UTF8_LOCALE = {"win32": {}, "darwin": {"LANG": "en_US.UTF-8"}}.get(
    sys.platform, {"LANG": "C.UTF-8"}
)
UTF8_OUTPUT = {"PYTHONIOENCODING": "utf-8"} if _IS_WINDOWS else {}
"""Has Python print to a pipe all that it could print to a console. Files keep their encoding."""


def home_variables(home: Path) -> dict[str, str]:
    """Return the variables that make a folder the user's home, and create what they name."""
    folders = {"HOME": home}
    if _IS_WINDOWS:
        data = {"APPDATA": home / "AppData/Roaming", "LOCALAPPDATA": home / "AppData/Local"}
        folders |= {"USERPROFILE": home, **data}
    for folder in folders.values():
        folder.mkdir(parents=True, exist_ok=True)
    return {name: str(folder) for name, folder in folders.items()}


def temporary_variables(folder: Path) -> dict[str, str]:
    """Return the variables that make programs keep their temporary files in a folder."""
    return dict.fromkeys(("TMPDIR", "TEMP", "TMP") if _IS_WINDOWS else ("TMPDIR",), str(folder))


def command_for_script(script: Path, python: Path) -> list[Path]:
    """Return the command that starts an installed script. Windows reads no `#!` line."""
    return [python, script] if _IS_WINDOWS and script.suffix.lower() != ".exe" else [script]


def pyenv_versions() -> Path:
    """Return the folder that holds pyenv's Pythons."""
    default = Path.home() / (".pyenv/pyenv-win" if _IS_WINDOWS else ".pyenv")
    return Path(os.environ.get("PYENV_ROOT") or default, "versions")


def usual_python_folders() -> Iterator[Path]:
    """Yield the folders in which Python's own installers leave programs that PATH may lack."""
    patterns = {
        "LOCALAPPDATA": ("Programs/Python/Python3*", "Python/pythoncore-3*"),
        "PROGRAMFILES": ("Python3*",),
    }
    for name, folders in patterns.items() if _IS_WINDOWS else ():
        for pattern in folders if name in os.environ else ():
            yield from sorted(Path(os.environ[name]).glob(pattern))


def pythons_in(folder: Path) -> Iterator[tuple[int, Path]]:
    """Yield each CPython in a folder of programs, with its minor version."""
    for path in folder.glob("python3*"):
        if found := re.fullmatch(r"python3(\d\d?)\.dll|python3\.(\d\d?)(\.exe)?", path.name):
            yield int(found[1] or found[2]), folder / "python.exe" if found[1] else path


def wheel_platforms(machine: str, built_for: str) -> list[str]:
    """Return the platform tags of a Python, which may be for another processor than tftool's.

    The arguments are its `platform.machine()` and its `sysconfig.get_platform()`.
    """
    if sys.platform == "darwin":
        return list(tags.mac_platforms(arch=machine))
    return [built_for.replace("-", "_")] if _IS_WINDOWS else list(tags.platform_tags())


def settings_folders() -> list[Path]:
    """Return the folders for the settings of uv and pip: the user's, then the system's."""
    if _IS_WINDOWS:
        user = os.environ.get("APPDATA") or Path.home() / "AppData/Roaming"
        return [Path(user), Path(os.environ.get("PROGRAMDATA") or "C:/ProgramData")]
    system = os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg"
    user = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return [Path(user), *map(Path, system.split(":"))]


def uv_settings_folders() -> list[Path]:
    """Return the folders in which uv looks for `uv.toml`, the strongest first."""
    return [each / "uv" for each in settings_folders() + ([] if _IS_WINDOWS else [Path("/etc")])]


def pip_settings_files() -> tuple[list[Path], list[Path], Path]:
    """Return the system's, the user's and the venv's files for pip, each the weakest first."""
    (user, *system), home = settings_folders(), Path.home()
    name = "pip.ini" if _IS_WINDOWS else "pip.conf"
    of_system = [folder / "pip" for folder in system]
    of_user = [home / ("pip" if _IS_WINDOWS else ".pip"), user / "pip"]
    if sys.platform == "darwin":
        of_system.append(Path("/Library/Application Support/pip"))
        of_user.append(home / "Library/Application Support/pip")
    of_system += [] if _IS_WINDOWS else [Path("/etc")]
    of_venv = Path(os.environ.get("VIRTUAL_ENV", sys.prefix), name)
    return [each / name for each in of_system], [each / name for each in of_user], of_venv
