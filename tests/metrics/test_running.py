"""Reports on courses that are still running. Each case is a sound or plain course."""

import numpy as np
import pytest

from course_metrics.core.absence import Absence
from course_metrics.core.analysis import Choices, as_of
from course_metrics.core.journeys import AT_QUIZ
from mastery_app.core.times import DAY, NO_TIME, SECOND
from tests.metrics import planted, terms
from tests.metrics.arrays import cohort_of, event, outline_of, stays_of

pytestmark = pytest.mark.standalone


class Course:
    """Units and slides count from 1, as on the pages. Each action follows the learner's last of that day."""

    def __init__(self, slides=(4,) * 5, questions=None):
        self.slides, self.questions = slides, questions or [5] * len(slides)
        self.events, self.answers, self.advice, self.clock = [], [], [], {}

    def _after(self, learner, day, seconds):
        start = max(self.clock.get(learner, 0), day * 86_400)
        self.clock[learner] = start + seconds
        return start

    def read(self, learners, day, unit, slides=None, seconds=60):
        for learner in learners:
            for slide in slides or range(1, self.slides[unit - 1] + 1):
                self.events.append(
                    event(self._after(learner, day, seconds), "slide", 100 * unit + slide, learner=learner)
                )
            self.events.append(event(self._after(learner, day, 1), "unit_exit", learner=learner))

    def answer(self, learners, day, unit, right=4, questions=5):
        for learner in learners:
            at = self._after(learner, day, 1) * SECOND
            self.answers += [(learner, unit, n < right, 1, at) for n in range(questions)]

    def take(self, learners, day, unit, right=4):
        self.read(learners, day, unit)
        self.answer(learners, day, unit, right, self.questions[unit - 1])

    def send(self, learners, day, unit):
        self.advice += [(learner, unit, self._after(learner, day, 1) * SECOND) for learner in learners]

    def cohort(self):
        outline = outline_of(*self.slides, questions=self.questions)
        return cohort_of(outline, stays_of(self.events), sorted(self.clock), self.answers, self.advice)

    def report(self, day):
        return as_of(self.cohort(), Choices(), {}, day * DAY)


def column(rows, name):
    return [row[name] for row in rows]


def test_a_unit_that_was_begun_yesterday_is_not_skimmed():
    course = Course()
    course.take(range(40), 0, 1)
    course.take(range(40), 7, 2)
    before = course.report(15)
    course.read(range(24), 14, 3, [1])
    report = course.report(15)
    assert (report["findings"], report["score"]) == ([], before["score"])
    assert {
        row["mean"]
        for row in report["overall"]
        if row["quantity"] == "completion" and not row["by_recommended"]
    } == {1}
    assert column(report["funnel"], "active") == [0, 16, 24, 0, 0]
    course.take(range(24), 16, 4)
    assert [(row["kind"], row["unit"], row["value"]) for row in course.report(17)["findings"]] == [
        ("skimmed", 2, 0.25)
    ]


def test_questions_among_the_slides_do_not_end_a_unit():
    course = Course()
    course.read(range(40), 0, 1, [1])
    course.answer(range(40), 0, 1, questions=1)
    assert course.report(1)["findings"] == []
    course.read(range(40), 1, 1, [2])
    assert column(course.report(20)["stops"], "stop") == [1]
    assert column(course.report(20)["unit_counts"], "visits")[0] == 40


@pytest.mark.parametrize("day", [9, 40])
def test_looks_ahead_do_not_move_the_score(day):
    course = Course()
    course.take(range(40), 0, 1)
    course.read(range(40), 7, 2, [1, 2, 3])
    before = course.report(day)
    for unit in (3, 4, 5):
        course.read(range(2), 7, unit, [1], seconds=8)
    after = course.report(day)
    assert (after["score"], after["funnel"]) == (before["score"], before["funnel"])


@pytest.mark.parametrize("learners", [40, 400])
@pytest.mark.parametrize("at_first_slide", [False, True])
def test_units_that_lose_the_same_share_are_compared_only_once_they_can_be_judged(learners, at_first_slide):
    course, staying = Course(), learners
    for unit in (1, 2, 3):
        leaving, staying = range(round(0.85 * staying), staying), round(0.85 * staying)
        course.take(range(staying), 7 * (unit - 1), unit)
        course.read(leaving, 7 * (unit - 1), unit, [1] if at_first_slide else None)
    report = course.report(20)
    assert (report["findings"], column(report["funnel"], "lost")) == ([], [0.15, None, None, None, None])
    report = course.report(22)
    assert column(report["funnel"], "lost")[:3] == [0.15, pytest.approx(0.15, abs=0.005), None]
    assert report["findings"] == []


@pytest.mark.parametrize(("slides", "stop"), [([1, 2], 1), (None, AT_QUIZ)])
def test_many_gone_quiet_at_one_place_are_an_early_warning_and_then_a_loss(slides, stop):
    course = Course()
    course.read(range(30), 0, 1, slides)
    course.answer(range(30) if stop == AT_QUIZ else [], 0, 1)
    for day, unit in ((0, 1), (7, 2), (11, 3)):
        course.take(range(30, 40), day, unit)
    assert course.report(7)["findings"] == []
    for day, kind in ((12, "quiet"), (15, "loss")):
        first = course.report(day)["findings"][0]
        assert [first[name] for name in ("kind", "unit", "stop", "count", "learners")] == [
            kind,
            0,
            stop,
            30,
            40,
        ]


@pytest.mark.parametrize(("leaving", "shown"), [(3, None), (15, 0.75)])
def test_while_many_came_too_late_to_judge_only_a_finding_shows_the_loss(leaving, shown):
    course = Course()
    course.take(range(20), 0, 1)
    course.take(range(leaving, 20), 14, 2)
    course.take(range(20, 30), 14, 1)
    assert course.report(20)["funnel"][0]["lost"] == shown


