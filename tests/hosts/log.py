"""What the tests of hosts look at."""

from mastery_app import api
from mastery_app.models import Answer


def counted(user):
    """The item and score of each answer that counts, in time order."""
    answers = Answer.objects.filter(learner__user=user, retracted=False).order_by("at", "pk")
    return list(answers.values_list("item__key", "score"))


def attempts(user, course="alg", component="sums"):
    return api.get_progress(user=user, course=course, component=component).attempts
