"""This app's entries in the `MASTERY` dict."""

from mastery_app.conf import Setting, number, paths, text

QUANTITIES = paths("QUANTITIES")
CONCENTRATION = text("CONCENTRATION", "course_metrics.core.metric.square", "the dotted path of a function")
EVENT_RETENTION_DAYS: Setting[int | None] = number("EVENT_RETENTION_DAYS", None, 1, 36_500)
EVENTS_PER_MINUTE = number("EVENTS_PER_MINUTE", 1_200, 10, 1_000_000)
