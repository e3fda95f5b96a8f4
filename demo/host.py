"""All that ties the LMS to django-mastery: an adapter for its attempts, and what the host decides."""

from typing import Any

from django.urls import reverse

from demo.content import COURSE
from demo.models import Attempt
from mastery_app import api


def item_key(question_id: int) -> str:
    return f"question-{question_id}"


def as_answer(attempt: Attempt) -> dict[str, Any]:
    return {
        "user": attempt.user_id,
        "course": COURSE,
        "item": item_key(attempt.question_id),
        "score": float(attempt.correct),
        "at": attempt.answered_at,
        "response_time": attempt.answered_at - attempt.shown_at,
    }


class DemoHost(api.Host):
    def display_names(self, learners: Any) -> dict[int, str]:
        named = learners.filter(user__first_name__gt="").values_list("pk", "user__first_name")
        return super().display_names(learners) | dict(named)

    def practice_url(self, course: Any, component: str) -> str | None:
        return reverse("practise", args=[component]) if course.key == COURSE else None
