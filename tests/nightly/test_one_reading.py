"""The steps of a night share one reading of the answers, and come out as if each had read for itself."""

from unittest import mock

import pytest

from mastery_app import api
from mastery_app.models import Course, Part, Report, Section
from mastery_app.nightly import runner
from mastery_app.progress import log
from tests.nightly.held import planned
from tests.support.commands import simulate_class


@pytest.fixture
def course(db):
    api.set_rule(course="alg", component="B1", criterion="ncc", threshold=3)
    simulate_class("alg", "B1", "B3", "L4", learners=12)
    return Course.objects.get()


def figures(report):
    sections = Section.objects.filter(result__reports=report, result__step__in=["components", "target"])
    return {(section.name, section.key): section.data for section in sections}


def test_one_process_reads_once_and_finds_what_separate_workers_do(course):
    with mock.patch.object(log, "Ledger", wraps=log.Ledger) as reading:
        together = figures(runner.run(course))
        assert reading.call_count == 1
        Report.objects.all().delete()
        report, parts = planned(course)
        for part in reversed(parts):
            runner.run_part(report.pk, part)
        assert reading.call_count > 2
    assert {("pooled_advice", ""), ("targets", ""), ("calibration", "")} <= together.keys()
    assert figures(report) == together


def test_a_course_that_needs_no_splitting_is_not_handed_to_other_workers(course):
    dispatch = mock.Mock()
    assert runner.run(course, dispatch).status == "published"
    dispatch.assert_not_called()


def test_workers_get_the_targets_single_part_before_the_many_of_the_components(course, settings):
    settings.MASTERY = {"ANSWERS_PER_PART": 100}
    dispatch = mock.Mock()
    runner.run(course, dispatch)
    steps = [Part.objects.get(pk=pk).result.step for pk in dispatch.call_args.args[1]]
    assert steps.count("components") > 1
    assert steps.index("target") < steps.index("components")
