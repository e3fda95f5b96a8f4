"""Changes in words: what differed, and who gained and lost."""

from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import Any, NamedTuple

from django.db.models import Count, OuterRef, Prefetch, Q, Subquery, prefetch_related_objects
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from mastery_app.changes import impacts, plans
from mastery_app.changes.impacts import Counts, Outcome
from mastery_app.core.errors import InvalidInputError, MasteryError
from mastery_app.core.i18n import number
from mastery_app.core.practice import Pair
from mastery_app.core.rule import MasteryRule
from mastery_app.core.training import named_ids
from mastery_app.host import get_host
from mastery_app.models import (
    Action,
    Component,
    Course,
    Impact,
    Learner,
    LearnerImpact,
    RuleRevision,
    Tagging,
)
from mastery_app.rules import stand_ins

MOST_NAMED = 100
MOST_NAMED_IN_A_LIST = 40  # a whole class
MOST_RULES_SHOWN = 3

People = list[tuple[str, list[Component]]]


def refusal(error: MasteryError) -> str:
    """Why a change cannot be made, as when a third party's rule does not run."""
    return " ".join(error.problems.values()) if isinstance(error, InvalidInputError) else str(error)


class Difference(NamedTuple):
    what: str
    before: str
    after: str


def differences(before: MasteryRule, after: MasteryRule) -> list[Difference]:
    old, new = _aspects(before), _aspects(after)
    found = [Difference(what, old[what], new[what]) for what in new if old[what] != new[what]]
    if before.difficulties != after.difficulties and len(before.difficulties) == len(after.difficulties):
        found.append(Difference(_("Question difficulties"), _("Earlier values"), _("Fitted again")))
    fits = before.criterion.fitted_params(), after.criterion.fitted_params()
    if all(fits) and fits[0] != fits[1]:
        found.append(Difference(_("Prediction"), _("An earlier fit"), _("Fitted again")))
    return found


def levels(rule: MasteryRule) -> str:
    """Each named level, with where it starts."""
    scale = rule.criterion.level_scale()
    return ", ".join(f"{name} ({scale.in_words(start)})" for name, start in rule.levels.items())


def _aspects(rule: MasteryRule) -> dict[str, str]:
    none, held, fitted = _("None"), len(rule.difficulties), rule.criterion.fitted_params()
    parameters = ", ".join(
        _in_words(rule.criterion.parameters[name], value)
        for name, value in rule.criterion.params.items()
        if name not in fitted
    )
    return {
        _("Rule"): f"{rule.summary()}. {rule.criterion.describe(rule.threshold)}".strip(),
        _("Parameters"): parameters or none,
        _("Answer values"): " ".join(step.describe() for step in rule.values) or none,
        _("Retry interval"): _("%s min") % number(round(rule.retry_interval / 60, 2)),
        _("Levels"): levels(rule) or none,
        _("Question difficulties"): ngettext("For %d question", "For %d questions", held) % held
        if held
        else none,
    }


def _in_words(parameter: Any, value: Any) -> str:
    return f"{_(parameter.label)} {value if isinstance(value, str) else parameter.in_words(value)}"


def people(sides: Iterable[Iterable[Pair]], unstored: Iterable[Component] = ()) -> list[People]:
    """For each side, its first learners by name, each with the components concerned."""
    by_side = []
    for pairs in sides:
        components = defaultdict(list)
        for component, learner in sorted(pairs):
            components[learner].append(component)
        by_side.append({learner: components[learner] for learner in sorted(components)[:MOST_NAMED]})
    learners = {learner for side in by_side for learner in side}
    names = get_host().display_names(Learner.objects.filter(pk__in=learners)) if learners else {}
    known = Component.objects.defer("description").in_bulk(
        {pk for s in by_side for ids in s.values() for pk in ids}
    )
    known |= {component.pk: component for component in unstored}
    return [
        sorted(
            (
                (names.get(learner, ""), [known[pk] for pk in ids if pk in known])
                for learner, ids in side.items()
            ),
            key=lambda entry: entry[0],
        )
        for side in by_side
    ]


@dataclass(frozen=True)
class Moves:
    """What `mastery_app/history/_moves.html` shows."""

    counts: Counts
    gained: People
    lost: People
    left_out: int = 0
    most_named: int = MOST_NAMED

    @classmethod
    def foreseen(
        cls, outcome: Outcome, may_see_names: Callable[[Course], bool], unstored: Iterable[Component] = ()
    ) -> "Moves":
        shifts = [shift for course, shift in outcome.shifts.items() if may_see_names(course)]
        sides = ([pair for s in shifts for pair in getattr(s, side)] for side in ("gained", "lost"))
        gained, lost = people(sides, unstored)
        return cls(outcome.counts, gained, lost, outcome.left_out)


