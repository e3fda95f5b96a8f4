from typing import Any

from mastery_app import apps

LMS = "lms.djangoapp"
_GRADES = "lms.djangoapps.grades.signals.signals"
_RECEIVERS = {"score_changed": "PROBLEM_WEIGHTED_SCORE_CHANGED", "score_published": "SCORE_PUBLISHED"}


def urls_under(prefix: str) -> dict[str, Any]:
    return {LMS: {"regex": f"^{prefix}/", "relative_path": "urls"}}


class MasteryPlugin(apps.MasteryConfig):
    plugin_app = {
        "url_config": urls_under("mastery"),
        # Production reads the site's own MASTERY after the common settings, and so would drop ours.
        "settings_config": {
            LMS: {kind: {"relative_path": "openedx.settings"} for kind in ("common", "production")}
        },
        "signals_config": {
            LMS: {
                "relative_path": "openedx.scores",
                "receivers": [
                    {"receiver_func_name": receiver, "signal_path": f"{_GRADES}.{signal}"}
                    for receiver, signal in _RECEIVERS.items()
                ],
            }
        },
    }

    def ready(self) -> None:
        super().ready()
        from mastery_app.openedx import scores  # noqa: F401 (a retry needs its adapter connected)
