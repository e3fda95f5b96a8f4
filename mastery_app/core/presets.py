"""Ready-made rules to start from."""

from typing import Any, NamedTuple

from mastery_app.core.i18n import gettext, percent

DEFAULT_SPEC = {"criterion": "ema", "params": {"alpha": 0.7}, "threshold": 0.9}


class Preset(NamedTuple):
    label: str
    spec: dict[str, Any]


def presets() -> dict[str, Preset]:
    """Labels and the names of levels come in the reader's language."""
    grammar_levels = {
        gettext("Beginner"): 0.5,
        gettext("Advanced"): 0.8,
        gettext("Master"): 0.95,
        gettext("Expert"): 0.98,
    }
    return {
        "default": Preset(gettext("The built-in rule: a running average"), DEFAULT_SPEC),
        "three_in_a_row": Preset(gettext("3 in a row"), {"criterion": "ncc", "threshold": 3}),
        "drill": Preset(
            gettext("A long drill with four levels (Pelánek and Řihák)"),
            {
                "criterion": "ema",
                "params": {"alpha": 0.9},
                "threshold": 0.95,
                "levels": grammar_levels,
                "retry_interval": 0,
            },
        ),
        "knowledge_tracing": Preset(
            gettext("Knowledge tracing at %s") % percent(0.95), {"criterion": "bkt", "threshold": 0.95}
        ),
        "kolibri": Preset(
            gettext("Kolibri: 3 of the last 5"),
            {"criterion": "m_of_n", "params": {"window": 5}, "threshold": 3},
        ),
        "canvas": Preset(
            gettext("Canvas: 65/35 weighted average, 3 of 5 points"),
            {"criterion": "canvas_weighted_average", "threshold": 3},
        ),
    }