def test_recommendations_are_not_ignored_while_most_wait_for_the_next_unit():
    course = Course()
    course.take(range(60), 0, 1)
    course.send(range(60), 0, 2)
    course.take(range(12), 1, 1)
    assert course.report(3)["findings"] == []
    course.take(range(12, 40), 3, 1)
    assert [(row["kind"], row["count"], row["learners"]) for row in course.report(4)["findings"]] == [
        ("ignored", 40, 60)
    ]


def test_a_whole_class_waiting_for_the_next_unit_is_no_warning():
    course = Course()
    course.take(range(40), 0, 1)
    assert course.report(13)["findings"] == []


@pytest.mark.parametrize("glance_day", [0, 8])
def test_learners_stop_where_they_last_worked(glance_day):
    course = Course()
    if not glance_day:
        course.read(range(16), 0, 5, [1], seconds=10)
    course.take(range(40), 0, 1)
    course.read(range(16), 7, 2, [1, 2])
    if glance_day:
        course.read(range(16), glance_day, 5, [1], seconds=10)
        course.read(range(16), glance_day, 1, [3], seconds=10)
    for unit in (2, 3, 4, 5):
        course.take(range(16, 40), 7 * (unit - 1), unit)
    report = course.report(60)
    assert column(report["funnel"], "lost") == [0, 0.4, 0, 0, 0]
    assert column(report["funnel"], "reached") == [40, 40, 24, 24, 24]
    assert [(row["kind"], row["unit"], row["stop"]) for row in report["findings"]] == [("loss", 1, 5)]


@pytest.mark.parametrize("is_guided", [False, True])
def test_two_sittings_are_one_visit(is_guided):
    course = Course()
    for unit in range(1, 6):
        course.send([1] if is_guided else [], 7 * unit, unit)
        course.read([1], 7 * unit, unit, [1, 2])
        course.read([1], 7 * unit + 2, unit, [3, 4])
        course.answer([1], 7 * unit + 2, unit)
    (learner,) = course.cohort().measured.learners
    assert learner[["deviation", "published/deviation", "finished"]].item() == (0, 0.5, True)


def test_one_look_at_the_closing_slide_finishes_nothing():
    course = Course((4, 4, 1), (5, 5, 0))
    course.take([2], 0, 1)
    course.read([1, 2], 0, 3, seconds=600)
    learners = course.cohort().measured.learners
    assert learners[["finished", "furthest"]].tolist() == [(False, -1), (False, 0)]
    assert np.isnan(learners["completion"][0])


@pytest.mark.parametrize("has_closing_page", [False, True])
def test_someone_sent_back_at_the_last_quiz_finishes_only_by_passing_it(has_closing_page):
    course = Course((4, 4, 1), (5, 5, 0)) if has_closing_page else Course((4, 4))
    everyone = [1, 2, 3]
    for unit in (1, 2):
        course.send(everyone, 0, unit)
        course.take(everyone, 0, unit, right=1 if unit == 2 else 5)
    course.send(everyone, 0, 2)
    course.read([2], 1, 2)
    course.take([3], 1, 2)
    if has_closing_page:
        course.send([3], 1, 3)
        course.read(everyone, 1, 3)
    assert course.cohort().measured.learners["finished"].tolist() == [False, False, True]
    assert course.report(30)["funnel"][1]["left"] == 2


def test_a_unit_is_finished_with_by_leaving_the_course():
    course = Course()
    course.read(range(3), 0, 1, [1])
    means = [{row["quantity"]: row["mean"] for row in course.report(day)["boxes"]} for day in (13, 15)]
    assert [each.get("completion") for each in means] == [None, 0.25]


def test_the_clock_stands_still_once_on_a_day_in_two_holidays():
    absence = Absence(holidays=[(30, 50), (10, 20), (15, 25), (35, 40)])
    assert absence.term_time(np.array([NO_TIME, 5, 12, 27, 45, 60])).tolist() == [NO_TIME, 5, 10, 12, 15, 25]


@pytest.mark.parametrize("days", [7, 16])
def test_a_known_holiday_gives_the_reports_of_a_term_without_it(days):
    plain, paused = terms.term(50, 1), terms.term(50, 1, holiday=(21, days))
    known = Absence(holidays=[(21 * DAY, (21 + days) * DAY)])
    for day in (21, 22, 25, 32):
        expected, found = (
            planted.report(plain, day * DAY),
            planted.report(paused, (day + days) * DAY, absence=known),
        )
        assert (found["funnel"], found["findings"]) == (expected["funnel"], [])
    assert any(planted.report(paused, (day + days) * DAY)["findings"] for day in (21, 22, 23))


# `python -m benchmarks findings` has these figures over 200 seeds, and for 25 and 200 learners too.


def test_a_healthy_term_rarely_gets_a_false_finding():
    assert terms.share_alarmed(50, range(10)) <= 0.1


@pytest.mark.parametrize("plant", planted.FAULTS)
def test_a_planted_fault_is_named_first_within_a_week(plant):
    assert terms.share_named(plant, 50, range(20)) >= 0.9


def test_looks_ahead_hardly_move_a_terms_score():
    assert max(terms.moves_by_looks(40, range(2))) < 0.02


def test_the_loss_is_right_from_the_first_day_on_which_it_is_shown():
    errors = terms.loss_errors(200, range(3), range(14, 32, 3))
    assert min(errors) <= 20
    assert max(np.abs(day).mean() for day in errors.values()) < 0.03
