"""What rule changes would do, from the answers given so far. Nothing is written."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from django.db import DatabaseError

from mastery_app.advice.questions import question_counts
from mastery_app.catalog.outline import IS_TOPIC
from mastery_app.changes import drafts, plans
from mastery_app.changes.drafts import RuleChange
from mastery_app.core.history import History
from mastery_app.core.practice import Pair, Practice
from mastery_app.core.preview import RulePreview, own_point, rule_previews
from mastery_app.core.rule import MasteryRule
from mastery_app.host import get_host
from mastery_app.models import Component, Course
from mastery_app.progress import log, refolding, replay
from mastery_app.rules import backends, stand_ins

Rules = Mapping[Component, MasteryRule]


@dataclass(frozen=True)
class Effect:
    """On the enrolled learners of one component. `gained` and `unmet` hold their ids."""

    component: Component
    old: RulePreview
    new: RulePreview
    mastered: int
    gained: list[int]
    unmet: list[int]  # they have mastery now, and lose it unless it is kept
    questions: int  # that the component has

    @property
    def before(self) -> MasteryRule:
        return self.old.rule

    @property
    def after(self) -> MasteryRule:
        return self.new.rule

    @property
    def learners(self) -> int:
        return self.new.curve["learners"]

    @property
    def point_before(self) -> dict[str, Any]:
        return own_point(self.old.curve)

    @property
    def point_after(self) -> dict[str, Any]:
        return own_point(self.new.curve)

    @property
    def lack_of_questions(self) -> list[str]:
        return self.after.lack_of_questions(self.questions)

    @property
    def own_warnings(self) -> list[str]:
        """Those that are about this component, and not about the rule anywhere."""
        return self.lack_of_questions + self.new.warnings()

    @property
    def warnings(self) -> list[str]:
        return self.after.warnings() + self.own_warnings


@dataclass(frozen=True)
class Preview:
    effects: list[Effect]
    left_out: int  # components

    @property
    def gained(self) -> int:
        return sum(len(effect.gained) for effect in self.effects)

    @property
    def unmet(self) -> int:
        return sum(len(effect.unmet) for effect in self.effects)

    @property
    def mastered(self) -> int:
        return sum(effect.mastered for effect in self.effects)


def preview(changes: Sequence[RuleChange]) -> Preview:
    """With the same fold that applying them would run, told to keep nothing."""
    if not (plan := plans.of_draft(drafts.rules(changes, keep_earned=False))):
        return Preview([], 0)
    backends.remember(change.rule for change in plan.draft.rules if change.rule)
    rules = backends.rules_for(plan.digests.values())
    unruled = set(Component.objects.filter(~IS_TOPIC, course__in=plan.reached).values_list("pk", flat=True))
    after = {c: rules[digest] for c, digest in plan.digests.items() if c.pk not in unruled}
    shown = log.affordable(list(after))
    slices = readings(shown, lambda past: past.plus(plan.change))
    return Preview([effect for part in slices for effect in _effects(part, after)], len(after) - len(shown))


def readings(
    components: Sequence[Component], edit: Callable[[History], History] | None = None
) -> Iterator[log.Slice]:
    """Of enrolled learners, a batch at a time. Each course's components must stand together."""
    for course_id, same in groupby(components, lambda component: component.course_id):
        course, listed = Course.objects.get(pk=course_id), list(same)
        refolding.finish_for_reading([course])
        for component in listed:
            component.course = course
        for batch in log.batches(listed):
            yield log.Slice(batch, get_host().enrolled(course), edit)


def in_force(components: Collection[Component]) -> dict[Component, MasteryRule]:
    """With a stand-in for a rule that cannot run."""
    found = stand_ins.rules_for(component.rule_digest for component in components)
    return {component: found[component.rule_digest] for component in components}


def practices(reading: log.Slice, wanted: Rules) -> list[tuple[list[int], Practice]]:
    """The reading's answers under those of the rules that it covers, with the ids that share each rule."""
    sharing = defaultdict(list)
    for component in reading.components:
        if component in wanted:
            sharing[wanted[component]].append(component)
    return [([c.pk for c in same], reading.practice(rule, same)) for rule, same in sharing.items()]


def of_practices(groups: Iterable[tuple[list[int], Practice]]) -> dict[int, RulePreview]:
    return {pk: found for ids, practice in groups for pk, found in rule_previews(practice, ids).items()}


def current_preview(component: Component) -> RulePreview:
    """The rule in force, on the answers up to this moment."""
    [reading] = readings([component])
    return current_previews(reading)[component.pk]


def current_previews(reading: log.Slice) -> dict[int, RulePreview]:
    found: dict[int, RulePreview] = {}
    for ids, practice in practices(reading, in_force(reading.components)):
        try:
            found |= rule_previews(practice, ids)
        except DatabaseError:
            raise
        except Exception as error:
            found |= rule_previews(
                replace(practice, rule=stand_ins.StandIn(error, practice.rule.spec())), ids
            )
    return found


def _effects(reading: log.Slice, after: Rules) -> Iterator[Effect]:
    shift, mastered = replay.Shift(), replay.mastered(reading.stored)
    shift.add(mastered, reading.folded())
    now, gained, unmet = map(_learners, (mastered, shift.gained, shift.lost))
    old, new = current_previews(reading), of_practices(practices(reading, after))
    questions = question_counts(reading.components)
    for component in reading.components:
        pk = component.pk
        yield Effect(
            component, old[pk], new[pk], len(now[pk]), sorted(gained[pk]), sorted(unmet[pk]), questions[pk]
        )


def _learners(pairs: Iterable[Pair]) -> dict[int, set[int]]:
    found = defaultdict(set)
    for component, learner in pairs:
        found[component].add(learner)
    return found
