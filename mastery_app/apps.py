from django.apps import AppConfig
from django.utils import formats, translation

from mastery_app.core import i18n


class MasteryConfig(AppConfig):
    name = "mastery_app"
    verbose_name = translation.gettext_lazy("Mastery")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from mastery_app import checks, hooks  # noqa: F401 (importing them registers them)

        i18n.catalogue = i18n.Catalogue(
            translation.gettext,
            translation.ngettext,
            lambda number: number.replace(".", formats.get_format("DECIMAL_SEPARATOR")),
        )