@dataclass
class Entry:
    """One change. Seen from a course, it tells nothing about any other."""

    action: Any  # an `Action`, with what `entries` fetched
    course: Course | None
    learner_name: str = ""
    made: Moves | None = None
    undone: Moves | None = None

    @cached_property
    def rules(self) -> list[tuple[Any, list[Difference]]]:
        """Where each of the first rules applies, and how it differs from the one before."""
        return [
            (
                each.component or each.course or _("Site default"),
                differences(*map(stand_ins.rule_for, (each.before, each.after))),
            )
            for each in self.action.first_revisions
        ]

    @property
    def more_rules(self) -> int:
        return self.action.revision_count - len(self.rules)

    @property
    def why_not_undoable(self) -> str:
        return plans.why_not_undoable(self.action, bool(self.action.revision_count or self.action.a_tagging))

    @property
    def is_undoable(self) -> bool:
        return not self.why_not_undoable


def entries(
    actions: Sequence[Action], course: Course | None = None, most_rules: int = MOST_RULES_SHOWN
) -> list[Entry]:
    """In a number of queries that no size changes. Learners are named only when seen from their course."""
    seen = Q(course=course) | Q(course=None) if course else Q()
    revisions = RuleRevision.objects.filter(seen)
    first = revisions.select_related("course", "component").defer("spec").order_by("pk")[:most_rules]
    prefetch_related_objects(
        list(actions),
        *("actor", "undone_by", "component", "item", "record"),
        Prefetch("rule_revisions", first, "first_revisions"),
        Prefetch("taggings", Tagging.objects.order_by("pk")[:1], "a_tagging"),
        Prefetch("impacts", Impact.objects.filter(seen)),
    )
    counts = dict(revisions.filter(action__in=actions).values_list("action").annotate(Count("pk")))
    found = [Entry(action, course) for action in actions]
    stand_ins.rules_for(
        d for e in found for each in e.action.first_revisions for d in (each.before, each.after)
    )
    for entry in found:
        entry.action.revision_count = counts.get(entry.action.pk, 0)
    _add_moves(found, course)
    return found


def _first_learners(own: Sequence[Impact], side: str) -> dict[int, list[tuple[int, str]]]:
    """By impact, with their components. It finds where each list ends: a sliced prefetch reads every row."""
    rows = LearnerImpact.objects.exclude(**{side: ""})
    found: dict[int, list[tuple[int, str]]] = defaultdict(list)
    last = rows.filter(impact=OuterRef("pk")).order_by("learner").values("learner")
    ends = Impact.objects.filter(pk__in=[impact.pk for impact in own]).values_list(
        "pk", Subquery(last[MOST_NAMED_IN_A_LIST - 1 : MOST_NAMED_IN_A_LIST])
    )
    if lists := [Q(impact=pk, learner__lte=end) if end else Q(impact=pk) for pk, end in ends]:
        for impact, learner, ids in rows.filter(reduce(or_, lists)).values_list("impact", "learner", side):
            insort(found[impact], (learner, ids))
    return found


def _add_moves(found: list[Entry], course: Course | None) -> None:
    own = [impact for entry in found for impact in entry.action.impacts.all()] if course else []
    sides = {}
    for side in ("gained", "lost"):
        first = _first_learners(own, side)
        for impact in own:
            rows = first[impact.pk]
            pairs = [(pk, learner) for learner, ids in rows for pk in sorted(named_ids(ids))[:4]]
            sides[impact.action_id, impact.undoing, side] = pairs
    named = dict(zip(sides, people(sides.values()), strict=True))
    subjects = Learner.objects.filter(pk__in={entry.action.learner_id for entry in found})
    names = get_host().display_names(subjects) if course else {}
    for entry in found:
        action = entry.action
        entry.learner_name = names.get(action.learner_id, "")
        for undoing in {impact.undoing for impact in action.impacts.all()}:
            gained, lost = (named.get((action.pk, undoing, side), []) for side in ("gained", "lost"))
            moves = Moves(
                impacts.counts_of(action, undoing=undoing), gained, lost, most_named=MOST_NAMED_IN_A_LIST
            )
            setattr(entry, "undone" if undoing else "made", moves)
