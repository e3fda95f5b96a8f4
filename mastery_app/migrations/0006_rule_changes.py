"""Turn reverts into undoings, and store what each change did where the History page reads it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from django.db import migrations
from django.db.models import Count

from mastery_app.migrations._data import BATCH, Tables, as_named, delete, insert, raw, step

SIDES = ("gained", "lost", "kept")
SITE = (None, None)


class Book:
    """The revisions in force while the history is walked: by course and component, the newest last."""

    def __init__(self) -> None:
        self.stacks: dict[tuple[Any, Any], list[Any]] = defaultdict(list)

    def own(self, scope: tuple[Any, Any], without: int | None = None) -> str:
        return next((each.digest for each in reversed(self.stacks[scope]) if each.action_id != without), "")

    def holding(self, course: int | None, component: int | None) -> str:
        return self.own((course, component)) or self.own((course, None)) or self.own(SITE)

    def add(self, revisions: list[Any]) -> None:
        for each in revisions:
            each.before = self.holding(*_scope(each))
        for each in revisions:
            self.stacks[_scope(each)].append(each)
        for each in revisions:
            each.after = self.holding(*_scope(each))

    def remove(self, revisions: list[Any]) -> None:
        for each in revisions:
            self.stacks[_scope(each)].remove(each)


def _scope(revision: Any) -> tuple[Any, Any]:
    return revision.course_id, revision.component_id


def convert(table: Tables) -> None:
    waiting = table("Job").filter(handler="undo", finished_at=None)
    awaited = {payload["action"] for payload in waiting.values_list("payload", flat=True)}  # these must stay
    actions = {each.pk: each for each in table("Action").annotate(moment=raw("at")).order_by("pk")}
    revisions = defaultdict(list)
    for revision in table("RuleRevision").defer("spec").order_by("pk"):
        revisions[revision.action_id].append(revision)
    components = list(table("Component").values_list("course", "pk"))

    book, undoings = Book(), set()
    for action in actions.values():
        own, courses = revisions[action.pk], _touched(action, revisions[action.pk], book, components)
        target = action.details.get("reverts")
        is_revert = target in actions and target not in undoings
        if (
            is_revert
            and action.pk not in awaited
            and all(book.own(_scope(r), target) == r.digest for r in own)
        ):
            book.remove(revisions[target])
            undoings.add(action.pk)
            end = action.moment if action.keeps else None
            table("Action").filter(pk=target).update(undo_reason=action.reason, ended_at=end)
            _store_impacts(table, action, courses, {"action_id": target, "undoing": True})
        else:
            if is_revert:  # leaving its target out would give another rule, so both are plain changes
                table("Action").filter(pk=target).update(undone_at=None, undone_by=None)
            book.add(own)
            _store_impacts(table, action, courses, {"action_id": action.pk})

    every = [each for own in revisions.values() for each in own]
    table("RuleRevision").bulk_update(every, ["before", "after"], batch_size=BATCH)
    rules = list(table("Rule"))
    for rule in rules:
        rule.revision_id = book.stacks[_scope(rule)][-1].pk
    table("Rule").bulk_update(rules, ["revision"], batch_size=BATCH)
    delete(table("Action"), undoings)
    _join_set_ups(table, awaited)


def _touched(action: Any, revisions: list[Any], book: Book, components: Iterable[Any]) -> set[int]:
    courses = {action.course_id, *(each.course_id for each in revisions)}
    if SITE in map(_scope, revisions):
        courses |= {
            course for course, pk in components if not (book.own((course, pk)) or book.own((course, None)))
        }
    return courses - {None}


def _store_impacts(table: Tables, action: Any, courses: set[int], owner: dict[str, Any]) -> None:
    if "gained" not in action.details:
        return
    gained: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    if action.kind == "rule":
        windfalls = table("Windfall").filter(action=action, learner__enrolled=True)
        for course, learner, component in windfalls.values_list("learner__course", "learner", "component"):
            gained[course][learner].append(component)
    totals = {side: action.details[side] for side in SIDES}
    kept = _kept_by_course(table, action) if len(courses) > 1 else {}
    for course in sorted(courses):
        counts = totals
        if len(courses) > 1:  # only the totals were stored, and no row tells where mastery was lost
            counts = {
                "gained": sum(map(len, gained[course].values())),
                "kept": min(kept.get(course, 0), totals["kept"]),
            }
        impact = table("Impact").create(course_id=course, **owner, **counts)
        rows = (
            {"impact": impact, "learner_id": learner, "gained": as_named(ids)}
            for learner, ids in gained[course].items()
        )
        insert(table("LearnerImpact"), rows)


def _kept_by_course(table: Tables, action: Any) -> dict[int, int]:
    kept: Counter[int] = Counter()
    for rows in (table("Override").filter(action=action), table("ShelvedOverride").filter(kept_by=action)):
        kept.update(
            dict(rows.filter(learner__enrolled=True).values_list("learner__course").annotate(Count("pk")))
        )
    return kept


def _join_set_ups(table: Tables, awaited: set[int]) -> None:
    """The rules in a set-up file were a change of their own. Now they go when the import is undone."""
    for entry, changes in (
        table("Import").filter(kind="setup", status="done").values_list("action", "changes")
    ):
        parts = table("Action").filter(
            pk__in=set(changes.get("actions", [])) - awaited, kind="rule", undone_at=None
        )
        for model in ("RuleRevision", "Impact"):
            table(model).filter(action__in=parts).update(action=entry)
        parts.delete()


class Migration(migrations.Migration):
    dependencies = [("mastery_app", "0005_place_changes")]

    operations = [step(convert)]
