"""`grade_changed` reaches the host after every cause, whatever fails on the way."""

import os
import random
import threading
from contextlib import suppress
from datetime import timedelta
from textwrap import dedent

import pytest
from django.core.management import CommandError
from django.db import connection, transaction

from mastery_app import api, signals, tasks
from mastery_app.changes import removal, sending
from mastery_app.models import Component, Course, GradeNotice, Learner
from mastery_app.progress import grade_notices
from tests.grades.conftest import answer
from tests.steps import classes
from tests.steps.conftest import connect as connect
from tests.steps.conftest import tiny_steps as tiny_steps
from tests.steps.test_killed import Killed, dying_at, night
from tests.support.commands import printed
from tests.support.lms.models import Attempt
from tests.support.manual import files, provide
from tests.support.site import Site

HISTORIES = int(os.environ.get("GRADE_HISTORIES", "2"))


@pytest.fixture
def commits(db, monkeypatch):
    """What waits for a commit runs as soon as the outermost block of our own has ended."""
    leave = transaction.Atomic.__exit__

    def run_waiting():
        connection = transaction.get_connection()
        while connection.run_on_commit and not grade_notices.locks.in_transaction():
            connection.run_on_commit.pop(0)[1]()

    monkeypatch.setattr(transaction.Atomic, "__exit__", lambda *given: leave(*given) or run_waiting())
    return run_waiting


def raising(error):
    def meanwhile(grade):
        raise error

    return meanwhile


def send_open():
    sending.send_open(Course.objects.all())


def test_one_signal_for_each_change_of_the_grade_and_no_other(ann, gradebook, commits):
    answer("a", 0, user=ann)
    answer("ungraded", user=ann)
    with suppress(KeyError), transaction.atomic():
        answer("b", user=ann)
        raise KeyError
    assert gradebook.take() == []
    answer("b", user=ann, key="k")
    assert gradebook.heard == [api.get_grade(user=ann, course="alg")]
    answer("b", 0, user=ann, key="k")
    api.grant_mastery(user=ann, course="alg", component="a", reason="Oral exam")
    api.set_grading(course="alg", weights={"a": 2, "b": 6})  # the same shares
    printed("mastery_nightly")
    removal.delete(Component.objects.filter(key="b"))
    api.set_grading(course="alg", weights={})
    assert gradebook.take() == [0.75, 0, 0.25, 1, None]
    assert not GradeNotice.objects.exists()


def test_a_receiver_that_raised_is_tried_again(ann, gradebook, commits):
    gradebook.meanwhile = raising(OSError("The gradebook is down"))
    assert answer("a", user=ann) in ("recorded", "queued")
    with pytest.raises(CommandError, match="not delivered"):
        printed("mastery_send_grades", "--changed")
    api.set_course(course="alg", archived=True)
    gradebook.meanwhile = lambda grade: None
    for expected in ([0.25], []):
        printed("mastery_nightly")
        assert gradebook.take() == expected
    assert printed("mastery_send_grades") == "alg: 1 sent, 0 failed\n"
    assert gradebook.take() == [0.25]


def test_a_hidden_grade_comes_again_afterwards(ann, gradebook, commits, hide):
    hide("a")
    answer("b", user=ann)
    tasks.send_grades.apply()
    assert [(grade.fraction, grade.hidden) for grade in gradebook.heard] == [(0.75, True)]
    hide()
    tasks.send_grades.apply()
    api.send_grades(course="alg")
    assert [(grade.fraction, grade.hidden) for grade in gradebook.heard[1:]] == [(0.75, False)]


def test_someone_deleted_during_an_exam_gets_their_0_afterwards(ann, gradebook, commits, hide):
    answer("b", user=ann)
    hide("a")
    removal.delete(Learner.objects.all())
    send_open()
    assert gradebook.fractions["alg", ann.pk] == 0.75
    hide()
    send_open()
    assert (gradebook.fractions["alg", ann.pk], GradeNotice.objects.count()) == (0, 0)


def test_a_slow_sender_that_is_overtaken_sends_again(ann, gradebook, commits):
    def overtake(grade):
        gradebook.meanwhile = lambda grade: None
        answer("b", user=ann)

    gradebook.meanwhile = overtake
    answer("a", user=ann)
    assert gradebook.take() == [1, 0.25, 1]


