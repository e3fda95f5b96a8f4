"""The course "alg" as plain values."""

from mastery_app import api
from mastery_app.catalog.outline import Outline
from mastery_app.models import Course, Progress


def tree(course="alg"):
    found = Outline.of(Course.objects.get(key=course))
    return ["/".join(each.key for each in [*found.ancestors(c), c]) for c in found.components]


def tags(course="alg"):
    return {item.key: item.components for item in api.get_items(course=course)}


def masteries():
    return set(Progress.objects.filter(mastered=True).values_list("learner__outside_id", "component__key"))
