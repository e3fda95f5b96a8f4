"""The nightly job and rule changes, through real workers, Redis and database servers."""

import json
import os
import re
import signal
from collections import Counter
from contextlib import ExitStack

import pytest

from tests.support import plain
from tests.support.servers import wait_until

SCORES = [[1, 1, 1, 1, 1, 1, 1, 0, 1], [0, 1, 1, 1, 1, 1, 1, 1, 1, 1], [1, 0, 1]]
SETTINGS = {"CRITERIA": ["tests.faults.traps.Trapped"], "ANSWERS_PER_PART": 30, "WORKER_TIMEOUT": 2}

FILL = f"""
api.set_rule(course="alg", criterion="trapped")
for course in ("alg", "geo"):
    for component in "xy":
        for learner, scores in enumerate({SCORES}):
            for number, score in enumerate(scores):
                api.record_answer(learner=learner, course=course, item=f"{{component}}{{number}}",
                                  score=score, components=[component])
"""
NEWCOMER = 'api.record_answer(learner="new{}", course="alg", item="x0", score=1)'
SEND = """
from tests.support.celery_app import app
for _ in range({}):
    app.send_task(app.conf.beat_schedule["mastery-nightly"]["task"])
"""
WAIT = """
from tests.support.servers import wait_until
good = models.Report.objects.filter(status="published")
wait_until(lambda: good.filter(course__key="alg").count() >= {} and good.filter(course__key="geo").exists()
           and not models.Report.objects.filter(status="running").exists())
assert not models.Report.objects.filter(status="failed").exists()
"""


class Trap:
    def __init__(self, folder):
        self.folder = folder

    def arm(self):
        (self.folder / "armed").touch()

    def caught(self):
        wait_until((self.folder / "caught").exists)
        return int((self.folder / "caught").read_text())

    def release(self):
        (self.folder / "caught").unlink()

    def kill(self):
        os.kill(self.caught(), signal.SIGKILL)
        self.release()


@pytest.fixture
def trap(tmp_path):
    return Trap(tmp_path)


def trapped_site(make_site, database, trap, settings):
    environment = {"TEST_MASTERY": json.dumps(settings), "TRAP_FOLDER": str(trap.folder)}
    return make_site(database, broker=True, TEST_HOST="plain", **environment)


@pytest.fixture
def site(make_site, database_server, trap):
    site = trapped_site(make_site, database_server, trap, SETTINGS)
    site.python(FILL)
    return site


def at_the_rule(site, course="alg"):
    """Each component's row at the rule's own threshold."""
    return {row["component"]: row for row in site.export("effort-score", course) if row["threshold"] == 0.9}


def learners_reported(site):
    return {component: row["learners"] for component, row in at_the_rule(site).items()}


def test_the_nightly_job_through_a_worker_survives_repeats_kills_and_overlaps(site, trap):
    with ExitStack() as stack:
        worker = stack.enter_context(site.worker())

        # The beat entry's task is delivered twice, and the two runs overlap.
        site.python(SEND.format(2) + WAIT.format(1))
        expected = pytest.approx(plain.effort_and_score(SCORES, "ema", {"alpha": 0.7}, 0.9))
        for course in ("alg", "geo"):
            rows = at_the_rule(site, course).values()
            assert [(r["reached"], r["scored"], r["effort"], r["score"]) for r in rows] == [expected] * 2
        assert "mastery_app.nightly_part" in worker.output()

        # A worker's child is killed in one part. Until the task is redelivered, readers see the old report.
        trap.arm()
        site.python(NEWCOMER.format(1) + SEND.format(1))
        trap.caught()
        assert learners_reported(site) == {"x": 3, "y": 3}
        trap.kill()
        site.python(WAIT.format(2))
        assert learners_reported(site) == {"x": 4, "y": 3}

        # The whole worker is killed, so nothing is redelivered soon. The next run completes all the same.
        trap.arm()
        site.python(NEWCOMER.format(2) + SEND.format(1))
        trap.caught()
    trap.release()
    assert learners_reported(site) == {"x": 4, "y": 3}
    site.python(NEWCOMER.format(3))
    site.manage("mastery_nightly")
    assert learners_reported(site) == {"x": 6, "y": 3}


def test_a_killed_rule_change_leaves_the_old_rule_whole(site, trap):
    before = site.export("progress", "alg")
    change = """
    api.set_rule(course="alg", criterion="trapped", threshold=0.5, params={"alpha": 0.2})
    """
    trap.arm()
    with site.start(change):
        trap.caught()
        assert site.export("progress", "alg") == before
    trap.release()
    assert site.export("progress", "alg") == before
    site.python(change)
    assert [row["mastered"] for row in site.export("progress", "alg")] == [True] * 6
    assert "differing" not in site.manage("mastery_verify")


DEADLY = """
from pathlib import Path
from mastery_app import tasks
from mastery_app.nightly import runner
from mastery_app.storage import jobs
from tests.support.celery_app import app
from tests.support.servers import wait_until

def course(key, criterion):
    api.set_rule(course=key, criterion=criterion)
    for learner in "ab":
        api.record_answer(learner=learner, course=key, item="q", score=1, components=["x"])
    return models.Course.objects.get(key=key)

def run_now(course):
    jobs.submit(runner.run_job, title="Run now", course=course)

caught = Path({caught!r})
run_now(course("long", "trapped"))
wait_until(caught.exists)
# What each worker does now and then, as if the visibility timeout had passed.
with app.connection_for_write(transport_options=dict(visibility_timeout=-1)) as broker:
    broker.default_channel.qos.restore_visible(interval=1)

run_now(course("job", "deadly"))
tasks.nightly_course.delay(course("night", "deadly").pk)
ended = models.Report.objects.exclude(status="running").values_list("course__key", "status", "error")
all_jobs = models.Job.objects.order_by("pk").values_list("status", "message")
wait_until(lambda: ended.exists() and all_jobs.filter(status="failed").exists())
meanwhile = [all_jobs.first(), list(ended)]
caught.unlink()
wait_until(lambda: not all_jobs.filter(finished_at=None).exists())
print(json.dumps([*meanwhile, list(all_jobs)]))
"""


@pytest.mark.standalone
def test_a_long_job_runs_once_and_work_that_kills_its_worker_fails_with_the_reason(make_site, trap):
    settings = SETTINGS | {"CRITERIA": ["tests.faults.traps.Trapped", "tests.faults.traps.Deadly"]}
    site = trapped_site(make_site, "postgresql", trap, settings)
    trap.arm()
    with site.worker("--concurrency=4") as worker:
        long_job, runs, jobs = site.python(DEADLY.format(caught=str(trap.folder / "caught")))
        assert len(re.findall(r"run_job\[(.*?)\] retry", worker.output())) > 1, "it was delivered again"
    reason = jobs[1][1]
    assert "stopped in the middle of this 3 times" in reason
    # A second run of the long job would have passed the trap, and ended it.
    assert (long_job, runs) == (["running", ""], [["night", "failed", reason]])
    assert jobs == [["done", "The reports are up to date."], ["failed", reason]]
    # The job, and the night's two parts that run the rule. The first of those to give up ends the other.
    deaths = sorted(Counter((trap.folder / "deaths").read_text().split()).values())
    assert (deaths[-2:], len(deaths) <= 3) == ([3, 3], True)
