import pytest

from mastery_app import signals
from tests.history.stage import Stage


@pytest.fixture
def new_stage(transactional_db, time_machine, tmp_path):
    """Each call empties the database and turns the clock back."""
    return lambda: Stage(time_machine, tmp_path)


@pytest.fixture
def heard():
    """("achieved" or "lost", learner, component) for each signal."""
    events = []
    names = {signals.mastery_achieved: "achieved", signals.mastery_lost: "lost"}

    def listen(signal, progress, **kwargs):
        # A receiver's error is only logged, so a payload that contradicts its signal goes on record too.
        is_true = progress.mastered == (signal is signals.mastery_achieved)
        events.append((names[signal] if is_true else "contradiction", progress.learner, progress.component))

    for signal in names:
        signal.connect(listen)
    yield events
    for signal in names:
        signal.disconnect(listen)
