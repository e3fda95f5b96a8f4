"""Saving the scoring, through Redis and a real Celery worker."""

import pytest

pytestmark = pytest.mark.standalone

SAVE = """
from django.test import Client
from django.test.utils import setup_test_environment
from django.urls import reverse
from course_metrics.views.reports.choices import ChoicesForm
from mastery_app.nightly import runner
from tests.support.servers import wait_until

setup_test_environment()
for learner, score in enumerate([0.9, 0.9, 0.85, 0.5]):
    api.record_answer(learner=learner, course="alg", item="q", score=score)
api.add_instructor(user=(user := get_user_model().objects.create_user("teacher")), course="alg")
runner.run(course := models.Course.objects.get())
(client := Client()).force_login(user)
form = dict.fromkeys(ChoicesForm(course).quantities, 1) | {"balance": "-1"}
waiting = client.post(reverse("course_metrics:choices", args=["alg"]), form)["Location"]
wait_until(models.Job.objects.exclude(finished_at=None).exists)
report = reverse("course_metrics:course_report", args=["alg"])
print(json.dumps([client.get(page).text for page in (waiting, report)]))
"""


def test_a_worker_scores_the_course_again_and_says_what_changed(make_site):
    site = make_site(broker=True)
    with site.worker("--pool=solo") as worker:
        job, report = site.python(SAVE)
        assert "mastery_app.run_job" in worker.output()
    assert "was 0.44 in the last report, and is now 0.79" in job
    assert 'metrics-figure">0.79<' in report