def test_a_sender_that_is_overtaken_and_then_killed_leaves_a_notice(ann, gradebook, commits, monkeypatch):
    def overtake_and_die(grade):
        gradebook.meanwhile = lambda grade: None
        answer("b", user=ann)
        gradebook.receive(grade)
        raise Killed

    gradebook.meanwhile = overtake_and_die
    with pytest.raises(Killed):
        answer("a", user=ann)
    monkeypatch.setattr(grade_notices, "LEASE", timedelta(0))
    send_open()
    send_open()
    assert gradebook.take() == [1, 0.25, 1]


def test_the_grade_follows_a_link_and_a_new_key_and_leaves_with_an_erasure(
    ann, gradebook, commits, make_user
):
    answer("b", learner="s1")
    api.enrol(user=(bob := make_user()), learner="s1", course="alg")
    api.send_grades(course="alg", user=bob)
    commits()
    api.change_course_key(course="alg", to="alg-1")
    assert gradebook.fractions["alg", bob.pk] == gradebook.fractions["alg-1", bob.pk] == 0.75
    assert [row["fraction"] for row in api.export_learner(user=bob)["mastery_app.gradenotice"]] == [0.75]
    gradebook.take()
    api.erase_learner(user=bob)
    api.send_grades(course="alg-1")
    assert (gradebook.take(), [notice.user for notice in GradeNotice.objects.all()]) == ([], [ann])


def test_nobody_waits_long_for_a_slow_gradebook(transactional_db, ann, gradebook, monkeypatch):
    monkeypatch.setattr(grade_notices, "PATIENCE", 0)
    may_go_on = threading.Event()
    gradebook.meanwhile = lambda grade: may_go_on.wait(60)
    answer("a", user=ann)
    assert gradebook.take() == []
    may_go_on.set()
    grade_notices._backlog(os.getpid()).newest.result(60)
    assert gradebook.take() == [0.25]


class Term:
    """Random changes to one course, by every way that there is."""

    def __init__(self, chance, course, users, folder):
        self.chance, self.course, self.users, self.folder = chance, course, users, folder
        self.people = [{"user": user} for user in users] + [{"learner": f"s{n}"} for n in range(3)]
        self.keys = []

    def who(self):
        return self.chance.choice(self.people) | {"course": self.course}

    def component(self):
        return self.chance.choice("abc")

    def answer(self):
        self.keys.append((who := self.who(), key := f"k{len(self.keys)}"))
        api.record_answer(**who, item=key, key=key, score=1, components=[self.component()])

    def regrade(self):
        who, key = self.chance.choice(self.keys)
        api.record_answer(**who, item=key, key=key, score=0)

    def retract(self):
        who, key = self.chance.choice(self.keys)
        api.retract_answer(**who, key=key)

    def rule(self):
        api.set_rule(
            course=self.course, criterion="ncc", threshold=self.chance.choice([1, 2]), keep_earned=False
        )

    def action(self):
        act = self.chance.choice([api.grant_mastery, api.revoke_mastery, api.restart_component])
        act(**self.who(), component=self.component(), reason="Why not")

    def void(self):
        api.void_item(
            course=self.course, item=self.chance.choice(self.keys)[1], reason="Bad", keep_earned=False
        )

    def retag(self):
        item = self.chance.choice(self.keys)[1]
        api.set_item(course=self.course, item=item, components=[self.component()], keep_earned=False)

    def undo(self):
        in_force = [entry.id for entry in api.get_history(course=self.course)[:-1] if not entry.undone_at]
        api.undo_action(course=self.course, action=self.chance.choice(in_force[:3] or [0]), keep_earned=False)

    def load(self):
        names, tag = [f"s{n}" for n in range(5)] + [str(self.users[0])], self.chance.getrandbits(30)
        rows = [(name, self.component(), f"i{tag}", 1, classes.START, f"i{tag}") for name in names]
        classes.import_rows(self.folder, self.course, rows, "--match", "username")

    def load_and_undo(self):
        self.load()
        api.undo_action(course=self.course, action=api.get_history(course=self.course)[0].id)

    def backfill(self):
        question = f"{self.course}/{self.component()}/{self.chance.getrandbits(30)}"
        Attempt.objects.bulk_create(
            [Attempt(user=self.chance.choice(self.users), question=question, points=1)]
        )
        printed("mastery_backfill", "lms.attempt", verbosity=0, skip_checks=True)

    def weigh(self):
        api.set_grading(course=self.course, weights={key: self.chance.randrange(4) for key in "abc"})

    def delete(self):
        model, among = self.chance.choice(
            [(Component, {"key": self.component()}), (Learner, {"outside_id": "s0"})]
        )
        removal.delete(model.objects.filter(course__key=self.course, **among))

    def differences(self, gradebook):
        """Someone of whom the gradebook has never heard has no points there."""
        people = [*self.people, {"learner": "s3"}, {"learner": "s4"}]
        grades = [(who, api.get_grade(course=self.course, **who).fraction) for who in people]
        told = [
            gradebook.fractions.get((self.course, getattr(w.get("user"), "pk", w.get("learner"))))
            for w in people
        ]
        return [(*pair, own) for pair, own in zip(grades, told, strict=True) if (pair[1] or 0) != (own or 0)]


