"""A learner whom a test can have answer in one short call."""

from datetime import UTC, datetime, timedelta
from itertools import count

from mastery_app import api

START = datetime(2025, 1, 6, 9, tzinfo=UTC)


class Pupil:
    """Answers new questions on fractions, a minute apart."""

    def __init__(self, user):
        self.user, self.numbers = user, count()

    def answer(self, *scores, minute=None, **given):
        for score in scores:
            number = next(self.numbers)
            at = START + timedelta(minutes=number if minute is None else minute)
            usual = {"item": f"q{number}", "key": f"k{number}", "components": ["fractions"], "at": at}
            outcome = api.record_answer(
                **{"user": self.user, "course": "alg", "score": score} | usual | given
            )
        return outcome

    def on(self, component="fractions"):
        return api.get_progress(user=self.user, course="alg", component=component)
