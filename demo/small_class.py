"""The ordinary case: a simulated class of 25 in its third week, with short quizzes and an earlier term."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from math import exp
from random import Random
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from mastery_app import api

FAMILY, THIS_TERM, LAST_TERM = "geometry", "geometry-now", "geometry-earlier"
CLASS_SIZE, QUIZ_LENGTH = 25, 5

# The title, the number of quizzes, and in logits a typical learner's first skill and gain with each answer.
TOPICS = {
    "angles": ("Naming angles", 1, 2.6, 0.1),  # easy, and with one quiz too short for the built-in rule
    "triangles": ("Kinds of triangle", 2, 1.6, 0.14),
    "perimeter": ("Perimeter", 3, 0.9, 0.16),
    "proofs": ("First proofs", 3, -0.7, 0.03),  # too hard for any target
    "area": ("Area", 3, 0.5, 0.18),
    "circles": ("Circles", 2, 1.2, 0.15),
}
TAUGHT_SO_FAR = 4

# What the account "learner" has answered this term.
OWN_ANSWERS = {"angles": "11111", "triangles": "1011111011", "perimeter": "01101", "proofs": "01001"}


def seed(*, learner: User, instructor: User, classmates: list[User]) -> None:
    random, now = Random(25), timezone.now()
    for course, name in ((LAST_TERM, "last term"), (THIS_TERM, "this term")):
        api.set_course(course=course, name=f"Geometry, {name} (simulated class)", family=FAMILY)
        for key, (title, quizzes, *_learning) in TOPICS.items():
            api.set_component(course=course, component=key, name=title)
            for number in range(quizzes * QUIZ_LENGTH):
                name = f"{title}: quiz {number // QUIZ_LENGTH + 1}, question {number % QUIZ_LENGTH + 1}"
                api.set_item(course=course, item=f"{key}-{number}", name=name, components=[key])
    api.set_grading(course=THIS_TERM, weights={key: 2 if key == "proofs" else 1 for key in TOPICS})
    api.add_instructor(user=instructor, course=THIS_TERM, may_change_rules=True)

    for number in range(1, CLASS_SIZE + 1):
        answers = dict(_simulated(random, len(TOPICS)))
        _record(LAST_TERM, {"learner": f"earlier-{number}"}, answers, now - timedelta(weeks=26))
    began = now - timedelta(days=17)
    _record(THIS_TERM, {"user": learner}, OWN_ANSWERS, began)
    for user in classmates[: CLASS_SIZE - 1]:
        _record(THIS_TERM, {"user": user}, dict(_simulated(random, TAUGHT_SO_FAR)), began)


def _simulated(random: Random, topics: int) -> Iterator[tuple[str, str]]:
    talent = random.gauss(0, 0.7)
    for key, (_title, quizzes, start, gain) in list(TOPICS.items())[:topics]:
        taken = max(quizzes - (random.random() < 0.15), 1)  # some miss the last quiz
        chances = (1 / (1 + exp(-start - talent - gain * n)) for n in range(taken * QUIZ_LENGTH))
        yield key, "".join(str(int(random.random() < chance)) for chance in chances)


def _record(course: str, who: dict[str, Any], answers: dict[str, str], began: datetime) -> None:
    for place, (key, scores) in enumerate(answers.items()):
        for number, score in enumerate(scores):
            at = began + timedelta(days=4 * place + number // QUIZ_LENGTH, minutes=number)
            api.record_answer(**who, course=course, item=f"{key}-{number}", score=int(score), at=at)
