"""A small simulated class, and what can be seen of it."""

import random
from datetime import UTC, datetime, timedelta

from django.core.management import call_command

from mastery_app import api, progress
from mastery_app.models import Answer, Component, Course, Item, Learner
from mastery_app.progress import refolding

LEARNERS = [f"s{n}" for n in range(10)]
START = datetime(2025, 1, 6, tzinfo=UTC)


def rows(seed, per_learner=12):
    """Learner, component, item, score, time and key."""
    chance = random.Random(seed)
    return [
        (
            name,
            "ab"[n % 2],
            f"q{seed}-{n}",
            int(chance.random() < 0.8),
            START + timedelta(days=seed, hours=n),
            f"{seed}-{n}",
        )
        for name in LEARNERS
        for n in range(per_learner)
    ]


def import_rows(folder, course, given, *options):
    lines = ["learner,component,item,score,time,key", *(",".join(map(str, row)) for row in given)]
    (path := folder / "answers.csv").write_text("\n".join(lines))
    call_command("mastery_import", path, *options, course=course, verbosity=0, skip_checks=True)


def open_course(folder, course):
    api.set_rule(course=course, criterion="ncc", threshold=3)
    import_rows(folder, course, rows(1))


def one_by_one(course):
    """As each learner sees it."""
    return {
        (name, info.component): (info.attempts, info.estimate, info.mastered)
        for name in (*LEARNERS, "new")
        for info in api.get_course_progress(learner=name, course=course)
        if info.attempts
    }


def as_a_class(course):
    """As an instructor's page reads it."""
    refolding.finish_for_reading(Course.objects.filter(key=course))
    components = dict(Component.objects.filter(course__key=course).values_list("pk", "key"))
    names = dict(Learner.objects.values_list("pk", "outside_id"))
    return {
        (names[learner], components[component]): (row.attempts, row.estimate, row.mastered)
        for (component, learner), row in progress.stored(list(components)).items()
        if row.attempts
    }


def answers(course):
    own = Answer.objects.filter(learner__course__key=course)
    return sorted(own.values_list("learner__outside_id", "key", "score", "retracted"))


def history(course):
    if not Course.objects.filter(key=course).exists():
        return []
    return [(e.kind, bool(e.undone_at), e.gained, e.lost, e.kept) for e in api.get_history(course=course)]


def catalogue(course):
    parts = {Learner: "outside_id", Item: "key", Component: "key"}
    return [
        sorted(model.objects.filter(course__key=course).values_list(key, flat=True))
        for model, key in parts.items()
    ]
