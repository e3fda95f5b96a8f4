"""Attempts at real problems: what is recorded live, from the log of the same requests, and from both."""

from tempfile import NamedTemporaryFile
from unittest import mock

from django.contrib.auth.models import User

from mastery_app import api
from mastery_app.answers import recording
from mastery_app.models import Answer, Item, PendingCall
from mastery_app.openedx import scores
from mastery_app.storage import pending
from tests.support.commands import printed
from tests.support.openedx import platform
from tests.support.openedx.problems import A_IS_RIGHT, B_IS_RIGHT, COURSE, EXTERNAL, Problem

METHODS = ["last_score", "first_score", "highest_score", "average_score"]


def stored(user, course=COURSE):
    answers = Answer.objects.filter(learner__user=user, learner__course__key=course, retracted=False)
    found = {}
    for item, score in answers.order_by("at", "pk").values_list("item__key", "score"):
        found.setdefault(item.rpartition("@")[2], []).append(score)
    return found


def import_log(course=COURSE):
    with NamedTemporaryFile("w") as file:
        file.write("\n".join(platform.log))
        file.flush()
        printed("mastery_import", file.name, match="username", course=course)


def study(user):
    problem = Problem(user, "resets", rerandomize="always")
    for _attempt in range(4):
        problem.submit("a")
        problem.reset()
    for method in METHODS:
        problem = Problem(user, method, A_IS_RIGHT * 2, grading_method=method)
        for choices in ("ab", "aa", "bb", "bb"):
            problem.submit(*choices)
        problem.reset()
        problem.submit("a", "a")
    problem = Problem(user, "external", EXTERNAL)
    for score in (1, 0.5):
        problem.submit("code")
        problem.reply(score)
    Problem(user, "awaited", EXTERNAL).submit("code")
    problem = Problem(user, "counted-anew")
    problem.submit("a")
    problem.reset_attempts()
    problem.submit("a")
    Problem(user, "no-points", "").submit()


def staff_steps(user):
    for name, only_if_higher in (("rescored", False), ("if-higher", True)):
        problem = Problem(user, name, grading_method="highest_score")
        for choice in "bba":
            problem.submit(choice)
        problem.rescore(B_IS_RIGHT, only_if_higher=only_if_higher)
    problem = Problem(user, "rescored-after-reset")
    problem.submit("b")
    problem.reset()
    problem.submit("a")
    problem.rescore(A_IS_RIGHT)
    problem = Problem(user, "overridden")
    problem.submit("b")
    problem.submit("b")
    with mock.patch.object(recording, "submit", side_effect=RuntimeError):
        problem.override(0.25)
    pending.retry(PendingCall.objects.all())
    Problem(user, "overridden-unanswered").override(1)
    problem = Problem(user, "deleted")
    problem.submit("a")
    problem.submit("b")
    problem.delete_state()
    problem.submit("a")


def as_the_first_version_did(user):
    """It took every published grade for an attempt."""
    with mock.patch.object(scores.capa, "is_problem", return_value=False):
        study(user)
    return stored(user)


def late(user):
    """The hook fails, the log is imported, and then the call is tried again."""
    with mock.patch.object(recording, "submit", side_effect=RuntimeError):
        Problem(user, "late").submit("a")
    import_log()
    with mock.patch.object(scores, "_TOO_NEW_FOR_A_LOG", 0):
        pending.retry(PendingCall.objects.all())
    return stored(user)


def run():
    eve, fay, gus, hal = (User.objects.create_user(name) for name in ("eve", "fay", "gus", "hal"))
    api.set_course(course=COURSE)
    platform.log.clear()
    study(eve)
    staff_steps(fay)
    seen = {"live": stored(eve), "staff": stored(fay), "first version": as_the_first_version_did(gus)}
    seen["name"] = Item.objects.get(key__endswith="@resets").name
    import_log("from the log")
    seen |= {"late": late(hal), "log": stored(eve, "from the log")}
    import_log()
    seen |= {"both": stored(eve), "staff, both": stored(fay), "mended": stored(gus)}
    return seen | {"pending": PendingCall.objects.count()}