CAUSES = [
    "answer",
    "regrade",
    "retract",
    "rule",
    "action",
    "void",
    "retag",
    "undo",
    "load",
    "load_and_undo",
    "backfill",
    "weigh",
    "delete",
]


def from_attempt(attempt):
    course, component, item = attempt.question.split("/")
    return {"user": attempt.user_id, "course": course, "item": item, "score": 1, "components": [component]}


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_a_gradebook_fed_by_the_signal_equals_get_grade(
    seed, request, transactional_db, gradebook, hide, connect, make_user, tmp_path, monkeypatch
):
    if seed % 2:
        request.getfixturevalue("tiny_steps")
    chance = random.Random(seed)
    term = Term(chance, "alg", [make_user() for _ in range(2)], tmp_path)
    connect(Attempt, from_attempt)
    api.set_rule(course="alg", criterion="ncc", threshold=1)
    api.set_grading(course="alg", weights={"a": 1, "b": 2, "c": 4})
    for _ in range(8):
        term.answer()

    def flaky(grade):
        if chance.random() < 0.6:
            gradebook.fractions |= {("alg", name): -1 for name in (grade.user_id, grade.learner)}  # half done
            raise chance.choice([OSError, OSError, Killed])

    for cause in chance.sample(CAUSES * 2, 2 * len(CAUSES)):
        fault = chance.choice(["none", "none", "receiver", "killed", "exam"])
        gradebook.meanwhile = flaky if fault == "receiver" else lambda grade: None
        hide(*"abc" if fault == "exam" else ())
        point = int(2 ** chance.uniform(2, 8)) if fault == "killed" else 10**9
        with dying_at(point), suppress(api.InvalidInputError, CommandError):
            getattr(term, cause)()
        gradebook.meanwhile = lambda grade: None
        hide()
        if fault in ("killed", "receiver") and cause in ("load", "load_and_undo", "undo", "backfill"):
            night(monkeypatch)  # a killed import is the night's to finish, and so are the links that it made
            sending.send_changed(Course.objects.get())
        elif fault != "none":
            send_open()
        assert term.differences(gradebook) == [], (cause, fault)
    assert len({grade.fraction for grade in gradebook.heard}) > 3


_KILLED = """
    import os, signal
    from mastery_app import signals
    from mastery_app.progress import grade_notices
    die = lambda *given, **named: os.kill(os.getpid(), signal.SIGKILL)
    signals.grade_changed.connect(die)
    {}
    api.record_answer(learner="{}", course="alg", item="q", score=1, components=["a"])
"""


@pytest.mark.standalone
def test_grades_outlive_a_process_that_is_really_killed(transactional_db, ann, gradebook):
    site = Site(connection.settings_dict | {"TEST": {}})
    for name, moment in [("before", "grade_notices._send_soon = die"), ("during", "")]:
        code = "import django; django.setup(); from mastery_app import api\n" + dedent(
            _KILLED.format(moment, name)
        )
        assert site.run("-c", code, check=False).returncode == -9
    send_open()
    assert gradebook.fractions["alg", "before"] == gradebook.fractions["alg", "during"] == 0.25


def test_the_manuals_receiver(ann, commits, monkeypatch):
    marks, module = [], {}
    provide(monkeypatch, "myapp.marks", store_mark=lambda *mark: marks.append(mark))
    exec(files("docs/grades.md")["myapp/gradebook.py"], module)
    try:
        answer("b", user=ann)
    finally:
        signals.grade_changed.disconnect(module["copy_grade"])
    assert marks == [("alg", ann.pk, 0.75)]
