"""How long learners wait, through gunicorn, while each kind of bulk work runs in their course."""

from tempfile import TemporaryDirectory

from benchmarks.harness import Bench
from mastery_app import api
from tests.support.busy import scenario
from tests.support.lms.models import Attempt


def run(bench: Bench) -> None:
    size = bench.size(100_000, 1_000_000)
    api.connect(Attempt, scenario.adapter)
    with TemporaryDirectory() as folder:
        result = scenario.run(folder, size, size // 200, 100)
    for operation in result.operations:
        what = f"{operation.name}: the slowest of {len(operation.waits)} requests"
        took = operation.ended - operation.started
        bench.ratio(what, max(operation.waits, default=1e-9), "all of it", took, at_most=1 / 10)
    bench.figure("failed requests", sum(operation.failed for operation in result.operations), at_most=0)
    bench.figure("host rows without their answer", result.lost, at_most=0)
    bench.figure("progress that differs from a replay", result.differing, at_most=0)
    print(result.errors, end="")
