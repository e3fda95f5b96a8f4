"""The grading in a course's set-up file."""

from typing import Any

from django.utils.translation import gettext_lazy

from mastery_app import catalog, inputs
from mastery_app.changes import weights
from mastery_app.importers.setup_parts import Entries, SetupPart
from mastery_app.models import Course, Import
from mastery_app.progress.grading import Grading


class Weights(SetupPart):
    """By component key. A weight of 0 takes a component out of the grade."""

    name = "grading"
    label = gettext_lazy("Weights in the grade")
    is_left_out_if_empty = True

    def export(self, course: Course) -> Entries:
        return Grading(course).by_key

    def clean(self, value: Any, current: Any) -> Any:
        return weights.clean_weight(value) or None

    def store(self, record: Import, entries: Entries, *, undoing: bool) -> None:
        ids = catalog.ensure_components(record.course, inputs.clean_keys(entries))
        weights.update(record.course, {ids[key]: weight or 0 for key, weight in entries.items()})
