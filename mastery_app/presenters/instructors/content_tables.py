"""The tables about topics and questions, as they are downloaded."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.utils.translation import gettext as _

from mastery_app.presenters.instructors.health import ComponentHealth, ItemHealth
from mastery_app.presenters.output.tables import Table, percentage, rounded


def topics(found: Iterable[ComponentHealth]) -> Table:
    shares = _("Right so far (%)"), _("Right at first (modelled, %)"), _("Right after practice (modelled, %)")
    rows = [
        (str(h.component), h.label, *map(percentage, (h.correct, h.first, h.last)), h.learners, h.answers)
        for h in found
    ]
    return Table((_("Topic"), _("Verdict"), *shares, _("Learners"), _("Answers")), rows)


def questions(found: Iterable[ItemHealth]) -> Table:
    figures = _("Learners"), _("Right at first try (%)"), _("Typical time (s)")
    rows = [
        (
            *(str(h.item), str(h.component), h.learners, percentage(h.correct), rounded(h.median_time)),
            _("Voided") if h.item.voided else _("Check the key") if h.suspect else "",
        )
        for h in found
    ]
    return Table((_("Question"), _("Topic"), *figures, _("Note")), rows)


def learning_curve(points: Iterable[Mapping[str, Any]]) -> Table:
    rows = [
        (p["answer"], p["learners"], percentage(p["observed"]), percentage(p["expected"])) for p in points
    ]
    return Table(
        (_("Answer number"), _("Learners"), _("Observed (%)"), _("Modelled: had everyone stayed (%)")), rows
    )
