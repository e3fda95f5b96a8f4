from itertools import count

import pytest

from mastery_app import api, signals
from mastery_app.progress import grade_notices

_items = count()


class ExamHost(api.Host):
    """Hides the components in `hidden` from everybody."""

    hidden = ()

    def hidden_components(self, user, course, keys):
        return self.hidden


class Gradebook:
    """A host's own, which knows nothing but what `grade_changed` says. It holds hidden grades back."""

    def __init__(self):
        self.heard, self.fractions, self.meanwhile = [], {}, lambda grade: None

    def receive(self, grade, **kwargs):
        self.meanwhile(grade)
        self.heard.append(grade)
        for name in () if grade.hidden else (grade.user_id, grade.learner):
            self.fractions[grade.course, name] = grade.fraction

    def take(self):
        heard, self.heard = self.heard, []
        return [grade.fraction for grade in heard]


@pytest.fixture
def gradebook(monkeypatch):
    monkeypatch.setattr(grade_notices, "PATIENCE", 600)  # however slow the machine
    signals.grade_changed.connect((book := Gradebook()).receive)
    yield book
    signals.grade_changed.disconnect(book.receive)


@pytest.fixture
def hide(settings, monkeypatch):
    settings.MASTERY = {"HOST": f"{__name__}.ExamHost"}
    return lambda *keys: monkeypatch.setattr(ExamHost, "hidden", keys)


def answer(component, score=1, course="alg", **who):
    return api.record_answer(
        course=course, item=f"q{next(_items)}", score=score, components=[component], **who
    )


@pytest.fixture
def ann(make_user):
    """In the course "alg", where one right answer is mastery, and "a" counts once and "b" three times."""
    api.set_rule(course="alg", criterion="ncc", threshold=1)
    api.set_grading(course="alg", weights={"a": 1, "b": 3})
    api.enrol(user=(user := make_user("ann")), course="alg")
    return user
