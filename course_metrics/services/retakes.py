"""Advancing by mastery: why a unit is repeated, when a retake counts, and which quizzes are too short."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import datetime
from math import ceil

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from course_metrics.models import AdaptivePath, QuizItem, Unit
from course_metrics.services import outlines
from mastery_app import progress
from mastery_app.core.arrays import TOLERANCE
from mastery_app.core.practice import is_retry
from mastery_app.core.times import SECOND
from mastery_app.models import Answer, Component, Course, Tag
from mastery_app.models.fields import to_datetime
from mastery_app.rules import stand_ins
from mastery_app.storage import bulk


def quiz_tags(quiz: QuerySet[QuizItem]) -> QuerySet[Tag]:
    return Tag.objects.filter(item__quiz_item__in=quiz, item__voided=False, component__removed=False)


def explain(learner_id: int, unit: Unit, now: int) -> tuple[str, datetime | None]:
    """What stands between a learner and the next unit, and the time from which a whole retake counts."""
    tags = list(quiz_tags(unit.quiz_items.all()).order_by("component").values_list("component", "item"))
    components = list(dict.fromkeys(component for component, _item in tags))
    if not components:
        return "", None
    standing = dict(zip(components, progress.of_pairs((pk, learner_id) for pk in components), strict=True))
    missing = {pk: info for pk, info in standing.items() if not info.mastered}
    sentences = [_still_needed(info) for info in missing.values()]
    waits = {
        (item, missing[pk].rule.retry_interval, missing[pk].row.restarted_at)
        for pk, item in tags
        if pk in missing
    }
    tries = _tries(learner_id, unit)
    counts_at = max(
        (_counts_again(tries[item], interval, since) for item, interval, since in waits), default=0
    )
    if counts_at <= now:
        return " ".join(sentences), None
    minutes = ceil((counts_at - now) / (60 * SECOND))
    wait = ngettext(
        "Answering the same questions again so soon does not count. A retake counts in %d minute.",
        "Answering the same questions again so soon does not count. A retake counts in %d minutes.",
        minutes,
    )
    return " ".join([*sentences, wait % minutes]), to_datetime(counts_at)


def _still_needed(info: progress.ProgressInfo) -> str:
    if not (count := info.answers_needed):
        return _("“%s” is not mastered yet.") % info.name
    return ngettext(
        "“%(topic)s” is not mastered yet: it takes %(count)d more correct answer.",
        "“%(topic)s” is not mastered yet: it takes %(count)d more correct answers in a row.",
        count,
    ) % {"topic": info.name, "count": count}


def _tries(learner_id: int, unit: Unit) -> Mapping[int, list[int]]:
    answers = Answer.objects.filter(
        learner=learner_id, item__quiz_item__unit=unit, retracted=False, at__isnull=False
    )
    times = defaultdict(list)
    for item, at in bulk.raw_rows(answers.order_by("at").values_list("item", "at")):
        times[item].append(at)
    return times


def _counts_again(times: list[int], interval: float, restarted_at: int | None) -> int:
    """A try that did not count does not prolong the wait."""
    counted = 0
    for at in times:
        if at > (restarted_at or 0) and not is_retry(at - counted, interval):
            counted = at
    return counted + round(interval * SECOND)


def short_quizzes(course: Course) -> list[str]:
    """A warning for each unit that a new learner must repeat even after answering everything correctly."""
    path = AdaptivePath.objects.filter(course=course, basis=AdaptivePath.Basis.MASTERY).first()
    if path is None:
        return []
    questions: dict[int, Counter[int]] = defaultdict(Counter)
    tags = quiz_tags(QuizItem.objects.filter(unit__course=course))
    for unit_id, component in tags.order_by("component").values_list("item__quiz_item__unit", "component"):
        questions[unit_id][component] += 1
    components = Component.objects.filter(pk__in=tags.values("component")).in_bulk()
    rules = stand_ins.rules_for(component.rule_digest for component in components.values())
    warnings = []
    asked: Counter[int] = Counter()
    for unit in outlines.listed_units(course):
        asked += questions[unit.pk]  # earlier quizzes on the same topic count too
        needed = {pk: rules[components[pk].rule_digest].run_length for pk in questions[unit.pk]}
        short = [pk for pk, count in needed.items() if count and asked[pk] < count]
        if (
            short
            and unit.pk != path.diagnostic_id
            and 1 - len(short) / len(needed) < path.pass_mark - TOLERANCE
        ):
            warning = _(
                "The quiz in “%(unit)s” is too short to be passed at the first attempt. The rule for "
                "“%(topic)s” needs %(needed)d correct answers, and the quizzes up to here ask for "
                "%(asked)d. Add questions, ease the rule, or advance by grade."
            )
            facts = {"topic": components[short[0]], "needed": needed[short[0]], "asked": asked[short[0]]}
            warnings.append(warning % {"unit": unit, **facts})
    return warnings
