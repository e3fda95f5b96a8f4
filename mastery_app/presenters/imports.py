"""An import's summary in a teacher's words."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _


class Findings:
    def __init__(self, summary: Mapping[str, Any]) -> None:
        counts = dict(summary["counts"])
        first = {
            _("Learners with an account"): _("Learners matched"),
            _("Learners without an account"): _("Learners not matched"),
            _("Learners"): _("Learners"),
            _("Items"): _("Questions"),
            _("Components"): _("Topics"),
            _("New answers"): _("New answers"),
            _("New events"): _("New events"),
            _("%s, new or changed") % _("Items"): _("Questions, new or changed"),
            _("%s, new or changed") % _("Components"): _("Topics, new or changed"),
        }
        self.figures = [(ours, counts.pop(label)) for label, ours in first.items() if label in counts]
        self.untagged = counts.pop(_("Rows without a component, kept until their item has one"), 0)
        self.counts = list(counts.items())
        self.format, self.skipped, self.notes = summary["format"], summary["skipped"], summary["notes"]
        self.is_nothing_new = summary.get("is_nothing_new", False)
