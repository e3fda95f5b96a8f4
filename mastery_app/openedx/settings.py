from typing import Any


def plugin_settings(settings: Any) -> None:
    settings.MASTERY = {"HOST": "mastery_app.openedx.host.OpenEdxHost", **getattr(settings, "MASTERY", {})}
