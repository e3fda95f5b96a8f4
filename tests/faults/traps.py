"""A criterion that stops at a chosen moment, so that a test can kill or overtake its process."""

import os
import signal
import time
from pathlib import Path

from celery import current_task

from mastery_app.core.criteria import ExponentialMovingAverage


class Trapped(ExponentialMovingAverage):
    """The first process to step while the file `armed` exists writes its id to `caught`, and waits."""

    name = "trapped"

    def step(self, state, value, difficulty):
        folder = Path(os.environ["TRAP_FOLDER"])
        if state.shape[1] > 1 and _take(folder / "armed", folder / "taken"):
            (folder / "taken").write_text(str(os.getpid()))
            (folder / "taken").rename(folder / "caught")
            deadline = time.monotonic() + 120
            while (folder / "caught").exists() and time.monotonic() < deadline:
                time.sleep(0.02)
        return super().step(state, value, difficulty)


class Deadly(ExponentialMovingAverage):
    """Kills any process that steps a whole class, as running out of memory does. `deaths` lists the tasks."""

    name = "deadly"

    def step(self, state, value, difficulty):
        if state.shape[1] > 1:
            with Path(os.environ["TRAP_FOLDER"], "deaths").open("a") as deaths:
                deaths.write(f"{current_task.request.id}\n")
            os.kill(os.getpid(), signal.SIGKILL)
        return super().step(state, value, difficulty)


def _take(source, target):
    try:
        source.rename(target)
    except FileNotFoundError:
        return False
    return True
