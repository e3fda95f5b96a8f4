import random

import numpy as np
import pytest

from course_metrics.core.journeys import AT_QUIZ
from course_metrics.core.tables import table
from course_metrics.core.timeline import STAY, Timeline
from mastery_app.core.times import SECOND
from tests.metrics import plain
from tests.metrics.arrays import cohort_of, event, events_of, outline_of, stays_of

BEHAVIOUR = ("time_spent", "completion", "engagement")
SLIDES = (3, 1, 12)


def measured(rows, outline=None, **more):
    return cohort_of(outline or outline_of(4, 4), stays_of(rows), **more).measured


def seconds(rows):
    reading = measured(rows).reading
    return dict(zip(reading["slide"].tolist(), reading["seconds"].tolist(), strict=True))


def walk(*units):
    """A minute in each unit, with the ids from 1."""
    return [
        row
        for step, unit in enumerate(units)
        for row in (event(100 * step, "slide", 100 * unit + 101), event(100 * step + 60, "unit_exit"))
    ]


def test_the_worked_example():
    rows = [
        event(0, "slide", 101),
        event(30, "slide", 102),
        event(33, "slide", 103),
        event(93, "background"),
        event(200, "pause"),
        event(400, "foreground"),
        event(1400, "unit_exit"),
        event(1500, "login"),
    ]
    assert seconds(rows) == {0: 30, 1: 3, 2: 660}
    (unit,) = measured(rows).units
    assert [unit[name] for name in BEHAVIOUR] == pytest.approx([693, 0.5, 0.508398], abs=1e-6)


def test_the_worked_example_of_a_path():
    advice = [(1, unit + 1, -SECOND) for unit in range(5)]
    path, outline = walk(0, 1, 2, 2, 3, 2, 4), outline_of(*[1] * 5)
    found = measured(path, outline, recommendations=advice, answers=[(1, 3, 0, 1, 250 * SECOND)])
    assert found.visits["unit"].tolist() == [0, 1, 2, 2, 3, 2, 4]
    assert found.learners["deviation"] == pytest.approx([2 / 7])
    # With no quiz between them, the two sittings are one visit, except to the paper.
    found = measured(path, outline, recommendations=advice)
    assert found.learners[["deviation", "published/deviation"]].item() == pytest.approx((1 / 6, 2 / 7))


@pytest.mark.parametrize(
    ("advice", "deviation"),
    [
        pytest.param([], 1 / 3, id="course order up to the furthest unit"),
        pytest.param([(1, 0), (3, 70), (4, 170)], 0, id="the last one has no later visit"),
        pytest.param([(1, 0), (3, 70), (2, 170), (4, 180)], 1 / 3, id="only the last is left out"),
        pytest.param([(4, 170)], 1 / 3, id="none is left"),
    ],
)
def test_the_recommended_path(advice, deviation):
    given = [(1, unit, second * SECOND) for unit, second in advice]
    found = measured(walk(0, 2), outline_of(1, 1, 1, 1), recommendations=given)
    assert found.learners["deviation"] == pytest.approx([deviation])


def test_no_second_counts_twice_and_a_tab_in_view_takes_over():
    rows = [
        event(0, "slide", 101, tab=1),
        event(10, "slide", 102, tab=2),
        event(30, "background", tab=2),
        event(70, "background", tab=1),
        event(90, "logout"),
    ]
    assert seconds(rows) == {0: 50, 1: 20}


def test_a_tab_that_was_never_closed_stops_counting():
    rows = [event(0, "slide", 101, tab=1), event(5000, "slide", 102, tab=2), event(5010, "background", tab=2)]
    assert seconds([*rows, event(9000, "login")]) == {0: 600, 1: 10}


def test_events_of_one_moment_give_the_same_time_in_any_order():
    moment = [event(20, "unit_exit", unit=1), event(20, "unit_enter", unit=2), event(20, "slide", 201)]
    for seed in range(12):
        random.Random(seed).shuffle(moment)
        assert seconds([event(0, "slide", 101), *moment, event(50, "logout")]) == {0: 20, 4: 30}


@pytest.mark.parametrize(("slides", "published", "ours"), [(5, 0.866, 0.866), (40, 0.316, 0.75)])
def test_a_long_unit_is_not_punished_outside_the_published_profile(slides, published, ours):
    rows = [event(30 * n, "slide", 101 + n) for n in range(slides)] + [event(30 * slides, "unit_exit")]
    (unit,) = measured(rows, outline_of(slides)).units
    assert (unit["published/engagement"], unit["engagement"]) == pytest.approx((published, ours), abs=1e-3)


def test_the_course_level_has_both_normalisations():
    found = measured(walk(0, 1, 2), outline_of(1, 1, 1), recommendations=[(1, 1, 0), (1, 3, 70 * SECOND)])
    assert found.learners[["time_spent", "by_recommended/time_spent"]].tolist() == [(60, 90)]


