"""What the pages about rules show: the evidence beside the form and a preview."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _

from mastery_app.advice import adoption, offers, previews
from mastery_app.advice.previews import Effect
from mastery_app.advice.proposals import Target
from mastery_app.advice.questions import question_counts
from mastery_app.changes import history
from mastery_app.changes.drafts import RuleChange
from mastery_app.core.errors import RuleError
from mastery_app.core.i18n import number
from mastery_app.core.preview import Curve, own_point, pooled
from mastery_app.core.rule import MasteryRule
from mastery_app.models import Action, Component, Course, RuleRevision
from mastery_app.nightly import reports
from mastery_app.presenters.history import MOST_NAMED, People, people
from mastery_app.presenters.output import graphs
from mastery_app.presenters.output.charts import Chart
from mastery_app.rules import followers, stand_ins

MOST_LISTED = 200
RECENT_CHANGES = 5
MOST_RULES_GUESSED = 30
# Another course's curve for fewer learners would come too close to showing one of them.
FEWEST_SHARED = 5
# For a larger component, a page takes its warnings from last night too.
MOST_ANSWERS_REREAD = 3_000


@dataclass(frozen=True)
class Evidence:
    """For the rule in force. Only a single component has a graph and advice."""

    rule: MasteryRule
    warnings: list[str]
    graph: graphs.Graph | None = None
    words: offers.Words | None = None


def evidence(target: Target) -> Evidence:
    rule = target.rules[0]
    if not (component := target.only):
        return Evidence(rule, rule.warnings())
    sections = reports.sections_of(reports.latest(component.course))
    advice = offers.CourseAdvice(sections, component)
    curve, warnings = sections.get("curve", component.pk), rule.warnings()
    is_current = offers.is_current(curve, component) and curve["learners"]
    if is_current and curve["answers"] > MOST_ANSWERS_REREAD:
        warnings = advice.concerns([component])[0].warnings
    else:
        live = previews.current_preview(component)
        if isinstance(live.rule, stand_ins.StandIn):
            return Evidence(live.rule, live.rule.warnings())
        lack = rule.lack_of_questions(question_counts([component])[component.pk])
        curve, warnings = curve if is_current else live.curve, warnings or lack + live.warnings()
    words = advice.pooled(component) or advice.own(component)
    return Evidence(rule, warnings, graphs.Graph(str(component), curve), words)


def _too_easy(rule: MasteryRule) -> list[str]:
    return [_("A learner can meet this rule by luck.")] if adoption.is_too_easy(rule) else []


def guessers(rule: MasteryRule) -> str:
    """A sentence on how many blind guessers would meet the rule. It is empty for one that cannot run."""
    if isinstance(rule, stand_ins.StandIn):
        return ""
    try:
        chance = adoption.guesser_chance(rule)
    except RuleError:
        return ""
    if chance < 0.01:
        return _("Fewer than 1 in 100 guessers would pass.")
    return _("About %d in 100 guessers would pass.") % round(100 * chance)


def parameters(rule: MasteryRule) -> list[tuple[str, str]]:
    """For researchers: each by the name that the API and the papers give it, and what it does."""
    declared = rule.criterion.chosen_parameters()
    return [
        (
            f"{name} = {value if isinstance(value, str) else number(value)}",
            f"{_(declared[name].label)}. {_(declared[name].help) if declared[name].help else ''}".strip(),
        )
        for name, value in rule.criterion.params.items()
        if name in declared
    ]


def are_few(rules: Iterable[MasteryRule]) -> bool:
    """Whether a table can afford to simulate guessers for each."""
    return len(set(rules)) <= MOST_RULES_GUESSED


def family_graphs(component: Component, own: Curve | None) -> list[graphs.Graph]:
    """This component's curve in each course of the family that has one; nothing if no other does."""
    course = component.course
    twins = Component.objects.filter(course__in=course.siblings(), key=component.key).select_related("course")
    curves = {course: own}
    for twin in twins.order_by("-course")[: graphs.MOST_SERIES - 1]:
        curve = reports.sections_of(reports.latest(twin.course)).get("curve", twin.pk)
        if curve and curve["learners"] >= FEWEST_SHARED:
            curves[twin.course] = curve
    names = Counter(map(str, curves))
    named = {f"{c} ({c.key})" if names[str(c)] > 1 else str(c): curve for c, curve in curves.items()}
    return [graphs.Graph(name, curve) for name, curve in named.items() if curve and len(curves) > 1]


