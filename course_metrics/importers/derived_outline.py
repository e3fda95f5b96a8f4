"""Give a course that has no outline the one that its imported clicks suggest.

Later imports add to it, until someone sets or edits the outline.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db.models import Max
from django.utils.translation import gettext as _

from course_metrics import inputs
from course_metrics.core.ordering import Ordering
from course_metrics.models import Event, FoldedEvents, Recommendation, Slide, Unit
from course_metrics.services import outlines, streams
from mastery_app.core.arrays import run_starts
from mastery_app.importers.reading.source import BadFileError
from mastery_app.importers.reading.spool import Rows, Vocabulary
from mastery_app.importers.summary import Summary
from mastery_app.models import Course, Import
from mastery_app.storage import bulk

Place = tuple[str, str]  # the keys of a unit and of a slide; either may be empty

_MOST_LOOSE_SLIDES = 50  # up to so many slides without a unit each become one
_OTHER_SLIDES = "other-slides"


def _is_open(course: Course) -> bool:
    return not Unit.objects.filter(course=course, position__isnull=False, derived=False).exists()


class DerivedOutline:
    """`titles` and `slides` take what a file says of each key: a title; a kind or `expected_seconds`."""

    def __init__(self) -> None:
        self.titles: dict[str, str] = {}
        self.slides: defaultdict[str, dict[str, Any]] = defaultdict(dict)

    def begin(self, record: Import, places: Sequence[Place]) -> None:
        """Find or add each place's rows, as `unit_ids` and `slide_ids`. Hold the course's lock."""
        self._course, self._places = record.course, places
        self._uses = np.zeros(len(places), np.int64)
        self._unit_order, self._slide_order = Ordering(), Ordering()
        units, slides = ([place[n] or None for place in places] for n in (0, 1))
        if len(set(slides) - {None}) > inputs.MAX_SLIDES:
            raise BadFileError(_("The file names more than the limit of %d slides.") % inputs.MAX_SLIDES)
        if len(set(units) - {None}) > inputs.MAX_UNITS:
            raise BadFileError(_("The file names more than the limit of %d units.") % inputs.MAX_UNITS)
        ids = []
        model: Any
        for model, keys in ((Unit, units), (Slide, slides)):
            before = model.objects.aggregate(last=Max("pk"))["last"] or 0
            found = streams.named_ids(model, record.course.pk, set(keys))
            record.changes[model.__name__] = sorted(pk for pk in found.values() if pk and pk > before)
            ids.append(np.array([found[key] for key in keys], object))
        self.unit_ids, self.slide_ids = ids
        self._homes = self._slide_homes() if _is_open(record.course) else None
        self._units: Vocabulary[str] = Vocabulary()
        self._slides: Vocabulary[str] = Vocabulary()
        self._unit_codes = self._units.codes((self._homes or {}).get(slide, unit) for unit, slide in places)
        self._slide_codes = self._slides.codes(slide for _unit, slide in places)

    def _slide_homes(self) -> dict[str, str]:
        """The unit of each slide: the one that it has, else the first that the file gives, else its own."""
        homes = {slide: unit for unit, slide in reversed(self._places) if unit and slide}
        listed = Slide.objects.filter(course=self._course, position__isnull=False)
        homes |= dict(listed.values_list("key", "unit__key"))
        loose = {slide for _unit, slide in self._places if slide and slide not in homes}
        own_units = len(loose) + sum(slide == unit for slide, unit in homes.items())
        are_few = own_units <= _MOST_LOOSE_SLIDES and _OTHER_SLIDES not in homes.values()
        return homes | {slide: slide if are_few else _OTHER_SLIDES for slide in loose}

    def observe(self, rows: Rows) -> None:
        """Takes all the new events of some learners, in order of learner and time."""
        self._uses += np.bincount(rows["place"], minlength=len(self._uses))
        if self._homes is None or not len(rows["place"]):
            return
        learner = np.cumsum(run_starts(rows["learner"]))
        unit, slide = self._unit_codes[rows["place"]], self._slide_codes[rows["place"]]
        has_unit = np.array([bool(key) for key in self._units.values()])[unit]
        self._unit_order.add(learner[has_unit], unit[has_unit])
        has_slide = np.array([bool(key) for key in self._slides.values()])[slide]
        paths, slide = (learner * len(self._units.values()) + unit)[has_slide], slide[has_slide]
        by_path = np.argsort(paths, kind="stable")
        self._slide_order.add(paths[by_path], slide[by_path])

    def finish(self, summary: Summary) -> None:
        if self._homes is None:
            self._count_unlisted(summary)
            return
        units = {unit["key"]: unit for unit in outlines.read(self._course)}
        listed = {slide["key"] for unit in units.values() for slide in unit["slides"]}
        new_units = [
            key for key in self._in_order(self._unit_order, self._units, self._unit_codes) if key not in units
        ]
        new_slides = [
            key
            for key in self._in_order(self._slide_order, self._slides, self._slide_codes)
            if key not in listed
        ]
        if not (new_units or new_slides):
            return
        titles = {_OTHER_SLIDES: _("Other slides")} | self.titles
        units |= {key: {"key": key, "title": titles.get(key), "slides": []} for key in new_units}
        for key in new_slides:
            units[self._homes[key]]["slides"].append(
                {"key": key, "title": titles.get(key), **self.slides[key]}
            )
        outlines.store(self._course, inputs.outline(units.values()), derived=True)
        summary.count(_("Units added to the outline"), len(new_units))
        summary.count(_("Slides added to the outline"), len(new_slides))
        summary.note(
            _(
                "The outline follows the order in which learners opened things. "
                "Check it under Course metrics, on the page Outline."
            )
        )

    def _in_order(self, ordering: Ordering, keys: Vocabulary[str], codes: np.ndarray) -> list[str]:
        names = keys.values()
        places = ordering.places(len(names))
        used = np.unique(codes[self._uses > 0]).tolist()
        return [
            names[code] for code in sorted(used, key=lambda code: (places[code], names[code])) if names[code]
        ]

    def _count_unlisted(self, summary: Summary) -> None:
        outline = outlines.read(self._course)
        units = {"", *(unit["key"] for unit in outline)}
        slides = {slide["key"] for unit in outline for slide in unit["slides"]}
        outside: Counter[str] = Counter()
        for (unit, slide), uses in zip(self._places, self._uses.tolist(), strict=True):
            if uses and (slide not in slides if slide else unit not in units):
                outside[slide or unit] += uses
        if outside:
            summary.count(
                _("Events outside the outline, kept until it has their slide or unit"), outside.total()
            )
            summary.note(
                _("Not in the outline: %.300s.") % ", ".join(key for key, _uses in outside.most_common(5))
            )


def remove_unused(record: Import) -> None:
    """What the import named or listed and no remaining event needs. An outline that someone set stays."""
    course = record.course
    if FoldedEvents.objects.filter(learner__course=course).exists():
        return  # their totals hold ids
    pairs = set(Event.objects.filter(learner__course=course).values_list("slide", "unit").distinct())
    slides = Slide.objects.filter(course=course)
    added, is_open = set(record.changes["Slide"]), _is_open(course)
    rows: Any = slides.values_list("pk", "position")
    spare = {pk for pk, position in rows if (pk in added if position is None else is_open)}
    _delete(Slide, spare - {slide for slide, _unit in pairs})

    needed = {unit for _slide, unit in pairs} | set(slides.values_list("unit", flat=True))
    needed.update(*Recommendation.objects.filter(unit__course=course).values_list("unit", "after").distinct())
    added = set(record.changes["Unit"])
    rows = Unit.objects.filter(course=course, quiz_items=None).values_list("pk", "position")
    _delete(Unit, {pk for pk, position in rows if (pk in added if position is None else is_open)} - needed)


def _delete(model: Any, ids: set[int]) -> None:
    for batch in bulk.batched(ids, bulk.IDS_PER_QUERY):
        model.objects.filter(pk__in=batch).delete()
