"""Findings in plain sentences. They are worded when read, in the reader's language."""

from collections.abc import Callable

from django.utils.translation import gettext as _

from course_metrics.core.activity import AT_QUIZ
from course_metrics.core.findings import EXCESS_LOSS, FEWEST_LEARNERS
from course_metrics.core.tables import NOWHERE, Row
from course_metrics.services import outlines
from course_metrics.services.figures import Figures
from mastery_app.core.i18n import percent
from mastery_app.models import Course
from mastery_app.nightly.reports import Sections
from mastery_app.registry import Headline


def findings(figures: Figures) -> list[Row]:
    """Each gains a `finding`, its `evidence` and some `advice`."""
    worded = []
    for row in figures.titled(figures["findings"]):
        values = row | {
            name: _percent(row[name]) for name in ("value", "elsewhere") if row.get(name) is not None
        }
        if row.get("stop", NOWHERE) >= 0:
            values["slide"] = figures.slide_numbers[row["stop"]]
        sentences = (text % values for text in _WORDING[row["kind"]](row))
        worded.append(row | dict(zip(("finding", "evidence", "advice"), sentences, strict=True)))
    return worded


def headlines(course: Course, sections: Sections) -> list[Headline]:
    """The first finding, unless it rests on a guess, which only the report's own pages explain."""
    found = findings(Figures(sections))
    if not found or outlines.is_guessed(course):
        return []
    link = _("See this and other findings") if found[1:] else _("See this finding")
    return [Headline(found[0]["finding"], link, "course_metrics:course_report")]


def checked(figures: Figures) -> str:
    """What there was enough data to look for, so that silence is not taken for more than it is."""
    spreads = {row["quantity"] for row in figures["boxes"] if row["count"] >= FEWEST_LEARNERS}
    counts = figures["unit_counts"]
    checks = [
        (_("units that lose people"), any(row["reached"] >= FEWEST_LEARNERS for row in counts)),
        (_("hard quizzes"), "grade" in spreads),
        (_("skimmed units"), "completion" in spreads),
        (_("ignored recommendations"), sum(row["advised"] for row in counts) >= FEWEST_LEARNERS),
    ]
    made = ", ".join(name for name, possible in checks if possible)
    return made and _("Looked for: %s. In a small class, only large problems show.") % made


def _percent(share: float) -> str:
    return percent(round(share, 2))


def _loss(row: Row) -> tuple[str, str, str]:
    most = 2 * row["stopped"] > row["count"]
    evidence = [_("%(count)s of %(learners)s learners went no further and have not come back.")]
    if row["stop"] == NOWHERE:
        finding = _("%(unit_title)s loses %(value)s of those who reach it.")
        advice = _("Look at the unit's length and level, and whether the way on from it is clear.")
    elif row["stop"] == AT_QUIZ:
        finding = (
            _("%(unit_title)s loses %(value)s of those who reach it; most stop after the quiz.")
            if most
            else _("%(unit_title)s loses %(value)s of those who reach it; many stop after the quiz.")
        )
        evidence.append(_("Of these, %(stopped)s had answered the quiz."))
        advice = _("Check the quiz, and that the way on from it is clear.")
    else:
        finding = (
            _("%(unit_title)s loses %(value)s of those who reach it; most stop at slide %(slide)s.")
            if most
            else _("%(unit_title)s loses %(value)s of those who reach it; many stop at slide %(slide)s.")
        )
        evidence.append(_("Of these, %(stopped)s were last seen on that slide."))
        advice = _("Open that slide as a learner would: is it broken, long or a jump in difficulty?")
    if row["elsewhere"] is not None and row["value"] < row["elsewhere"] + EXCESS_LOSS:
        evidence.append(_("The other units lose %(elsewhere)s, so the cause may lie with the whole course."))
    elif row["elsewhere"] is not None:
        evidence.append(_("The other units lose %(elsewhere)s."))
    return finding, " ".join(evidence), advice


def _hard_quiz(row: Row) -> tuple[str, str, str]:
    return (
        _("The quiz in %(unit_title)s looks too hard: the average grade is %(value)s."),
        _("%(learners)s learners answered it.")
        if row["elsewhere"] is None
        else _("%(learners)s learners answered it. A typical other quiz averages %(elsewhere)s."),
        _("Check its answer keys, and that the slides teach what it asks."),
    )


def _ignored(row: Row) -> tuple[str, str, str]:
    return (
        _("Learners ignore %(value)s of the recommendations.")
        if row["unit"] == NOWHERE
        else _("After %(unit_title)s, learners ignore %(value)s of the recommendations."),
        _("%(count)s of %(learners)s recommendations were followed by a visit to another unit."),
        _("See where they go instead: they may want more review than they are offered."),
    )


def _skimmed(row: Row) -> tuple[str, str, str]:
    return (
        _("%(unit_title)s is skimmed: its visitors complete %(value)s of the slides."),
        _("%(learners)s learners visited it. A slide is completed after five seconds."),
        _("See which slides they pass over, and whether the unit needs them."),
    )


_WORDING: dict[str, Callable[[Row], tuple[str, str, str]]] = {
    "loss": _loss,
    "hard_quiz": _hard_quiz,
    "ignored": _ignored,
    "skimmed": _skimmed,
}
