"""Take back what an import added, and nothing that has come to depend on it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import Max, Q, QuerySet

from mastery_app.answers.loading import NO_COMPONENT
from mastery_app.catalog import tags
from mastery_app.core.training import as_named, named_ids
from mastery_app.models import (
    Answer,
    AnswerChange,
    Component,
    Course,
    EarlyRetraction,
    Hidden,
    Impact,
    Import,
    Item,
    Job,
    Learner,
    LearnerImpact,
    MailedAsStuck,
    Progress,
    RecordedMastery,
    Regrade,
    Report,
    Restarted,
    RuleRevision,
    StepResult,
    Tagging,
    Withdrawal,
)
from mastery_app.progress import log
from mastery_app.progress.log import Amendments
from mastery_app.storage import bulk, locks, steps

# None of these is a reason to keep what it points at.
_DISPENSABLE = (
    MailedAsStuck,
    RuleRevision,
    Restarted,
    RecordedMastery,
    Impact,
    LearnerImpact,
    Progress,
    Job,
    Report,
    StepResult,
)
STAGED: tuple[Any, ...] = (Learner, Item, Component)
CREATED = (*STAGED, EarlyRetraction)


def last_ids(course: Course, models: Sequence[Any] = CREATED) -> dict[str, int]:
    """Under the course's locks, what lies between two of these was created by the import."""
    return {
        model.__name__: model.objects.filter(course=course).aggregate(last=Max("pk"))["last"] or 0
        for model in models
    }


def created(record: Import, model: Any) -> QuerySet[Any]:
    before, after = (record.changes[when][model.__name__] for when in ("before", "after"))
    return model._base_manager.filter(course=record.course, pk__gt=before, pk__lte=after)


Names = set[tuple[int, str]]  # an item, and `Answer.named`


@dataclass(frozen=True)
class Survey:
    """What the course's answers name: the one thing for which undoing an import has to read them all."""

    ours: Names
    others: Names  # but for those that the import gave another component
    last_answer: int = 0
    imports: frozenset[Any] = frozenset()

    @classmethod
    def of(cls, record: Import) -> "Survey":
        survey = cls(set(), set())
        answers = Answer.objects.exclude(pk__in=record.answer_changes.exclude(added="").values("answer"))
        rows = answers.values_list("item", "named", Q(origin=record.origin)).distinct()  # type: ignore[arg-type]
        learners = list(record.course.learners.order_by("pk").values_list("pk", flat=True))
        for share in steps.to_read(learners, 200, bulk.IDS_PER_QUERY):
            for item, named, is_ours in bulk.raw_rows(rows.filter(log.of_learners(share))):
                (survey.ours if is_ours else survey.others).add((item, named))
        return survey

    @classmethod
    def for_later(cls, record: Import) -> "Survey":
        def mark() -> tuple[int, frozenset[Any]]:
            locks.lock_whole_course(record.course)  # or an answer with a lower id could be yet to commit
            return Answer.everything.aggregate(last=Max("pk"))["last"] or 0, _imports(record.course)

        last_answer, imports = steps.step(mark)
        return replace(cls.of(record), last_answer=last_answer, imports=imports)

    def until_now(self, record: Import) -> "Survey":
        """Under the locks."""
        if self.imports != _imports(record.course):
            return self.of(record)
        since = Answer.objects.filter(pk__gt=self.last_answer).values_list("item", "named")
        return replace(self, others=self.others.union(bulk.raw_rows(since)))


def _imports(course: Course) -> frozenset[Any]:
    """Only an import, or its undoing, alters what an earlier answer names or whether it is hidden."""
    return frozenset(Import.objects.filter(course=course).exclude(action=None).values_list("pk", "status"))