class Outlook:
    """A preview, laid out for its page. Learners are named only in courses where `may_see_names` holds."""

    def __init__(self, changes: Sequence[RuleChange], may_see_names: Callable[[Course], bool]) -> None:
        self.preview = previews.preview(changes)
        self.effects = self.preview.effects
        self._changes, self._may_see_names = changes, may_see_names

    @cached_property
    def new_rules(self) -> list[MasteryRule]:
        found = [effect.after for effect in self.effects] or [c.rule for c in self._changes if c.rule]
        return list(dict.fromkeys(found))

    @property
    def shows_guessers(self) -> bool:
        return are_few(self.new_rules)

    @property
    def shared_target(self) -> float | None:
        found = {rule.threshold if followers.has_target(rule) else None for rule in self.new_rules}
        return found.pop() if len(found) == 1 else None

    @property
    def lacking_questions(self) -> int:
        return sum(bool(effect.lack_of_questions) for effect in self.effects)

    @cached_property
    def old_rules(self) -> list[MasteryRule]:
        return list(dict.fromkeys(effect.before for effect in self.effects))

    @cached_property
    def _curves(self) -> list[Curve]:
        return [pooled([getattr(effect, side) for effect in self.effects]) for side in ("old", "new")]

    @property
    def points(self) -> list[dict[str, Any]]:
        return [{"name": name, "point": own_point(curve)} for name, curve in self._named_curves.items()]

    @property
    def _named_curves(self) -> dict[str, Curve]:
        return dict(zip((_("Current rule"), _("New rule")), self._curves, strict=True))

    @cached_property
    def chart(self) -> Chart | None:
        return graphs.overlay(self._named_curves, flagged=True)

    @cached_property
    def warnings(self) -> list[str]:
        """Those from the answers stand in the table if there are several components."""
        general = [warning for rule in self.new_rules for warning in rule.warnings()]
        if self.shows_guessers:
            general += [warning for rule in self.new_rules for warning in _too_easy(rule)]
        return list(dict.fromkeys(general)) + (self.effects[0].own_warnings if len(self.effects) == 1 else [])

    @property
    def listed(self) -> list[Effect]:
        """Those that move the most learners first."""
        return sorted(self.effects, key=lambda e: -len(e.gained) - len(e.unmet))[:MOST_LISTED]

    @cached_property
    def people(self) -> dict[str, People]:
        """Under "gained" and "unmet", the first learners by name, each with the components concerned."""
        visible = set(filter(self._may_see_names, {effect.component.course for effect in self.effects}))
        effects, sides = [e for e in self.effects if e.component.course in visible], ("gained", "unmet")
        pairs = (
            [(e.component.pk, learner) for e in effects for learner in getattr(e, side)] for side in sides
        )
        return dict(zip(sides, people(pairs), strict=True))

    most_named, most_listed = MOST_NAMED, MOST_LISTED


def in_words(digest: str, *, in_full: bool = False) -> str:
    """For a list, `stand_ins.rules_for` fetches all the rules in one query first."""
    rule = stand_ins.rule_for(digest)
    return f"{rule.summary()}. {rule.criterion.describe(rule.threshold)}" if in_full else rule.summary()


def recent_changes(course: Course, component: Component | None = None) -> list[Action]:
    """The latest changes of rules that touched this course, or those that could reach the component."""
    revisions = RuleRevision.objects.filter(action=OuterRef("pk"))
    if component:
        revisions = revisions.filter(Q(component=component) | Q(component=None))
    return list(history.of_course(course).filter(Exists(revisions))[:RECENT_CHANGES])
