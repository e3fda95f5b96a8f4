"""What a format implements."""

from collections.abc import Collection
from typing import IO, ClassVar

from django.utils.functional import Promise

from mastery_app.importers.reading.source import OnProgress, Source
from mastery_app.models import Import
from mastery_app.progress.log import Amendments


class Importer:
    """Reads one file of one format. List it in `IMPORTERS`, in a module in `registry.importer_modules`."""

    name: ClassVar[str]  # the value of the option "format"; unique among those of its kind
    label: ClassVar[Promise | str]
    kind: ClassVar[str]  # an `Import.Kind`

    def __init__(self, source: Source, scratch: IO[bytes]) -> None:
        """`scratch` is a temporary file, for a `Spool`."""
        self.source, self.options, self.summary = source, source.options, source.summary
        self.scratch = scratch

    @classmethod
    def recognises(cls, source: Source) -> bool:
        raise NotImplementedError

    def read(self) -> None:
        """Read and check the whole file. There is no transaction yet, so nobody has to wait."""
        raise NotImplementedError

    def write(self, record: Import, progress: OnProgress, *, dry_run: bool) -> bool:
        """Store what was read, count it in the summary, and say whether anything changed.

        This runs in one transaction that holds the locks of the course and of its learners, and runs again
        if that loses a race. A dry run is rolled back, so it may leave out what does not affect the counts.
        Keep what `undo` needs in `record.changes`, without naming a learner.
        """
        raise NotImplementedError

    @classmethod
    def amendments(cls, record: Import) -> Amendments | None:
        """What `undo` would do to the answers, for its preview."""
        return None

    @classmethod
    def undo(cls, record: Import) -> Collection[int] | None:
        """Under the same locks. Returns the ids of the components whose answers it changed, if any.

        Those are folded again, and then the learners, items and components left unused are removed.
        """
        raise NotImplementedError
