"""For a log whose later lines say what the earlier ones mean."""

import pickle
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import TypeVar

from mastery_app.storage import bulk

_PER_BATCH = 10_000

T = TypeVar("T")


def after_reading_all(records: Iterable[T]) -> Iterator[T]:
    """The same records, but the first only once the last has been made. They wait on disk."""
    with TemporaryFile() as file:
        batches = 0
        for batch in bulk.batched(records, _PER_BATCH):
            pickle.dump(batch, file)
            batches += 1
        file.seek(0)
        for _batch in range(batches):
            yield from pickle.load(file)