def test_a_grade_is_points_over_questions_and_a_quiz_needs_no_slides():
    answers = [(1, 1, 3, 4, 0), (1, 2, 1, 4, 0), (1, 0, 2, 2, 0)]
    rows = [event(0, "unit_enter", unit=2), event(40, "unit_exit", unit=2)]
    found = measured(rows, outline_of(1, 0, 1), answers=answers)
    assert found.units[["unit", "visits", "grade"]].tolist() == [(0, 0, 0.75), (1, 1, 0.25)]
    assert np.isnan(found.units["completion"]).all()
    assert found.learners[["grade", "furthest", "stop", "finished"]].tolist() == [(0.6, 1, AT_QUIZ, False)]


def messy_events(generator, learner):
    """Three tabs, exits that go missing, idle gaps, and events that share a second."""
    rows, second = [], 0
    kinds = ["slide"] * 8 + ["background", "foreground", "unit_exit", "unit_enter"] * 2
    kinds += ["play", "pause", "seek", "replay", "heartbeat", "login", "logout"]
    for _ in range(generator.randrange(40)):
        second += generator.choice([0, 1, 2, 4, 5, 20, 45, 45, 90, 599, 601, 4000])
        kind, unit = generator.choice(kinds), generator.choice([1, 1, 1, 2, 3])
        slide = 100 * unit + generator.randint(1, SLIDES[unit - 1])
        if kind in ("login", "logout"):
            named = {}
        elif kind.startswith("unit"):
            named = {"unit": unit if kind == "unit_enter" else generator.choice([0, unit])}
        else:
            named = {"slide": slide if kind == "slide" else generator.choice([0, slide])}
        tab = generator.choice([0, 7, 7, 7, 9]) if named else 0
        rows.append(event(second, kind, tab=tab, learner=learner, **named))
    return rows


@pytest.mark.parametrize("seed", range(25))
def test_messy_events_match_a_plain_implementation(seed):
    generator, learners = random.Random(seed), list(range(1, 9))
    rows = [row for learner in learners for row in messy_events(generator, learner)]
    rows += generator.sample(rows, len(rows) // 4)
    generator.shuffle(rows)
    found = measured(rows, outline_of(*SLIDES), learners=learners)

    for learner, overall in zip(learners, found.learners, strict=True):
        sittings = plain.visits_of([row for row in rows if row[0] == learner])
        visits = plain.joined(plain.without_looks(sittings, SLIDES))
        path = [visit.unit - 1 for visit in visits if visit.seconds.total() >= 5]
        assert found.visits["unit"][found.visits["learner"] == learner].tolist() == path
        papers = [sitting.unit - 1 for sitting in sittings if sitting.seconds.total() >= 5]
        for name, steps in (("deviation", path), ("published/deviation", papers)):
            if steps:
                order = list(range(max(steps) + 1))
                expected = plain.edit_distance(steps, order) / max(len(steps), len(order))
                assert overall[name] == pytest.approx(expected)
        units = found.units[found.units["learner"] == learner]
        assert set(units["unit"] + 1) == {sitting.unit for sitting in sittings}
        for row in units:
            unit, slides = row["unit"] + 1, SLIDES[row["unit"]]
            assert [row[name] for name in BEHAVIOUR] == pytest.approx(plain.behaviour(sittings, unit, slides))
            repeats = [row[f"repeat/{name}"] for name in BEHAVIOUR]
            if path.count(unit - 1) > 1:
                first = next(n for n, v in enumerate(visits) if v.unit == unit and v.seconds.total() >= 5)
                assert repeats == pytest.approx(plain.behaviour(visits[first + 1 :], unit, slides))
            else:
                assert np.isnan(repeats).all()


@pytest.mark.parametrize("seed", range(25))
def test_folding_at_any_moments_changes_no_stay(seed):
    generator = random.Random(seed)
    events = events_of([row for learner in range(1, 13) for row in messy_events(generator, learner)])
    folded, carried, rest = table(STAY), events[:0], events
    for cut in sorted(generator.sample(events["at"].tolist(), 5)):
        old, rest = rest[rest["at"] <= cut], rest[rest["at"] > cut]
        folded, carried = Timeline(np.concatenate([carried, old])).fold(folded)
        stays = Timeline(np.concatenate([carried, rest])).stays(folded)
        assert stays.tolist() == Timeline(events).stays(table(STAY)).tolist()


@pytest.mark.parametrize(("units", "furthest", "finished"), [((0, 1), 2, True), ((0,), 0, False)])
def test_a_glance_at_the_closing_page_finishes_the_course_only_from_the_unit_before(
    units, furthest, finished
):
    found = measured([*walk(*units), event(900, "slide", 301)], outline_of(1, 1, 1))
    assert found.learners[["furthest", "finished"]].tolist() == [(furthest, finished)]


@pytest.mark.parametrize(("answered_at", "stop"), [(50, 0), (150, AT_QUIZ)])
def test_someone_who_returns_to_the_slides_did_not_stop_at_the_quiz(answered_at, stop):
    found = measured(walk(0, 0), answers=[(1, 1, 0, 1, answered_at * SECOND)])
    assert found.learners["stop"].tolist() == [stop]
