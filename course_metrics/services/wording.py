"""Findings in plain sentences. They are worded when read, in the reader's language."""

from collections.abc import Callable, Sequence

from django.utils.text import get_text_list
from django.utils.translation import gettext as _

from course_metrics.core.drop_off import FEWEST_LEARNERS
from course_metrics.core.findings import EXCESS_LOSS, judged_units
from course_metrics.core.journeys import AT_QUIZ
from course_metrics.core.tables import NOWHERE, Row
from course_metrics.services import outlines
from course_metrics.services.figures import Figures
from mastery_app.conf import ACTIVE_DAYS
from mastery_app.core.i18n import percent
from mastery_app.models import Course
from mastery_app.nightly.reports import Sections
from mastery_app.registry import Headline

_MOST_NAMES = 5


def findings(figures: Figures) -> list[Row]:
    """Each gains a `finding`, its `evidence` and some `advice`, and the `slide` that it names."""
    worded = []
    for row in figures.titled(figures["findings"]):
        values = row | {
            name: _percent(row[name]) for name in ("value", "elsewhere") if row.get(name) is not None
        }
        values["days"] = ACTIVE_DAYS()
        row |= {
            "slide": NOWHERE,
            "slide_title": None,
            "slide_url": None,
            "early_warning": row["kind"] == "quiet",
        }
        if row.get("stop", NOWHERE) >= 0:
            slide = figures.setup["slides"][row["stop"]]
            row |= {
                "slide": row["stop"],
                "slide_title": slide["title"] or slide["key"],
                "slide_url": slide.get("url"),
            }
            values["slide"] = (
                _("“%s”") % slide["title"]
                if slide["title"]
                else _("slide %d") % figures.slide_numbers[row["stop"]]
            )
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


def _judged(figures: Figures) -> dict[str, set[int]]:
    return judged_units({name: figures[name] for name in ("funnel", "boxes")})


def checked(figures: Figures) -> str:
    """What there was enough data to look for, so that silence is not taken for more than it is."""
    judged = _judged(figures)
    checks = [
        (_("units that lose people"), judged["loss"]),
        (_("hard quizzes"), judged["hard_quiz"]),
        (_("skimmed units"), judged["skimmed"]),
        (
            _("ignored recommendations"),
            sum(row["advised"] for row in figures["unit_counts"]) >= FEWEST_LEARNERS,
        ),
    ]
    made = ", ".join(name for name, possible in checks if possible)
    return made and _("Looked for: %s. In a small class, only large problems show.") % made


def unjudged(figures: Figures) -> list[str]:
    """A sentence for each kind of finding that some units cannot have yet."""
    judged, units = _judged(figures), figures.titled(figures["funnel"])
    large = [row for row in units if row["reached"] >= FEWEST_LEARNERS]
    is_running = any(row["active"] for row in units)
    kinds = [
        (
            _("Whether %(units)s lose people. A learner counts as having left after %(days)s days away."),
            _("Whether %(units)s loses people. A learner counts as having left after %(days)s days away."),
            [row for row in large if row["unit"] not in judged["loss"]],
        ),
        (
            _("Whether %(units)s are skimmed. Too few learners have got to the end of them."),
            _("Whether %(units)s is skimmed. Too few learners have got to the end of it."),
            [
                row
                for row in large
                if is_running
                and row.get("slides")
                and 2 * row["done"] < row["reached"]
                and row["unit"] not in judged["skimmed"]
            ],
        ),
        (
            _("Whether the quizzes in %(units)s are too hard. Fewer than ten learners have answered them."),
            _("Whether the quiz in %(units)s is too hard. Fewer than ten learners have answered it."),
            [row for row in large if row.get("questions") and row["unit"] not in judged["hard_quiz"]],
        ),
        (
            _("Anything about %(units)s. Fewer than ten learners have reached them."),
            _("Anything about %(units)s. Fewer than ten learners have reached it."),
            [row for row in units if large and row["reached"] < FEWEST_LEARNERS],
        ),
    ]
    return [
        (several if rows[1:] else one)
        % {"units": listed([row["unit_title"] for row in rows]), "days": ACTIVE_DAYS()}
        for several, one, rows in kinds
        if rows
    ]


def listed(titles: Sequence[str]) -> str:
    """In quotation marks, since a title may hold commas of its own."""
    names = [_("“%s”") % name for name in titles]
    if len(names) > _MOST_NAMES:
        names = [*names[: _MOST_NAMES - 1], _("%d more") % (len(names) - _MOST_NAMES + 1)]
    return str(get_text_list(names, _("and")))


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
            _("%(unit_title)s loses %(value)s of those who reach it; most stop at %(slide)s.")
            if most
            else _("%(unit_title)s loses %(value)s of those who reach it; many stop at %(slide)s.")
        )
        evidence.append(_("Of these, %(stopped)s were last seen on that slide."))
        advice = _("Open that slide as a learner would: is it broken, long or a jump in difficulty?")
    if row["elsewhere"] is not None and row["value"] < row["elsewhere"] + EXCESS_LOSS:
        evidence.append(_("The other units lose %(elsewhere)s, so the cause may lie with the whole course."))
    elif row["elsewhere"] is not None:
        evidence.append(_("The other units lose %(elsewhere)s."))
    return finding, " ".join(evidence), advice


def _quiet(row: Row) -> tuple[str, str, str]:
    if row["stop"] == NOWHERE:
        place = ""
    elif row["stop"] == AT_QUIZ:
        place = _("Of these, %(stopped)s had answered the quiz.")
    else:
        place = _("Of these, %(stopped)s were last seen at %(slide)s.")
    wait = _("They may still come back: a learner counts as having left after %(days)s days away.")
    return (
        _("Early warning: %(count)s of %(learners)s learners have gone quiet in %(unit_title)s."),
        f"{place} {wait}".strip(),
        _("Check that the way on is open, and get in touch with them now."),
    )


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
        _("%(learners)s learners have been through it. A slide is completed after five seconds."),
        _("See which slides they pass over, and whether the unit needs them."),
    )


_WORDING: dict[str, Callable[[Row], tuple[str, str, str]]] = {
    "loss": _loss,
    "quiet": _quiet,
    "hard_quiz": _hard_quiz,
    "ignored": _ignored,
    "skimmed": _skimmed,
}
