"""What the database holds, in terms that tests can compare."""

from collections import defaultdict

from django.apps import apps

from mastery_app.core.times import EPOCH, MICROSECOND
from mastery_app.models import Answer, Import, Progress, Tag
from mastery_app.storage import bulk

HISTORY = ("Import", "Action", "RuleRevision", "Tagging", "Impact", "LearnerImpact")


def answers(*fields):
    """In the order in which they count. Times are microseconds."""
    fields = fields or ("learner__outside_id", "item__key", "score")
    rows = Answer.objects.order_by("learner__outside_id", bulk.microseconds("at"), "pk")
    return list(bulk.raw_rows(rows.values_list(*fields)))


def attempts(course="alg"):
    rows = Progress.objects.filter(component__course__key=course)
    return {row[:2]: row[2] for row in rows.values_list("learner__outside_id", "component__key", "attempts")}


def everything(*, but_history=False):
    """Every row of ours. History is what an undo rightly leaves behind, and the ids that it renews."""
    tables = {}
    for model in apps.get_app_config("mastery_app").get_models():
        if not (but_history and model.__name__ in HISTORY):
            ignored = (
                ("version", "changed_at", "id" if model in (Progress, Tag) else "") if but_history else ()
            )
            fields = [field.attname for field in model._meta.fields if field.attname not in ignored]
            rows = model.objects.values_list(*fields)
            tables[model.__name__] = sorted(
                repr([bytes(v) if isinstance(v, memoryview) else v for v in row]) for row in rows
            )
    return tables


def last_import():
    return Import.objects.latest("pk").pk


def times():
    """Of `answers`, in UTC."""
    return [f"{EPOCH + at * MICROSECOND:%m-%d %H:%M}" for (at,) in answers("at")]


def tags():
    found = defaultdict(set)
    for item, component in Tag.objects.values_list("item__key", "component__key"):
        found[item].add(component)
    return found
