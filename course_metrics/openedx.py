"""The app as the plug-in loader of Open edX wants it."""

from course_metrics import apps
from mastery_app.openedx.apps import urls_under


class MetricsPlugin(apps.CourseMetricsConfig):
    plugin_app = {"url_config": urls_under("metrics")}
