"""Redis is down, or accepts connections and never answers."""

import socket

import pytest
from celery import Celery, _state
from django.urls import reverse

from mastery_app import api
from mastery_app.models import Job, Report
from tests.support import servers


@pytest.fixture
def use_broker():
    before = _state.get_current_app()
    yield lambda url: Celery("host", broker=url).set_current()
    before.set_current()


@pytest.fixture(params=["down", "silent"])
def dead_broker(request, use_broker):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if request.param == "silent":
            server.listen()
        use_broker(f"redis://127.0.0.1:{server.getsockname()[1]}/0")
        yield


@pytest.mark.django_db(transaction=True)
def test_answers_and_pages_work_and_run_now_fails_clearly(
    dead_broker, make_user, admin_client, client_for, monkeypatch
):
    user = make_user()
    assert api.record_answer(user=user, course="alg", item="q", score=1, components=["x"]) == "recorded"
    assert client_for(user).get(reverse("mastery_app:my_progress"), follow=True).status_code == 200
    for app in ("mastery_app", "course_metrics"):
        assert admin_client.get(reverse(f"{app}:course_report", args=["alg"])).status_code == 200

    monkeypatch.setattr("kombu.utils.functional.sleep", lambda seconds: pytest.fail("it waits to retry"))
    page = admin_client.post(reverse("admin:mastery_app_report_run"), {"course": "alg"}, follow=True)
    assert "The task queue did not answer" in page.text
    assert (Job.objects.get().status, Report.objects.count()) == ("failed", 0)


@pytest.mark.standalone
def test_run_now_reaches_a_worker(make_site):
    site = make_site("sqlite", broker=True)
    with site.worker("--pool=solo") as worker:
        status = site.python("""
            import tests.support.celery_app
            from mastery_app.storage import jobs
            from mastery_app.nightly import runner
            from tests.support.servers import wait_until
            api.set_course(course="alg", name="Algebra")
            job = jobs.submit(runner.run_job, title="Run now", course=None)
            wait_until(models.Job.objects.exclude(finished_at=None).exists)
            print(json.dumps([models.Job.objects.get().status, models.Report.objects.get().status]))
        """)
        servers.wait_until(lambda: "mastery_app.run_job" in worker.output().split(" ready.")[1])
    assert status == ["done", "published"]
