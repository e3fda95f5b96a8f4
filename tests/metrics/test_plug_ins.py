"""A site's own quantities and concentration function."""

import pytest
from django.urls import reverse

from course_metrics.checks import check_report_settings
from course_metrics.core.quantities import Completion, Quantity
from course_metrics.services import learner_records
from tests.metrics.courses import EXAMPLE, click, exported, night, outlined
from tests.support import manual

pytestmark = pytest.mark.django_db

# The manual's example defines `Pauses`.
exec(manual.examples("docs/course-metrics-settings.md")[0])


class StrictCompletion(Completion):
    def z(self, scaled):
        return scaled**2


class Nameless(Quantity):
    pass


def cube(shares):
    return shares**3


def test_quantities_z_and_h_are_plug_ins(settings):
    plug_ins = [f"{__name__}.Pauses", f"{__name__}.StrictCompletion"]
    settings.MASTERY = {"QUANTITIES": plug_ins, "CONCENTRATION": f"{__name__}.cube"}
    assert check_report_settings() == []
    course = outlined()
    click(course, "ann", *EXAMPLE)
    click(course, "bob", (0, "slide", "u0s0"), (5, "pause"), (9, "logout"))
    night(course)
    assert [row["pauses"] for row in exported(course, "quantities")] == [0, 1]
    (completion,) = (row for row in exported(course, "metric") if row["quantity"] == "completion")
    assert completion["metric"] == pytest.approx(0.5**3 * (0.5**2 + 0.25**2))


@pytest.mark.parametrize(
    ("setting", "check"),
    [
        ({"QUANTITIES": ["nowhere.Thing"]}, "mastery.E004"),
        ({"QUANTITIES": [f"{__name__}.Nameless"]}, "course_metrics.E101"),
        ({"CONCENTRATION": "nowhere.h"}, "course_metrics.E102"),
        ({"CONCENTRATION": "numpy.sqrt"}, "course_metrics.E103"),
    ],
)
def test_a_bad_plug_in_is_named_by_a_system_check(settings, setting, check):
    settings.MASTERY = setting
    assert [problem.id for problem in check_report_settings()] == [check]


class FailsOnPauses(Quantity):
    name, label, category = "fragile", "Fragile", "behavioural"

    def in_units(self, activity):
        if activity.reading["pauses"].any():
            raise KeyError("boom")
        return activity.visits / 10


class FailsWhenJudged(Completion):
    name = "fragile"

    def z(self, scaled):
        raise KeyError("boom")


class FailsOrGivesNothing(FailsOnPauses):
    def in_units(self, activity):
        super().in_units(activity)

    in_course = published_in_units = in_units


class GivesNothingWithoutPauses(FailsOnPauses):
    def in_units(self, activity):
        return activity.visits / 10 if activity.reading["pauses"].any() else None


def test_a_quantity_may_give_nothing_for_some_batches(settings, monkeypatch):
    monkeypatch.setattr(learner_records, "LEARNERS_PER_BATCH", 1)
    settings.MASTERY = {"QUANTITIES": [f"{__name__}.GivesNothingWithoutPauses"]}
    course = outlined()
    click(course, "ann", (0, "slide", "u0s0"), (9, "logout"))
    click(course, "bob", (0, "slide", "u0s0"), (5, "pause"), (9, "logout"))
    night(course)
    rows = [row for row in exported(course, "quantities") if row["visits"]]
    assert [(row["learner"], row["fragile"]) for row in rows] == [("ann", None), ("bob", 0.1)]


@pytest.mark.parametrize("kind", [FailsOnPauses, FailsWhenJudged, FailsOrGivesNothing])
def test_a_quantity_that_fails_for_some_learners_is_named_and_left_out(
    settings, monkeypatch, admin_client, kind
):
    monkeypatch.setattr(learner_records, "LEARNERS_PER_BATCH", 1)
    course = outlined()
    click(course, "ann", *EXAMPLE)
    click(course, "bob", (0, "slide", "u0s0"), (5, "pause"), (9, "logout"))
    click(course, "cy", (0, "slide", "u0s0"), (9, "logout"))
    night(course)
    without = [exported(course, name) for name in ("metric", "quantities")]
    settings.MASTERY = {"QUANTITIES": [f"{__name__}.{kind.__name__}"]}
    night(course)
    assert all(without)
    assert [exported(course, name) for name in ("metric", "quantities")] == without
    page = admin_client.get(reverse("course_metrics:course_report", args=[course.key])).text
    assert "“fragile” could not be measured" in page
    assert "boom" in page
