"""What this app adds to a course's set-up file."""

from contextlib import suppress
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from course_metrics import inputs
from course_metrics.models import AdaptivePath, ExternalQuantity, ExternalValue
from course_metrics.services import adaptive, outlines
from mastery_app.core.errors import InvalidInputError
from mastery_app.importers.reading.source import BadFileError
from mastery_app.importers.setup_parts import Entries, SetupPart
from mastery_app.inputs import valid_key
from mastery_app.models import Course, Import


class Outline(SetupPart):
    """The adaptive path names units, so it is stored with them and after them."""

    name = "outline"
    label = gettext_lazy("Outline and adaptive path")

    def export(self, course: Course) -> Entries:
        entries = {"units": outlines.read(course), "adaptive_path": adaptive.configuration(course)}
        return {key: value for key, value in entries.items() if value}

    def clean(self, value: Any, current: Any) -> Any:
        if isinstance(value, dict):
            return inputs.adaptive_path(value)
        return [unit | {"items": list(unit["items"])} for unit in inputs.outline(value)] or None

    def store(self, record: Import, entries: Entries, *, undoing: bool) -> None:
        shapes = {"units": list, "adaptive_path": dict}
        if any(key not in shapes or not isinstance(v, shapes[key] | None) for key, v in entries.items()):
            raise BadFileError(_("outline: Expected a list “units” and an object “adaptive_path”."))
        if "units" in entries:
            outlines.store(record.course, entries["units"] or [])
        if "adaptive_path" not in entries:
            return
        if not undoing:
            adaptive.configure(record.course, entries["adaptive_path"])
        elif entries["adaptive_path"] is None:
            AdaptivePath.objects.filter(course=record.course).delete()
        else:
            with suppress(InvalidInputError):  # its units have since left the outline
                adaptive.configure(record.course, entries["adaptive_path"])


class ExternalQuantities(SetupPart):
    name = "external_quantities"
    label = gettext_lazy("External quantities")

    def export(self, course: Course) -> Entries:
        rows: Any = course.external_quantities.order_by("pk").values("key", "label", "category", "maximum")
        return {row.pop("key"): row for row in rows}

    def clean(self, value: Any, current: Any) -> Any:
        return (current or _blank()) | inputs.quantity(value)

    def store(self, record: Import, entries: Entries, *, undoing: bool) -> None:
        for key, value in entries.items():
            whose: Any = {"course": record.course, "key": valid_key("external_quantities", key)}
            quantity = ExternalQuantity.objects.update_or_create(**whose, defaults=value or _blank())[0]
            if value is None and not ExternalValue.objects.filter(quantity=quantity).exists():
                quantity.delete()


def _blank() -> dict[str, Any]:
    return {"label": "", "category": ExternalQuantity.Category.PERFORMANCE.value, "maximum": None}
