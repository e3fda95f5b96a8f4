from unittest import mock

from mastery_app.nightly import runner


def planned(course):
    """A run whose parts wait for workers, however small the course; and the ids of those parts."""
    parts = []
    with mock.patch.object(runner, "_is_worth_sharing", return_value=True):
        return runner.run(course, lambda report_id, ids: parts.extend(ids)), parts
