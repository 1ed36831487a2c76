"""Sets a framework up, once an import has failed because it was not."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import Any, Callable, Iterator

_DJANGOS_OWN = ("auth", "contenttypes", "sessions", "sites", "messages", "staticfiles")
_refused: dict[str, Exception] = {}


def raise_if_refused(module: str) -> None:
    """Raise the error for which a framework refused the part of the wheel that holds a module."""
    for name in sorted(_refused, key=len, reverse=True):
        if f"{module}.".startswith(f"{name}."):
            raise _refused[name] from None


def set_up_after(error: BaseException, package: str) -> bool:
    """Set up the framework that raised an error for a package. Return whether there is one."""
    set_up = {"django.core.exceptions": _set_up_django}.get(type(error).__module__)
    return bool(set_up and set_up(package))


def _set_up_django(package: str) -> bool:
    import django
    from django.apps import AppConfig, apps
    from django.conf import settings

    if apps.ready or apps.loading:
        return False
    if settings.configured or os.environ.get("DJANGO_SETTINGS_MODULE"):
        django.setup()
        return True
    settings.configure(
        SECRET_KEY="-",
        SITE_ID=1,
        STATIC_URL="/static/",
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    )
    names = [f"django.contrib.{each}" for each in _DJANGOS_OWN]
    names += ["django.contrib.admin.apps.SimpleAdminConfig", *_django_apps(package)]
    configs: dict[str, Any] = {}
    for name in names:
        try:
            config = AppConfig.create(name)
        except Exception as error:
            _refused[name] = error
        else:
            # One app's failure must not stop the others. Importing its module shows it again.
            config.import_models, config.ready = map(_quietly, (config.import_models, config.ready))
            configs.setdefault(config.label, config)
    settings.INSTALLED_APPS = [each.name for each in configs.values()]
    apps.populate(list(configs.values()))
    return True


def _django_apps(package: str) -> Iterator[str]:
    for site in sys.path:
        for folder, subfolders, files in sorted(os.walk(os.path.join(site, package))):
            name = os.path.relpath(folder, site).replace(os.sep, ".")
            is_app = {"apps.py", "models.py"}.intersection(files) or "models" in subfolders
            if is_app and "__init__.py" in files and ".test" not in name:
                yield name


def _quietly(function: Callable[[], Any]) -> Callable[[], None]:
    def call() -> None:
        with suppress(Exception):
            function()

    return call
