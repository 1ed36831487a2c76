"""The probe that lists what a Django app's models have and its migrations do not create."""

from __future__ import annotations

from .importing import load


def answer(app: str) -> list[str]:
    """Return the models, and the fields as `Model.field`."""
    load(f"{app}.models")
    from django.apps import apps
    from django.db.migrations.loader import MigrationLoader
    from django.db.migrations.state import ModelState

    migrated, lacking = MigrationLoader(None, ignore_no_migrations=True).project_state().models, []
    for model in apps.get_containing_app_config(app).get_models():
        if model._meta.managed and not model._meta.proxy:
            stored = migrated.get((model._meta.app_label, model._meta.model_name))
            fields = dict(ModelState.from_model(model).fields)
            new = [name for name in fields if stored and name not in dict(stored.fields)]
            lacking += [f"{model.__name__}.{name}" for name in new] if stored else [model.__name__]
    return lacking
