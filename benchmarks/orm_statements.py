"""The four statements of a live answer through the ORM, for a known learner, item and component."""

from typing import Any

from django.db.models import Exists, F, FilteredRelation, OuterRef, Q, Subquery

from mastery_app import progress
from mastery_app.answers.live_sql import ANSWER_FIELDS, Context, Trained
from mastery_app.core.progress import ProgressRow
from mastery_app.inputs import GradedAnswer
from mastery_app.models import Answer, Component, EarlyRetraction, Item, Learner, Progress
from mastery_app.storage import bulk


class OrmStatements:
    def __init__(self, cursor: Any, answer: GradedAnswer) -> None:
        self.answer = answer
        self.learners = Learner.objects.filter(course__key=answer.course, user=answer.user)

    def lock_learner(self, *, wait: bool) -> bool:
        return bool(self.learners.update(version=F("version") + 1))

    def read(self, components: tuple[str, ...]) -> tuple[Context, list[Trained]]:
        """Two plain queries, which the ORM builds faster than one with every join."""
        answer = self.answer
        own = Answer.objects.filter(learner=OuterRef("course__learners"))
        tries = own.filter(item=OuterRef("pk"), retracted=False).order_by("-at")
        item = Item.objects.filter(
            course__key=answer.course, key=answer.item, course__learners__user=answer.user
        )
        [row] = bulk.raw_rows(
            item.values_list(
                *("course__learners", "course", "course__learners__user", "course__learners__outside_id"),
                *("course__opened_at", "course__changed_at", "pk", "named", "pinned", "voided"),
                Subquery(own.filter(key=answer.key).values("pk")),
                Exists(EarlyRetraction.objects.filter(course=OuterRef("course"), key=answer.key)),
                Subquery(tries.values("at")[:1]),
                Subquery(tries.values("named")[:1]),
            )
        )
        context = Context._make(row)
        trained = Component.objects.filter(course=context.course_id, key__in=components).annotate(
            own=FilteredRelation("progress", condition=Q(progress__learner=context.learner_id))
        )
        columns = ("pk", "key", "name", "rule_digest", *(f"own__{name}" for name in ProgressRow._fields))
        rows = bulk.raw_rows(trained.values_list(*columns))
        return context, [Trained._make((*row[:4], progress.to_row(row[4:]))) for row in rows]

    def add_answer(self, learner: int, item: int, *values: object) -> None:
        Answer.objects.create(
            learner_id=learner, item_id=item, **dict(zip(ANSWER_FIELDS[2:], values, strict=True))
        )

    def save_progress(self, learner_id: int, rows: dict[int, ProgressRow]) -> None:
        for component, row in rows.items():
            Progress.objects.filter(learner=learner_id, component=component).update(**row._asdict())
