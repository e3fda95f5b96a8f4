"""benchmarks/stalls.py in small, and with no clock."""

from mastery_app.progress import refolding
from mastery_app.storage import steps
from tests.support.busy import scenario
from tests.support.lms.models import Attempt


def test_no_request_fails_and_no_answer_is_lost_during_bulk_work(connect, monkeypatch, tmp_path):
    monkeypatch.setattr(steps, "FEW_ROWS", 100)
    monkeypatch.setattr(refolding, "FEW_LEARNERS", 10)
    connect(Attempt, scenario.adapter)
    result = scenario.run(tmp_path, 6000, 60, 10)
    assert sum(len(operation.waits) for operation in result.operations) > 0
    assert [operation.name for operation in result.operations if operation.failed] == []
    assert (result.lost, result.differing, result.errors) == (0, 0, "")
