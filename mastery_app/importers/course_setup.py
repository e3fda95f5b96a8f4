"""A course's set-up as one file, and what all formats that change a set-up share."""

import json
from typing import IO, Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app import inputs
from mastery_app.importers import setup_parts
from mastery_app.importers.base import Importer
from mastery_app.importers.reading import json_records
from mastery_app.importers.reading.source import MEGABYTE, BadFileError, OnProgress, Source
from mastery_app.models import Course, Import

FORMAT = "django-mastery set-up"
VERSION = 1
MAX_SETUP_MB = 20  # a set-up is held in memory


def export(course: Course) -> str:
    """No learners and no answers."""
    exported = ((part, part.export(course)) for part in setup_parts.parts())
    parts = {part.name: entries for part, entries in exported if entries or not part.is_left_out_if_empty}
    return json.dumps({"format": FORMAT, "version": VERSION} | parts, ensure_ascii=False, indent=1) + "\n"


def check_size(characters: int) -> None:
    if characters > MAX_SETUP_MB * MEGABYTE:
        raise BadFileError(_("The set-up is larger than the limit of %d MB. Split it.") % MAX_SETUP_MB)


def read_json(source: Source) -> Any:
    """A file that is one JSON value."""
    with source.text() as stream:
        text = stream.read(MAX_SETUP_MB * MEGABYTE + 1)
    check_size(len(text))
    try:
        value, end = json_records.decode(text, 1, len(text) - len(text.lstrip()))
        if text[end:].strip():
            raise json.JSONDecodeError("Extra data", text, end)
    except ValueError as error:
        raise json_records.not_json(error, getattr(error, "lineno", 1)) from None
    return value


class SetupImporter(Importer):
    """A subclass's `read` fills `entries`. They are added or replaced, and nothing else is removed."""

    kind = Import.Kind.SETUP

    def __init__(self, source: Source, scratch: IO[bytes]) -> None:
        super().__init__(source, scratch)
        self.entries: dict[str, Any] = {}  # by the name of their part

    def write(self, record: Import, progress: OnProgress, *, dry_run: bool) -> bool:
        course, parts = record.course, setup_parts.parts()
        changes = record.changes["entries"] = {}
        for done, part in enumerate(parts, start=1):
            if given := self.entries.get(part.name):
                current = part.export(course)
                wanted = {key: _cleaned(part, key, value, current.get(key)) for key, value in given.items()}
                if changed := {key: value for key, value in wanted.items() if value != current.get(key)}:
                    part.store(record, changed, undoing=False)
                    # Pairs, because a database may reorder an object's keys.
                    changes[part.name] = [[key, current.get(key), value] for key, value in changed.items()]
                self.summary.count(_("%s, new or changed") % part.label, len(changed))
                self.summary.count(_("%s, already there") % part.label, len(wanted) - len(changed))
            progress(done / len(parts))
        return bool(changes)

    @classmethod
    def undo(cls, record: Import) -> None:
        """Restore the entries that nobody has changed since. Tags and rules go with the whole change."""
        for part in reversed(setup_parts.parts()):
            if changes := record.changes["entries"].get(part.name):
                current = part.export(record.course)
                if before := {key: old for key, old, new in changes if current.get(key) == new}:
                    part.store(record, before, undoing=True)


def _cleaned(part: setup_parts.SetupPart, key: str, value: Any, current: Any) -> Any:
    try:
        inputs.clean_name(key)
        return part.clean(value, current)
    except ValueError as error:
        raise BadFileError(f"{part.name}, “{key:.80}”: {error}") from error


class SetupFile(SetupImporter):
    name = "setup"
    label = gettext_lazy("A course's set-up")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return source.head.lstrip().startswith("{") and f'"{FORMAT}"' in source.head

    def read(self) -> None:
        self.entries = read_json(self.source)
        if [json_records.dig(self.entries, name) for name in ("format", "version")] != [FORMAT, VERSION]:
            raise BadFileError(_("Expected a set-up file of version %d.") % VERSION)
        known = {part.name for part in setup_parts.parts()}
        for name in sorted(self.entries.keys() - {"format", "version"}):
            if not isinstance(self.entries[name], dict):
                raise BadFileError(f"{name:.80}: {_('Expected a JSON object.')}")
            self.summary.rows += len(self.entries[name])
            if name not in known:
                self.summary.note(_("The part %.80a was left out: no app on this site reads it.") % name)
