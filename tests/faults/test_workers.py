"""The nightly job and rule changes, through real workers, Redis and database servers."""

import json
import os
import signal
from contextlib import ExitStack

import pytest

from tests.support import plain
from tests.support.servers import wait_until

pytestmark = pytest.mark.standalone

SCORES = [[1, 1, 1, 1, 1, 1, 1, 0, 1], [0, 1, 1, 1, 1, 1, 1, 1, 1, 1], [1, 0, 1]]
SETTINGS = {"CRITERIA": ["tests.faults.traps.Trapped"], "ANSWERS_PER_PART": 30}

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


@pytest.fixture(params=["postgresql", "mariadb"])
def site(request, make_site, trap):
    site = make_site(
        request.param, broker=True, TEST_MASTERY=json.dumps(SETTINGS), TRAP_FOLDER=str(trap.folder)
    )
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