@dataclass
class Reversal:
    """What undoing an import of answers does to the log. A preview reads it, and `write` carries it out."""

    record: Import
    survey: Survey
    answers: dict[int, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    # Later ones, with the grade that they replaced.
    regrades: dict[int, dict[str, Any]] = field(default_factory=dict)
    withdrawn: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._in_course = Answer.objects.filter(learner__in=Learner.objects.filter(course=self.record.course))
        self._names: dict[int, set[int]] = defaultdict(set)  # by each item concerned, what the import named
        for item, named in self.survey.ours:
            self._names[item] |= named_ids(named)
        self._take_back_regrades()
        self._take_back_changes()

    def _take_back_regrades(self) -> None:
        ours = Regrade.objects.filter(origin=self.record.origin)
        regrades = Regrade.objects.filter(answer__in=ours.values("answer")).order_by("answer", "pk")
        rows = bulk.raw_rows(
            regrades.values_list("answer", "answer__item", "pk", "origin", "score", "graded_at")
        )
        for (answer, item), chain in groupby(rows, itemgetter(0, 1)):
            replaced: dict[str, Any] = {}
            for _answer, _item, pk, origin, score, graded_at in chain:
                if origin == self.record.origin:
                    replaced = replaced or {"score": score, "graded_at": graded_at}
                elif replaced:  # a newer grade stays, and now follows the one that ours replaced
                    self.regrades[pk], replaced = replaced, {}
            self._amend(answer, item, **replaced)

    def _take_back_changes(self) -> None:
        early = created(self.record, EarlyRetraction).values("key")
        retracted = self._in_course.filter(retracted=True, key__in=early).values_list("pk", "item")
        for pk, item in retracted if early.exists() else ():
            self._amend(pk, item, retracted=False)
        columns = ("answer", "answer__item", "answer__named", "added", "dated", "was_withdrawn")
        for pk, item, named, added, dated, was_withdrawn in self.record.answer_changes.values_list(*columns):
            if dated:
                self._amend(pk, item, at=None)
            elif added:
                left = named_ids(named) - named_ids(added) or {NO_COMPONENT}
                self._amend(pk, item, named=named and as_named(left))
                self._names[item] |= named_ids(added)
            elif was_withdrawn:
                self.withdrawn.append(pk)
            else:
                self._amend(pk, item, retracted=False)

    def _amend(self, answer: int, item: int, **fields: Any) -> None:
        self.answers[answer] |= fields
        self._names.setdefault(item, set())

    @cached_property
    def amendments(self) -> Amendments:
        named = {}
        for item, text in self._named_by_others():
            if item in self._names:
                self._names[item] -= named_ids(text)
        for batch in bulk.batched((item for item, ids in self._names.items() if ids), bulk.IDS_PER_QUERY):
            for pk, text in Item.objects.filter(pk__in=batch).values_list("pk", "named"):
                if self._names[pk]:
                    named[pk] = named_ids(text) - self._names[pk]
        return Amendments(self.record.origin, self.answers, named, tags.ever_trained(self._names))

    def _named_by_others(self) -> Iterator[tuple[int, str]]:
        yield from self.survey.others
        for pk, item in self.record.answer_changes.exclude(added="").values_list("answer", "answer__item"):
            yield item, self.answers[pk]["named"]
        extensions = AnswerChange.objects.filter(record__course=self.record.course).exclude(
            record=self.record
        )
        shown = extensions.exclude(answer__origin__in=Hidden.objects.values("origin"))
        yield from (
            shown.exclude(answer__origin=self.record.origin).values_list("answer__item", "added").distinct()
        )

    def write(self) -> Collection[int]:
        """The caller hides the import's own answers. Returns the components to fold again."""
        record, amendments = self.record, self.amendments
        Regrade.objects.filter(origin=record.origin).delete()
        for model, rows in ((Regrade, self.regrades), (Answer, self.answers)):
            for pk, fields in rows.items():
                if fields:
                    model.objects.filter(pk=pk).update(**fields)
        for batch in bulk.batched(self.withdrawn, bulk.IDS_PER_QUERY):
            still = Answer.objects.filter(pk__in=batch, retracted=True, withdrawal=None)
            bulk.insert_rows(Withdrawal, ["answer"], list(still.values_list("pk")))
        record.answer_changes.all().delete()
        created(record, EarlyRetraction).delete()
        tags.set_named(amendments.named)
        return amendments.components


def removable(record: Import) -> dict[Any, Sequence[int]]:
    """The ids of the learners, items and components that the import created."""
    return {
        model: list(created(record, model).order_by("pk").values_list("pk", flat=True)) for model in STAGED
    }


def remove_unused(record: Import, among: Mapping[Any, Sequence[int]]) -> None:
    """Some of what is `removable`, unless something else refers to it. Hold all the course's locks."""
    spared = {
        Learner: ~Q(cohort="", enrolled=True),
        Item: Q(pk=None),
        Component: Q(pk__in=tags.named_under_pins(record.course)),
    }
    for model, ids in among.items():
        for batch in bulk.batched(ids, bulk.IDS_PER_QUERY):
            rows = unused(model.objects.filter(pk__in=batch).exclude(spared[model]))
            model.objects.filter(pk__in=list(rows.values_list("pk", flat=True))).delete()


def unused(rows: QuerySet[Any]) -> QuerySet[Any]:
    """Those to which nothing of value refers: not history alone, nor what the nightly job writes."""
    for relation in bulk.dependents(rows.model):
        model = relation.related_model
        if model is Tagging:
            rows = rows.filter(~bulk.is_pointed_at(relation, action__undone_at=None))
        elif not (model in _DISPENSABLE or any(f.related_model is StepResult for f in model._meta.fields)):
            rows = rows.filter(~bulk.is_pointed_at(relation))
    return rows
