"""What rule changes would do, from the answers given so far. Nothing is written."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from django.db import DatabaseError
from django.db.models import QuerySet, Sum

from mastery_app.changes import rulebook
from mastery_app.changes.rulebook import RuleChange
from mastery_app.core import progress as standing
from mastery_app.core.practice import Pair, Practice
from mastery_app.core.preview import RulePreview, own_point, rule_previews
from mastery_app.core.progress import ProgressRow
from mastery_app.core.rule import MasteryRule
from mastery_app.host import get_host
from mastery_app.models import Component, Course, Override, Progress
from mastery_app.progress import log
from mastery_app.rules import stand_ins
from mastery_app.storage import bulk

# Someone is waiting for the page. Components past this many answers are left out, and the page says so.
MOST_ANSWERS = 2_000_000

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
    def warnings(self) -> list[str]:
        return self.after.warnings() + self.new.warnings()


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
    for rule in {change.rule for change in changes if change.rule}:
        rule.ensure_sound()
    after = rulebook.rules_after(changes)
    shown = within_limit(list(after))
    effects = [effect for reading in readings(shown) for effect in _effects(reading, after)]
    return Preview(effects, len(after) - len(shown))


def answer_counts(components: Iterable[Component]) -> dict[int, int]:
    """By component id. Progress knows nearly enough, for a tenth of the cost of counting."""
    counts: dict[int, int] = defaultdict(int)
    for batch in bulk.batched(components, log.COMPONENTS_PER_BATCH):
        rows = Progress.objects.filter(component__in=batch).values_list("component")
        counts.update(rows.annotate(answers=Sum("attempts")))
    return counts


def within_limit(components: Sequence[Component]) -> Sequence[Component]:
    """The first components, and at least one, that a page can afford to read."""
    counts, total = answer_counts(components[1:] and components), 0
    for place, component in enumerate(components):
        total += counts[component.pk]
        if place and total > MOST_ANSWERS:
            return components[:place]
    return components


def readings(components: Sequence[Component]) -> Iterator[log.Slice]:
    """Of enrolled learners, a batch at a time. Each course's components must stand together."""
    for course_id, same in groupby(components, lambda component: component.course_id):
        course, listed = Course.objects.get(pk=course_id), list(same)
        for component in listed:
            component.course = course
        for batch in log.batches(listed):
            yield log.Slice(batch, get_host().enrolled(course))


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


def overrides(reading: log.Slice) -> QuerySet[Override]:
    return Override.objects.filter(
        log.of_learners(reading.learners), component__in=reading.components, action__undone_at=None
    )


def standings(
    groups: Iterable[tuple[list[int], Practice]], override_rows: Iterable[tuple[int, int, str, int]]
) -> dict[Pair, ProgressRow]:
    """What a replay would give with these overrides in place of the recorded ones."""
    by_component = defaultdict(list)
    for row in override_rows:
        by_component[row[0]].append(row)
    found: dict[Pair, ProgressRow] = {}
    for ids, practice in groups:
        found |= standing.replay(practice, standing.fold_overrides(r for pk in ids for r in by_component[pk]))
    return found


def mastered_now(reading: log.Slice) -> dict[Pair, int]:
    """With the time of each mastery."""
    rows = Progress.objects.filter(
        log.of_learners(reading.learners), component__in=reading.components, mastered=True
    ).values_list("component", "learner", bulk.microseconds("mastered_at"))
    return {(component, learner): at for component, learner, at in bulk.raw_rows(rows)}


def _effects(reading: log.Slice, after: Rules) -> Iterator[Effect]:
    groups = practices(reading, after)
    unkept = overrides(reading).exclude(kind=Override.Kind.KEPT).order_by("id")
    rows = bulk.raw_rows(unkept.values_list("component", "learner", "kind", bulk.microseconds("at")))
    then = _learners(pair for pair, found in standings(groups, rows).items() if found.mastered)
    now = _learners(mastered_now(reading))
    old, new = current_previews(reading), of_practices(groups)
    for component in reading.components:
        pk = component.pk
        gained, unmet = sorted(then[pk] - now[pk]), sorted(now[pk] - then[pk])
        yield Effect(component, old[pk], new[pk], len(now[pk]), gained, unmet)


def _learners(pairs: Iterable[Pair]) -> dict[int, set[int]]:
    found = defaultdict(set)
    for component, learner in pairs:
        found[component].add(learner)
    return found
