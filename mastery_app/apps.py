from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils import formats, translation

from mastery_app.core import i18n


class MasteryConfig(AppConfig):
    name = "mastery_app"
    verbose_name = translation.gettext_lazy("Mastery")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        # Importing these registers the system checks, the hooks, and the handlers of calls and jobs.
        from mastery_app import api, checks  # noqa: F401
        from mastery_app.catalog import accounts  # noqa: F401
        from mastery_app.changes import background, upgrade  # noqa: F401
        from mastery_app.nightly import runner  # noqa: F401

        post_migrate.connect(upgrade.after_migrate, sender=self)
        i18n.catalogue = i18n.Catalogue(
            translation.gettext,
            translation.ngettext,
            lambda number: number.replace(".", formats.get_format("DECIMAL_SEPARATOR")),
        )
