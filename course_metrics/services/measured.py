"""Keep measurements with one row for each learner, so that erasing a learner erases them too."""

from dataclasses import fields
from itertools import pairwise

import numpy as np
from django.db.models import QuerySet

from course_metrics.core.measurements import Measurements
from course_metrics.core.tables import Table
from course_metrics.models import LearnerMeasurements
from mastery_app.models import Learner, StepResult
from mastery_app.nightly.reports import Sections
from mastery_app.storage import bulk

LAYOUT = LearnerMeasurements.LAYOUT
_TABLES = [field.name for field in fields(Measurements)]


def layout(measured: Measurements) -> dict[str, object]:
    return {name: getattr(measured, name).dtype.descr for name in _TABLES}


def store(result: StepResult, measured: Measurements) -> None:
    ids = measured.learners["learner"]
    columns = []
    for name in _TABLES:
        rows = getattr(measured, name)
        data, edges = rows.tobytes(), np.searchsorted(rows["learner"], ids, side="right") * rows.itemsize
        columns.append([data[start:stop] for start, stop in pairwise([0, *edges.tolist()])])
    # Someone may have been erased since their events were read.
    remaining = set(Learner.objects.filter(pk__in=ids.tolist()).values_list("pk", flat=True))
    bulk.insert_rows(
        LearnerMeasurements,
        ["result", "learner", *_TABLES],
        ((result.pk, *row) for row in zip(ids.tolist(), *columns, strict=True) if row[0] in remaining),
    )


def _load(sections: Sections, names: list[str], learners: QuerySet[Learner] | None) -> list[Table]:
    stored = LearnerMeasurements.objects.filter(result__in=sections.results).order_by("learner")
    if learners is not None:
        stored = stored.filter(learner__in=learners)
    columns, rows = sections.get(LAYOUT), list(bulk.raw_rows(stored.values_list(*names)))
    return [
        np.frombuffer(b"".join(row[n] for row in rows), dtype=[tuple(column) for column in columns[name]])
        for n, name in enumerate(names)
    ]


def load_table(sections: Sections, name: str, learners: QuerySet[Learner] | None = None) -> Table:
    return _load(sections, [name], learners)[0]


def load(sections: Sections) -> Measurements:
    return Measurements(*_load(sections, _TABLES, None))
