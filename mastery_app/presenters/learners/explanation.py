"""Why this status? One learner's answers on one component, and what the rule made of each."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from django.core.paginator import Page, Paginator
from django.db.models import F
from django.utils.translation import gettext as _

from mastery_app import progress
from mastery_app.core.arrays import TOLERANCE
from mastery_app.core.errors import RuleError
from mastery_app.core.i18n import percent
from mastery_app.core.mastery import Source
from mastery_app.core.practice import Practice
from mastery_app.core.training import Training
from mastery_app.host import get_host
from mastery_app.inputs import Person
from mastery_app.models import Action, Answer, Component, Learner, Regrade
from mastery_app.models.fields import to_datetime
from mastery_app.presenters.learners import bars, notices, wording
from mastery_app.presenters.output import learning_charts
from mastery_app.presenters.output.charts import Chart
from mastery_app.progress import ProgressInfo, log
from mastery_app.rules.stand_ins import StandIn
from mastery_app.storage import bulk

ANSWERS_PER_PAGE = 50


class _Logged(NamedTuple):
    id: int
    at: int | None
    item: int
    item__key: str
    item__name: str
    score: float
    hints: int
    response_time: float | None
    retracted: bool
    item__voided: bool
    item__pinned: bool
    named: str


@dataclass
class Entry:
    """One answer. `number`, `value` and `estimate` are None unless it counts."""

    at: datetime | None
    item: str
    score: float
    hints: int
    response_time: float | None
    number: int | None = None
    value: float | None = None
    estimate: float | None = None
    mastered_here: bool = False
    notes: list[str] = field(default_factory=list)
    item_url: str | None = None
    response_url: str | None = None

    @property
    def outcome(self) -> str:
        return "right" if self.score >= 1 - TOLERANCE else "partly" if self.score > 0 else "wrong"


@dataclass(frozen=True)
class Explanation:
    """What `mastery_app/_explanation.html` shows."""

    progress: ProgressInfo
    bar: bars.Bar
    entries: list[Entry]  # those of this page, the latest first
    page: "Page[_Logged]"
    actions: list[str]  # on the grants, revocations and restarts in force, the latest first
    kept_by: Action | None

    @property
    def chart(self) -> Chart | None:
        counted = [
            {"answer": e.number, "estimate": e.estimate, "outcome": e.outcome}
            for e in self.entries
            if e.number
        ]
        return learning_charts.estimates(self.progress.rule, counted) if counted else None


def explain(
    learner: Learner, component: Component, page: int | str | None = None, *, for_instructor: bool = False
) -> Explanation:
    """For an instructor, the host is asked where each question and response is."""
    person = Person(course=component.course.key, user=learner.user_id, learner=learner.outside_id)
    info = progress.of_components(person, [component])[0]
    part = log.Slice([component], [learner.pk])
    practice, kept_by = part.practice(info.rule, [component]), 0
    shown = Paginator(_logged(learner, component), ANSWERS_PER_PAGE).get_page(page)
    entries = {
        row.id: Entry(
            to_datetime(row.at), row.item__name or row.item__key, row.score, row.hints, row.response_time
        )
        for row in shown
    }
    try:
        _add_estimates(entries, practice, info)
        if info.mastered and not isinstance(info.rule, StandIn):
            kept_by = int(part.folded().kept_by.sum())
    except RuleError as error:
        info = replace(info, rule=StandIn(error, info.rule.spec()))
    for row in () if isinstance(info.rule, StandIn) else shown:
        if entries[row.id].number is None:
            entries[row.id].notes.append(_why_not(row, info))
    for answer, score in (
        Regrade.objects.filter(answer__in=entries).order_by("pk").values_list("answer", "score")
    ):
        entries[answer].notes.append(_("Regraded from %s.") % percent(score))
    if for_instructor:
        _add_links(entries, component)
    actions = notices.actions_on(learner).filter(component=component)
    return Explanation(
        info,
        bars.bar_of(info),
        list(entries.values()),
        shown,
        [notices.of_action(action) for action in actions.order_by("-at", "-pk")],
        Action.objects.select_related("item").filter(pk=kept_by).first() if kept_by else None,
    )


def _logged(learner: Learner, component: Component) -> list[_Logged]:
    """With the retracted and the voided ones, which a `log.Slice` leaves out."""
    answers = Answer.objects.filter(learner=learner, item__tags__component=component)
    ordered = answers.order_by(F("at").desc(nulls_last=True), "-id").values_list(*_Logged._fields)
    return [
        row
        for row in map(_Logged._make, bulk.raw_rows(ordered))
        if Training(frozenset([component.pk]), row.item__pinned).counted_for(row.named)
    ]


def _add_estimates(entries: dict[int, Entry], practice: Practice, info: ProgressInfo) -> None:
    if isinstance(info.rule, StandIn) or not len(answers := practice.answers):
        return
    is_sought = info.row.source == Source.EARNED
    columns = answers.id, answers.at, practice.values, practice.trace.estimates
    for number, (pk, at, value, estimate) in enumerate(zip(*(c.tolist() for c in columns), strict=True), 1):
        is_mastery = is_sought and info.rule.is_met(estimate) and at >= (info.row.mastered_at or at)
        is_sought = is_sought and not is_mastery
        if entry := entries.get(pk):
            entry.number, entry.value, entry.estimate = number, value, estimate
            entry.mastered_here = is_mastery


def _add_links(entries: dict[int, Entry], component: Component) -> None:
    host = get_host()
    for answer in Answer.objects.filter(pk__in=entries).select_related("item", "learner"):
        entries[answer.pk].item_url = host.item_url(component.course, answer.item.key)
        entries[answer.pk].response_url = host.response_url(component.course, answer)


def _why_not(row: _Logged, info: ProgressInfo) -> str:
    restarted_at = info.row.restarted_at
    if row.retracted:
        return _("Not counted: the answer was retracted.")
    if row.item__voided:
        return _("Not counted: the question was voided for everyone.")
    if restarted_at is not None and (row.at is None or row.at <= restarted_at):
        return _("Not counted: given before the restart.")
    text = _("Not counted: too soon after another try at this question.")
    return f"{text} {wording.counts_again(info.counts_again_at(row.item))}".strip()
