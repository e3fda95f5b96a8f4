"""Panels on how learners move through the course: drop-off, slides and paths."""

from functools import partial

from django.utils.translation import gettext as _

from course_metrics.core.tables import Row
from course_metrics.services import chart_specs as specs
from course_metrics.services.figures import Figures
from course_metrics.views.reports.panel import Column, Panel, definitions, unit_column
from mastery_app.conf import ACTIVE_DAYS


def _no_clicks() -> str:
    return _("Nothing to show yet. This needs a course outline, and learners who have opened its units.")


def loss_column(name: str, label: str) -> Column:
    return Column(name, label, "share", _("Too early to tell"))


def funnel(figures: Figures) -> Panel:
    rows = figures.titled(figures["funnel"]) if any(row["reached"] for row in figures["funnel"]) else []
    rows = [row | {"lost_missing": None if row["reached"] else _("Not reached")} for row in rows]
    parts = {
        "went_on": (_("Moved on"), specs.PALE_BLUE),
        "finished": (_("Finished"), specs.GREEN),
        "active": (_("Still active"), specs.BLUE),
        "left": (_("Left here"), specs.ORANGE),
    }
    return Panel(
        _("Where learners leave"),
        _(
            "Everyone who has worked in each unit, and what became of them. Someone has left once they "
            "have not been seen for %s days, not counting holidays. A look ahead does not count as "
            "reaching a unit."
        )
        % ACTIVE_DAYS(),
        "drop-off",
        rows,
        [
            unit_column(),
            loss_column("lost", _("Loss")),
            Column("judged", _("Judged on"), "count"),
            Column("reached", _("Reached it"), "count"),
            *(Column(name, label, "count") for name, (label, _colour) in parts.items()),
        ],
        [("", partial(specs.stacked_bars, rows, parts, _("Learners"), "count"))],
        empty=_no_clicks(),
        table_first=True,
        terms=[
            (_("Loss"), _("The share who left the course in this unit, of those that it is judged on.")),
            (
                _("Judged on"),
                _("The learners who came to the unit long enough ago to know what became of them."),
            ),
            (_("Moved on"), _("Those whose latest work is in another unit.")),
        ],
    )


def outcomes(figures: Figures) -> Panel:
    rows = figures.titled(row for row in figures["outcomes"] if row["visits"])
    parts = {
        "sent_on": (_("Sent on"), specs.PALE_BLUE),
        "sent_back": (_("Sent back"), specs.VIOLET),
        "own_way": (_("Chose their way"), specs.GREY),
        "finished": (_("Finished"), specs.GREEN),
        "active": (_("Still in it"), specs.BLUE),
        "left": (_("Broken off"), specs.ORANGE),
    }
    return Panel(
        _("What follows a visit"),
        _(
            "A visit ends with a recommendation to go on, or to repeat this or an earlier unit. Without "
            "one, the learner chose their own way, or it was their last visit."
        ),
        "unit-outcomes",
        rows,
        [
            unit_column(),
            Column("visits", _("Visits"), "count"),
            *(Column(name, label, "share") for name, (label, _colour) in parts.items()),
            Column("followed", _("Recommendations followed"), "share"),
        ],
        [("", partial(specs.stacked_bars, rows, parts, _("Share of visits"), "share"))],
        table_first=True,
        terms=[
            (_("Visit"), _("A learner’s work in a unit, up to its quiz or to work in another unit.")),
            (
                _("Broken off"),
                _(
                    "The learner left the course before being sent anywhere. Drop-off gives the unit’s "
                    "loss, which also counts those who left afterwards."
                ),
            ),
        ],
    )


def unit_summary(figures: Figures) -> Panel:
    rows = figures.titled(figures.unit_summary())
    return Panel(
        _("Behaviour beside drop-off"),
        _(
            "A mean can look fine while learners have very different experiences. The metric, from 0 to 1, "
            "is high only when most of them have the same good one."
        ),
        "unit-summary",
        rows if any(row["mean_time_spent"] is not None for row in rows) else [],
        [
            unit_column(),
            Column("mean_time_spent", _("Mean time"), "seconds"),
            Column("mean_engagement", _("Mean engagement"), "share"),
            Column("mean_completion", _("Mean completion"), "share"),
            Column("metric_time_spent", _("Metric of time"), "score"),
            Column("metric_engagement", _("Metric of engagement"), "score"),
            Column("metric_completion", _("Metric of completion"), "score"),
            Column("drop_off", _("Left here, of all who started"), "share"),
        ],
        terms=definitions(
            q for name, q in figures.quantities.items() if name in ("time_spent", "engagement", "completion")
        ),
    )


def slides(figures: Figures, unit: int | None, chosen: str | None) -> Panel:
    """`chosen` is the key of a slide to point out."""
    rows: list[Row] = [
        row | {"title_url": slide.get("url"), "is_chosen": slide["key"] == chosen}
        for row, slide in zip(figures.slides(), figures.setup["slides"], strict=True)
        if row["unit"] == unit
    ]
    people = {"opened": (_("Opened it"), specs.PALE_BLUE), "left": (_("Left here"), specs.ORANGE)}
    times = {
        "expected_seconds": (_("Expected time"), specs.PALE_BLUE),
        "median_seconds": (_("Median time"), specs.BLUE),
    }
    help_text = _("“Left here” counts those who left the course in this unit and were last on this slide.")
    if unit is not None and (at_quiz := figures.left_at_quiz(unit)):
        help_text += " " + _("Learners who left after answering the quiz: %s.") % at_quiz
    playback = {"pauses": _("Pauses"), "seeks": _("Seeks"), "replays": _("Replays")}
    return Panel(
        _("Slides") if unit is None else _("The slides of %s") % figures.unit_titles[unit],
        help_text,
        "slides",
        rows,
        [
            Column("number", _("Slide")),
            Column("title", _("Title")),
            *(Column(name, label, "count") for name, (label, _colour) in people.items()),
            Column("completed", _("Stayed five seconds"), "share"),
            *(Column(name, label, "seconds") for name, (label, _colour) in times.items()),
            *(Column(name, label, "count") for name, label in playback.items() if any(r[name] for r in rows)),
        ],
        [
            (_("Who gets this far"), partial(specs.by_slide, rows, people, _("Learners"), "count")),
            (_("How long they stay"), partial(specs.by_slide, rows, times, _("Seconds"), "seconds")),
        ],
        empty=_no_clicks(),
        table_first=True,
    )


def transitions(figures: Figures) -> Panel:
    rows = figures.titled(figures["transitions"])
    shares = {
        "actual": _("Where they went"),
        "recommended": _("Where they were sent"),
        "difference": _("Difference"),
    }
    return Panel(
        _("Moves between units"),
        _(
            "Each row shares out the moves from one unit. In the difference, blue moves were made more often "
            "than recommended and orange ones less. With no recommendations, the course order stands in."
        ),
        "transitions",
        rows,
        [
            Column("unit_title", _("From")),
            Column("other_unit_title", _("To")),
            Column("moves", _("Moves"), "count"),
            Column("recommendations", _("Recommendations"), "count"),
            *(Column(name, label, "share") for name, label in shares.items()),
        ],
        [(label, partial(specs.matrix, rows, figures.unit_titles, name)) for name, label in shares.items()],
        empty=_("Nothing to show yet: no learner has moved from one unit to another."),
    )
