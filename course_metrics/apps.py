from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from mastery_app import registry


class CourseMetricsConfig(AppConfig):
    name = "course_metrics"
    verbose_name = _("Course metrics")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from course_metrics import api, checks, receivers  # noqa: F401 (importing them registers them)
        from course_metrics.services import rescoring, score_history  # noqa: F401

        if _TAB in registry.tabs:  # a test that changes INSTALLED_APPS calls this again
            return
        registry.tabs.append(_TAB)
        # First, so that one worker combines its parts while the others analyse components.
        registry.steps.insert(0, "course_metrics.services.nightly.MetricsStep")
        registry.steps.append("course_metrics.services.retention.RetentionStep")
        registry.headlines.append("course_metrics.services.wording.headlines")
        registry.table_modules.append("course_metrics.services.exports")
        registry.importer_modules.append("course_metrics.importers.formats")
        registry.setup_parts += [
            "course_metrics.importers.setup_parts.Outline",
            "course_metrics.importers.setup_parts.ExternalQuantities",
        ]


_TAB = registry.Tab(40, _("Course metrics"), "course_metrics:course_report")
