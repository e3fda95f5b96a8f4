"""A user's stored answers and progress."""

from mastery_app import api
from mastery_app.models import Answer, Course
from mastery_app.progress import verify


def counted(user):
    """The item and score of each answer that counts, in time order."""
    answers = Answer.objects.filter(learner__user=user, retracted=False).order_by("at", "pk")
    return list(answers.values_list("item__key", "score"))


def attempts(user, course="alg", component="sums"):
    return api.get_progress(user=user, course=course, component=component).attempts


def assert_progress_is_a_replay():
    assert [pair for course in Course.objects.all() for pair in verify.verify(course)] == []
