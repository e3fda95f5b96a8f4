"""Take back what an import added, and nothing that has come to depend on it."""

from collections import Counter
from typing import Any

from django.db.models import Count, Max, Model, QuerySet

from mastery_app.answers import loading
from mastery_app.changes import earlier_rules, tagging
from mastery_app.models import (
    Answer,
    AnswerChange,
    Component,
    Course,
    EarlyRetraction,
    Import,
    Item,
    Job,
    Learner,
    Override,
    Regrade,
    Report,
    RuleRevision,
    ShelvedOverride,
    StepResult,
    Tag,
    Windfall,
)
from mastery_app.progress import log, replay
from mastery_app.storage import bulk

# An override in force comes with progress, which is not history.
_HISTORY = (RuleRevision, Windfall, ShelvedOverride, Override, Job, Report, StepResult)
_CREATED: dict[Any, str] = dict.fromkeys((Learner, Item, Component, EarlyRetraction), "course")
_CREATED[Tag] = "component__course"


def last_ids(course: Course) -> dict[str, int]:
    """Under the course's locks, what lies between two of these was created by the import."""
    return {
        model.__name__: model.objects.filter(**{path: course}).aggregate(last=Max("pk"))["last"] or 0
        for model, path in _CREATED.items()
    }


def created(record: Import, model: Any) -> QuerySet[Any]:
    before, after = (record.changes[when][model.__name__] for when in ("before", "after"))
    return model.objects.filter(**{_CREATED[model]: record.course}, pk__gt=before, pk__lte=after)


def undo_answers(record: Import) -> None:
    course = record.course
    in_course = Answer.objects.filter(learner__in=Learner.objects.filter(course=course))
    added = in_course.filter(origin=record.origin)
    touched = Counter(dict(added.values_list("learner").annotate(answers=Count("*"))))
    touched.update(_undo_regrades(record))
    touched.update(_undo_changes(record, in_course))
    for learners in bulk.batched(touched, bulk.IDS_PER_QUERY):
        bulk.delete(Answer.objects.filter(log.of_learners(learners), origin=record.origin))

    untagged = _remove_tags(record)
    kept = Override.objects.filter(kind=Override.Kind.KEPT, action__created_at__gte=record.created_at)
    kept_on = set(kept.filter(component__course=course).values_list("component", flat=True).distinct())
    earlier_rules.drop_unfounded(tagging.components_of(course, kept_on), record.created_at)
    replay.replay(tagging.components_of(course, untagged | kept_on), notify=False)
    loading.replay_learners([c for c in course.components.all() if c.pk not in untagged | kept_on], touched)


def _undo_regrades(record: Import) -> list[int]:
    learners = []
    ours = Regrade.objects.filter(answer__learner__course=record.course, origin=record.origin)
    for pk, answer, learner in list(ours.order_by("-pk").values_list("pk", "answer", "answer__learner")):
        regrade = Regrade.objects.filter(pk=pk)
        [(score, graded_at)] = bulk.raw_rows(regrade.values_list("score", "graded_at"))
        # If a newer grade has replaced ours, it stays, and now follows the one that we replaced.
        later = Regrade.objects.filter(answer=answer, pk__gt=pk).order_by("pk").first()
        holder = Regrade.objects.filter(pk=later.pk) if later else Answer.objects.filter(pk=answer)
        holder.update(score=score, graded_at=graded_at)
        regrade.delete()
        learners.append(learner)
    return learners


def _undo_changes(record: Import, in_course: QuerySet[Answer]) -> list[int]:
    early = created(record, EarlyRetraction)
    overtaken = list(
        in_course.filter(retracted=True, key__in=early.values("key")).values_list("pk", "learner")
    )
    changes = AnswerChange.objects.filter(record=record)
    dated = list(changes.filter(dated=True).values_list("answer", "answer__learner"))
    Answer.objects.filter(pk__in=changes.filter(dated=True).values("answer")).update(at=None)
    found = list(
        changes.filter(dated=False).values_list("answer", "answer__learner", "added", "answer__named")
    )
    for pk, _learner, added, named in found + [(*row, "", "") for row in overtaken]:
        left = loading.named_ids(named) - loading.named_ids(added) or {loading.NO_COMPONENT}
        change = {"named": Answer.name_components(left)} if added else {"retracted": False}
        Answer.objects.filter(pk=pk).update(**change)
    changes.delete()
    early.delete()
    return [int(row[1]) for row in (*found, *overtaken, *dated)]


def _remove_tags(record: Import) -> set[int]:
    """Those that no remaining answer names. Returns the components that other answers stop counting for."""
    affected = set()
    # Setting an item's components by hand and taking that back gives its tags new ids.
    renewed = Tag.objects.filter(item__in=created(record, Item), component__in=created(record, Component))
    ours = (created(record, Tag) | renewed).filter(item__pinned=False)
    tags = list(ours.values_list("pk", "item", "component"))
    for batch in bulk.batched(tags, bulk.IDS_PER_QUERY):
        answers = Answer.objects.filter(item__in={item for _pk, item, _component in batch})
        names = set(answers.values_list("item", "named").distinct())
        needed = {(item, component) for item, named in names for component in loading.named_ids(named)}
        spare = [tag for tag in batch if tag[1:] not in needed]
        Tag.objects.filter(pk__in=[tag[0] for tag in spare]).delete()
        affected |= {component for _pk, item, component in spare if (item, "") in names}
    return affected


def remove_unused(record: Import) -> None:
    """The learners, items and components that the import created, unless something else refers to them."""
    for model in (Learner, Item, Component):
        rows = created(record, model)
        if model is Learner:
            rows = rows.filter(cohort="", enrolled=True)
        for batch in bulk.batched(list(unused(rows).values_list("pk", flat=True)), bulk.IDS_PER_QUERY):
            model.objects.filter(pk__in=batch).delete()


def unused(rows: QuerySet[Any]) -> QuerySet[Any]:
    """Those to which nothing of value refers."""
    for relation in bulk.dependents(rows.model):
        if not _is_dispensable(relation.related_model):
            rows = rows.filter(~bulk.is_pointed_at(relation))
    return rows


def _is_dispensable(model: type[Model]) -> bool:
    """Whether it is history, or something that the nightly job writes."""
    return model in _HISTORY or any(field.related_model is StepResult for field in model._meta.fields)
