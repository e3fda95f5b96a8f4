"""The tables on the pages about rules, as they are downloaded."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.utils.translation import gettext as _

from mastery_app.advice.offers import Concern
from mastery_app.presenters.output.graphs import Graph
from mastery_app.presenters.output.tables import Table, percentage, rounded


def rules(concerns: Iterable[Concern]) -> Table:
    rows = [
        (str(each.component), ", ".join(label for label, _tone in each.badges), each.rule.summary())
        for each in concerns
    ]
    return Table((_("Topic"), _("Advice"), _("Rule")), rows)


def effort_and_score(graphs: Iterable[Graph], *, is_corrected: bool) -> Table:
    suffix = "_corrected" * is_corrected
    means = (
        (_("Effort (modelled)"), _("Score (modelled, %)")) if is_corrected else (_("Effort"), _("Score (%)"))
    )
    rows = [
        (
            graph.name,
            rounded(point.get(f"effort{suffix}"), 1),
            percentage(point.get(f"score{suffix}")),
            *(point[count] for count in ("reached", "learners", "scored")),
        )
        for graph in graphs
        if (point := graph.point)
    ]
    return Table((_("Topic"), *means, _("Reached"), _("Learners"), _("Answered again")), rows)


def models(fitted: Iterable[Mapping[str, Any]]) -> Table:
    figures = {
        "log_likelihood": _("Log-likelihood per answer"),
        "rmse": _("RMSE"),
        "auc": _("AUC"),
        "calibration_error": _("Calibration error"),
    }
    rows = [(model["label"], *(rounded(model["held_out"][name], 3) for name in figures)) for model in fitted]
    return Table((_("Model"), *figures.values()), rows)
