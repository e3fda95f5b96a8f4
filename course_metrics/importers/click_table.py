"""A table with one event a row."""

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from course_metrics import inputs
from course_metrics.core.event_types import EventType
from course_metrics.importers.clicks import ClickImporter, key_of
from course_metrics.models import Slide
from mastery_app.core.arrays import Floats
from mastery_app.core.times import NO_TIME
from mastery_app.importers.reading import cells, tables
from mastery_app.importers.reading.source import Source
from mastery_app.importers.reading.tables import Chunk, simplified

_COLUMNS = {
    "learner": ["learner"],
    "time": ["time", "at", "timestamp"],
    "type": ["type", "event_type", "event"],
    "slide": ["slide"],
    "unit": ["unit"],
    "id": ["id", "event_id", "key"],
    "tab": ["tab"],
    "position": ["position"],
    "from": ["from"],
    "to": ["to"],
}
_TYPES = {simplified(name): code for name, code in inputs.EVENT_TYPES.items()}
_PLAYBACK = [EventType.PLAY, EventType.PAUSE, EventType.SEEK, EventType.REPLAY]


def _type(text: str) -> int:
    name = simplified(text)
    return _TYPES[name] if name in _TYPES else inputs.EVENT_TYPES[inputs.clean_event_type(text)]


def _seconds(chunk: Chunk, name: str) -> Floats:
    seconds = chunk.numbers(name)
    is_wrong = (seconds < 0) | (seconds > inputs.MAX_VIDEO_SECONDS)
    chunk.refuse(is_wrong, name, _("Expected the seconds into a video, not %(text)r."))
    return seconds


class ClickTable(ClickImporter):
    name = "table"
    label = gettext_lazy("Table of events (CSV, TSV or xlsx)")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        """Also a table that lacks a column, so that the message can name it."""
        telling = [_COLUMNS[name] for name in ("learner", "time", "type", "slide")]
        found = (sum(any(map(table.has, names)) for names in telling) for table in tables.candidates(source))
        return any(count > 1 for count in found) or bool(source.options.columns)

    def read(self) -> None:
        table = tables.closest(self.source, *(name for names in _COLUMNS.values() for name in names))
        # A list of slides opened needs no type.
        required = ["learner", "time"]
        required.append("slide" if table.locate(_COLUMNS).keys() & {"slide", "type"} == {"slide"} else "type")
        positions = table.locate(_COLUMNS, required)
        table.note_unused(positions)
        for chunk in table.chunks(positions, required):
            self._read_chunk(chunk)

    def _read_chunk(self, chunk: Chunk) -> None:
        has_types = "type" in chunk.positions
        kind = chunk.array("type", _type if has_types else lambda text: EventType.SLIDE, np.int64)
        at, slides, units = chunk.times("time"), chunk.keys("slide"), chunk.keys("unit")
        names = {"slide": slides, "unit": units}
        needed = {name: (kind == code) & (names[name] == "") for code, name in inputs.NEEDED_FIELDS.items()}
        needed["time"] = at == NO_TIME
        for name, is_missing in needed.items():
            chunk.refuse(is_missing, name, _("This cell must not be empty."))
        for slide in set(slides[np.isin(kind, _PLAYBACK)]):
            self.outline.slides[slide]["kind"] = Slide.Kind.VIDEO.value
        for name in ("position", "from", "to"):
            chunk.table.numbers.learn(chunk.texts(name)[1])
        start = _seconds(chunk, "from")
        self.add(
            chunk.parse("learner", cells.learner),
            tables.coded(list(zip(units.tolist(), slides.tolist(), strict=True))),
            row=chunk.rows,
            key=chunk.array("id", lambda text: key_of(cells.key(text)), np.int64),
            at=at,
            type=kind,
            tab=chunk.array("tab", lambda text: inputs.tab_number(cells.key(text)), np.int64),
            position=np.where(np.isnan(start), _seconds(chunk, "position"), start),
            seek_to=_seconds(chunk, "to"),
        )
