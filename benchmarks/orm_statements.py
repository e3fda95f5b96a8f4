"""The four statements of a live answer through the ORM, for a known learner, item and component."""

from typing import Any

from django.db.models import Exists, F, FilteredRelation, OuterRef, Q, Subquery

from mastery_app import progress
from mastery_app.answers.live_sql import ANSWER_FIELDS, Context, Trained
from mastery_app.catalog.outline import IS_TOPIC
from mastery_app.core.progress import ProgressRow
from mastery_app.inputs import GradedAnswer
from mastery_app.models import Answer, Component, EarlyRetraction, Hidden, Item, Learner, Progress
from mastery_app.storage import bulk


class OrmStatements:
    def __init__(self, cursor: Any, answer: GradedAnswer) -> None:
        self.answer = answer
        self.learners = Learner.objects.filter(course__key=answer.course, user=answer.user)

    def lock_learner(self, *, wait: bool, briefly: bool) -> bool:
        return bool(self.learners.update(version=F("version") + 1))

    def read(self, components: tuple[str, ...]) -> tuple[Context, list[Trained]]:
        """Two plain queries, which the ORM builds faster than one with every join."""
        answer = self.answer
        own = Answer.everything.filter(learner=OuterRef("course__learners"))
        known = own.filter(key=answer.key)
        tries = own.filter(item=OuterRef("pk"), retracted=False).order_by("-at")
        item = Item.objects.filter(
            course__key=answer.course, key=answer.item, course__learners__user=answer.user
        )
        [row] = bulk.raw_rows(
            item.values_list(
                *("course__learners", "course", "course__learners__user", "course__learners__outside_id"),
                *("course__learners__behind", "course__opened_at", "course__changed_at", "course__name"),
                *("pk", "name", "named", "pinned", "voided", "staged"),
                Subquery(known.values("pk")),
                Exists(known.filter(origin__in=Hidden.objects.values("origin"))),
                Exists(EarlyRetraction.objects.filter(course=OuterRef("course"), key=answer.key)),
                Subquery(tries.values("at")[:1]),
                Subquery(tries.values("named")[:1]),
            )
        )
        context = Context._make(row)
        trained = Component.objects.filter(course=context.course_id, key__in=components).annotate(
            own=FilteredRelation("progress", condition=Q(progress__learner=context.learner_id)),
            is_topic=IS_TOPIC,
        )
        columns = ("pk", "key", "name", "rule_digest", "is_topic")
        rows = bulk.raw_rows(trained.values_list(*columns, *(f"own__{name}" for name in ProgressRow._fields)))
        return context, [Trained._make((*row[:5], progress.to_row(row[5:]))) for row in rows]

    def add_answer(self, learner: int, item: int, *values: object) -> None:
        Answer.objects.create(
            learner_id=learner, item_id=item, **dict(zip(ANSWER_FIELDS[2:], values, strict=True))
        )

    def save_progress(self, learner_id: int, rows: dict[int, ProgressRow]) -> None:
        for component, row in rows.items():
            Progress.objects.filter(learner=learner_id, component=component).update(**row._asdict())
