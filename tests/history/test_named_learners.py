from mastery_app import api
from mastery_app.models import Course
from mastery_app.presenters import history


def test_each_change_names_its_first_learners_alone(db, monkeypatch):
    monkeypatch.setattr(history, "MOST_NAMED_IN_A_LIST", 3)
    api.set_rule(course="c", criterion="ncc", threshold=5, retry_interval=0)
    for name, right in {"a": 1, "b": 3, "c": 2, "d": 2, "e": 2, "f": 2}.items():
        for item in range(right):
            api.record_answer(learner=name, course="c", item=f"q{item}", score=1, components=["sums"])
    changes = [
        api.set_rule(course="c", criterion="ncc", threshold=n, retry_interval=0, keep_earned=False)
        for n in (3, 2, 4)
    ]
    course = Course.objects.get()
    found = history.entries(list(course.actions.order_by("pk"))[-len(changes) :], course)
    named = [["".join(name for name, _ in side) for side in (e.made.gained, e.made.lost)] for e in found]
    assert named == [["b", ""], ["cde", ""], ["", "bcd"]]
