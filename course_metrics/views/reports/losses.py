"""Panels that set cohorts, or the terms of a course, side by side: where does each lose people?"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from django.utils.translation import gettext as _

from course_metrics.core.drop_off import FEWEST_LEARNERS
from course_metrics.core.tables import Row
from course_metrics.services.figures import Figures
from course_metrics.services.wording import listed
from course_metrics.views.reports.journeys import loss_column
from course_metrics.views.reports.panel import Panel, shown, unit_column

# More would not fit across a page.
MOST_COLUMNS = 6

# By the name of a cohort or a term, its funnel. Each row has its unit's `key` and `unit_title`.
Funnels = Mapping[str, Sequence[Row]]


def of_cohorts(figures: Figures) -> Funnels:
    rows = defaultdict(list)
    for row in figures.titled(figures["cohort_funnels"]):
        rows[row["cohort"]].append(row | {"key": figures.setup["units"][row["unit"]]["key"]})
    return (
        {row["cohort"]: rows[row["cohort"]] for row in figures["cohorts"]} if figures.setup["units"] else {}
    )


def of_terms(figures: Figures, runs: Sequence[Row]) -> Funnels:
    """The courses that share a unit with this one."""
    keys = {unit["key"] for unit in figures.setup["units"]}
    terms = {run["title"]: run["funnel"] for run in runs if any(row["key"] in keys for row in run["funnel"])}
    return terms if len(terms) > 1 else {}


def large_enough(funnels: Funnels) -> list[str]:
    return [name for name, rows in funnels.items() if any(row["reached"] >= FEWEST_LEARNERS for row in rows)]


def side_by_side(figures: Figures, title: str, table: str, funnels: Funnels, names: Sequence[str]) -> Panel:
    """`names` are those of the large enough to show on this page."""
    rows = [{"unit_title": unit_title} for unit_title in figures.unit_titles]
    for column, name in enumerate(names):
        by_key = {row["key"]: row for row in funnels[name]}
        for row, unit in zip(rows, figures.setup["units"], strict=True):
            row |= _cell(f"loss{column}", by_key.get(unit["key"]))
    large = set(large_enough(funnels))
    small = [name for name in funnels if name not in large]
    note = (
        _("Too small to show, with fewer than ten learners in any unit: %s.") % listed(small) if small else ""
    )
    return Panel(
        title,
        _("The share who left the course in each unit, of those who came to it long enough ago to tell."),
        table,
        rows if names else [],
        [unit_column(), *(loss_column(f"loss{column}", name) for column, name in enumerate(names))],
        empty=note,
        conclusions=[*(_conclusion(name, funnels[name]) for name in names), *filter(None, [note])],
        terms=[(_("Too few"), _("Fewer than ten of its learners have reached the unit."))]
        if any(_("Too few") == value for row in rows for value in row.values())
        else [],
    )


def _can_tell(row: Row) -> bool:
    return row["lost"] is not None and row["judged"] >= FEWEST_LEARNERS


def _cell(column: str, row: Row | None) -> Row:
    if row and _can_tell(row):
        return {column: row["lost"]}
    if not (row and row["reached"]):
        return {column: None, f"{column}_missing": _("Not reached")}
    return {column: None, f"{column}_missing": _("Too few") if row["reached"] < FEWEST_LEARNERS else None}


def _conclusion(name: str, rows: Sequence[Row]) -> str:
    worst = max(filter(_can_tell, rows), key=lambda row: row["lost"], default=None)
    if worst is None:
        return _("%s: too early to tell.") % name
    is_whole = all(_can_tell(row) for row in rows if row["reached"])
    caveat = "" if is_whole else _("Some of its units cannot be judged.")
    if not worst["lost"]:
        nobody = (
            _("%s has lost nobody.") if is_whole else _("%s has lost nobody in the units that can be judged.")
        )
        return nobody % name
    facts = worst | {"name": name, "lost": shown("share", worst["lost"])}
    sentence = _(
        "%(name)s loses most in “%(unit_title)s”: %(judged_left)d of %(judged)d learners (%(lost)s)."
    )
    return f"{sentence % facts} {caveat}".strip()
