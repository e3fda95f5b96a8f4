"""What runs under both the released code and today's."""

from collections import defaultdict

from django.db import connection
from django.dispatch import Signal

from mastery_app import api
from mastery_app.core.criteria import ExponentialMovingAverage
from mastery_app.models import Component, Item, Rule

api.connect(Signal(), lambda **given: given, name="quiz")


class Theirs(ExponentialMovingAverage):
    name = "theirs"


class Gone(ExponentialMovingAverage):
    name = "gone"


def standings():
    """By course, and then by learner and component."""
    found = defaultdict(dict)
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT k.key, l.outside_id, c.key, p.mastered, p.mastered_at, p.source, p.attempts"
            " FROM mastery_app_progress p JOIN mastery_app_learner l ON l.id = p.learner_id"
            " JOIN mastery_app_component c ON c.id = p.component_id"
            " JOIN mastery_app_course k ON k.id = c.course_id"
        )
        for course, learner, component, mastered, at, source, attempts in cursor.fetchall():
            row = {"mastered": bool(mastered), "at": at, "source": source, "attempts": attempts}
            found[course][f"{learner} {component}"] = row
    return found


def set_ups():
    """By course, its tags and its rules."""
    found = defaultdict(list)
    tags = Item.objects.values_list("course__key", "key", "pinned", "voided", "components__key")
    own = Rule.objects.exclude(course=None).values_list("course__key", "component__key", "revision__digest")
    used = (
        Component.objects.filter(tags__isnull=False)
        .distinct()
        .values_list("course__key", "key", "rule_digest")
    )
    for kind, rows in (("tag", tags), ("rule", own), ("holds", used)):
        for course, *rest in rows:
            found[course].append(" ".join(map(str, [kind, *rest])))
    return {course: sorted(lines) for course, lines in found.items()}


def state():
    return {"standings": standings(), "set-ups": set_ups()}
