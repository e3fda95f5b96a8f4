"""A large file of clicks is hidden until it is complete, like one of answers."""

from contextlib import suppress

import pytest
from django.core.management import call_command

from course_metrics.importers.clicks import ClickImporter
from course_metrics.models import Clickstream, Event, Slide, Unit
from course_metrics.services import event_log, streams
from mastery_app import api
from mastery_app.inputs import Person
from mastery_app.models import Course, Learner
from tests.steps.test_killed import dying_at, night, points
from tests.steps.test_meanwhile import once_after

EVENTS = 30


@pytest.fixture
def import_clicks(tiny_steps, tmp_path):
    rows = [f"s{n % 6},2025-01-06T09:00:{n:02}Z,slide,slide{n % 4}" for n in range(EVENTS)]
    (path := tmp_path / "clicks.csv").write_text("\n".join(["learner,time,type,slide", *rows]))
    return lambda: call_command("course_metrics_import", path, course="c", verbosity=0, skip_checks=True)


def undo():
    api.undo_action(course="c", action=api.get_history(course="c")[0].id)


def sizes():
    return [model._base_manager.count() for model in (Event, Clickstream, Learner, Slide, Unit)]


def test_killed_imports_and_undos_leave_all_or_nothing(import_clicks, monkeypatch):
    with dying_at(10**9) as importing:
        import_clicks()
    whole = sizes()
    with dying_at(10**9) as undoing:
        undo()
    assert (whole[0], sizes()) == (EVENTS, [0] * 5)
    for work, queries in ((import_clicks, importing), (undo, undoing)):
        for point in points("clicks", len(queries)):
            Course.objects.all().delete()
            if work is undo:
                import_clicks()
            with dying_at(point):
                work()
            shown = Event.objects.count()
            night(monkeypatch)
            assert (shown, sizes()) in ((EVENTS, whole), (0, [0] * 5)), point


def test_a_live_event_with_the_id_of_a_hidden_one_outlasts_a_failed_import(import_clicks, monkeypatch):
    def send_twin_and_fail():
        learner, _course = streams.find_or_add(Person(course="c", learner="s0"))
        twin = Event.everything.filter(learner=learner).values_list("learner", "key").first()
        assert event_log.append([(*twin, 1, 1, 0, None, None, None, None, "")]) == 1
        raise RuntimeError

    once_after(monkeypatch, ClickImporter, "stage", send_twin_and_fail)
    with suppress(RuntimeError):
        import_clicks()
    assert list(Event.everything.values_list("origin", flat=True)) == [""]
