"""What a format implements."""

from collections.abc import Callable, Collection, Mapping, Sequence
from importlib import import_module
from typing import IO, ClassVar, NamedTuple

from django.utils.functional import Promise

from mastery_app import registry
from mastery_app.importers.reading.source import OnProgress, Source
from mastery_app.importers.reading.tables import Table
from mastery_app.models import Import
from mastery_app.progress.log import Amendments


class Reading(NamedTuple):
    """What a format takes the columns of a table for, by their positions."""

    table: Table
    roles: Mapping[int, str]  # our name for a column, "question" for one's marks, or "tags" for a component's
    points: Mapping[int, float] = {}  # what a question is worth


class Importer:
    """Reads one file of one format. List it in `IMPORTERS`, in a module in `registry.importer_modules`.

    Attributes:
        name: The value of the option "format". It is unique among the formats of its kind.
        label: What pages call the format.
        kind: What it brings, as an `Import.Kind`.
        source: The open file, on an instance.
    """

    name: ClassVar[str]
    label: ClassVar[Promise | str]
    kind: ClassVar[str]
    # Whether its rows have the record's origin, and readers leave out those of a `Hidden` one. Undoing then
    # hides them, and `delete_hidden` follows in steps.
    can_hide: ClassVar[bool] = False

    def __init__(self, source: Source, scratch: IO[bytes]) -> None:
        """`scratch` is a temporary file, for a `Spool`."""
        self.source, self.options, self.summary = source, source.options, source.summary
        self.scratch = scratch
        self.learner_names: dict[str, str] = {}  # for display, by the key that the file knows them by

    @classmethod
    def recognises(cls, source: Source) -> bool:
        """Say whether the file looks like this format. The first format that says so reads it."""
        raise NotImplementedError

    @classmethod
    def reading(cls, source: Source) -> Reading | None:
        """For the upload page, if someone may want to correct it."""
        return None

    def read(self) -> None:
        """Read and check the whole file. There is no transaction yet, so nobody has to wait."""
        raise NotImplementedError

    @property
    def is_large(self) -> bool:
        """After `read`: whether to `stage` what was read before `write`. That needs `can_hide`."""
        return False

    def prepare(self, record: Import) -> None:
        """Find or create the learners, items and components, under the same locks as `write`."""

    def stage(self, record: Import, progress: OnProgress, hold: Callable[[], None] | None) -> None:
        """Write rows with the record's origin, which stay hidden until `write` commits.

        There is no transaction. Take short steps, and begin each with `hold`, which is None in a dry run.
        """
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
    def prepare_undo(cls, record: Import) -> None:
        """Do the long reading before any lock is taken, and leave the result in `record.survey`."""

    @classmethod
    def undo(cls, record: Import) -> Collection[int] | None:
        """Under the same locks. Returns the ids of the components whose answers it changed, if any.

        Those are folded again, and then the learners, items and components left unused are removed.
        """
        raise NotImplementedError

    @classmethod
    def delete_hidden(cls, origin: str, learners: Sequence[int]) -> None:
        """One step, under the locks of the course and of these learners."""
        raise NotImplementedError

    @classmethod
    def after_deleting(cls, record: Import) -> None:
        """Remove what only the hidden rows needed. The record has its course and its `changes`."""


def importers(kinds: Collection[str]) -> list[type[Importer]]:
    modules = map(import_module, registry.importer_modules)
    return [importer for module in modules for importer in module.IMPORTERS if importer.kind in kinds]


def importer_of(kind: str, name: str) -> type[Importer]:
    return next(known for known in importers([kind]) if known.name == name)
