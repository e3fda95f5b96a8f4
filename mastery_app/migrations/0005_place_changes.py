"""Give each change its place in the history, and each import an entry there."""

from collections import defaultdict
from typing import Any

from django.db import migrations
from django.db.models import Min

from mastery_app.migrations._data import BATCH, DAY, Tables, insert, raw, step
from mastery_app.models.fields import to_microseconds


def convert(table: Tables) -> None:
    place_actions(table)
    list_the_restarted(table)
    enter_imports(table)


def place_actions(table: Tables) -> None:
    overrides = table("Override").exclude(kind="kept").values_list("action")
    took_effect = dict(overrides.annotate(first=Min(raw("at"))))
    actions = list(table("Action").order_by("pk"))
    latest: dict[int | None, int] = defaultdict(int)  # by course
    latest_of_all = 0
    for action in actions:
        at = to_microseconds(action.created_at)
        if action.pk in took_effect and not _is_ahead(table, action, took_effect[action.pk]):
            at = took_effect[action.pk]  # a moment later, and the date of a grant
        follows = max(latest[action.course_id], latest[None]) if action.course_id else latest_of_all
        action.at = latest[action.course_id] = max(at, follows + 1)
        latest_of_all = max(latest_of_all, action.at)
        # A voiding stored no flag, but only one that kept nothing took mastery away.
        took_mastery = action.kind == "void" and action.details.get("lost")
        action.keeps = bool(action.details.get("keep_earned", not took_mastery))
    table("Action").bulk_update(actions, ["at", "keeps"], batch_size=BATCH)


def _is_ahead(table: Tables, action: Any, at: int) -> bool:
    """A restart or a revocation was dated up to a day ahead, to cover an answer from a fast clock."""
    if action.kind == "grant":
        return False
    learner = table("Override").filter(action=action, at=at).values_list("learner", flat=True)[0]
    is_capped = at >= to_microseconds(action.created_at) + DAY
    return is_capped or table("Answer").filter(learner=learner, at=at).exists()


def list_the_restarted(table: Tables) -> None:
    rows = table("Override").filter(kind="restarted", action__learner=None)
    insert(table("Restarted"), rows.values("action_id", "learner_id").iterator())


def enter_imports(table: Tables) -> None:
    for record in table("Import").filter(status__in=["done", "undone"]).select_related("job").order_by("pk"):
        # An upload may wait for a day, and only its latest job is known.
        last_step = record.job.payload.get("step") if record.job and record.job.status == "done" else None
        made = record.job.finished_at if last_step == "import" else record.created_at
        parts = table("Action").filter(pk__in=record.changes.get("actions", []))
        undoing = {}
        if last_step == "undo":
            undoing = {"undone_at": record.job.finished_at, "undone_by_id": record.job.actor_id}
        elif record.status == "undone":
            undoing = {"undone_at": made}
        action = table("Action").create(
            kind="import",
            course_id=record.course_id,
            actor_id=record.actor_id,
            reason=record.file_name,
            created_at=made,
            at=max(parts.values_list(raw("at"), flat=True), default=to_microseconds(made)),
            **undoing,
        )
        table("Import").filter(pk=record.pk).update(action=action)


class Migration(migrations.Migration):
    dependencies = [("mastery_app", "0004_handler_names")]

    operations = [step(convert)]
