"""Fields that behave alike on every database."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from mastery_app.core.times import EPOCH, MICROSECOND

MAX_KEY_LENGTH = 255


if TYPE_CHECKING:
    _CharField = models.CharField[Any, Any]
    _Field = models.Field[Any, Any]
else:
    _CharField, _Field = models.CharField, models.Field


def to_microseconds(moment: datetime) -> int:
    """A naive time is taken to be in the site's time zone, as Django takes it."""
    if timezone.is_naive(moment):
        moment = timezone.make_aware(moment, timezone.get_default_timezone())
    return (moment - EPOCH) // MICROSECOND


def to_datetime(microseconds: int | None) -> datetime | None:
    if microseconds is None:
        return None
    moment = EPOCH + microseconds * MICROSECOND
    return moment if settings.USE_TZ else timezone.make_naive(moment, timezone.get_default_timezone())


def now_microseconds() -> int:
    return to_microseconds(datetime.now(UTC))


class KeyField(_CharField):
    """A host's own key: opaque, and compared exactly, which MySQL by default does not do."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{"max_length": MAX_KEY_LENGTH, **kwargs})

    def db_parameters(self, connection: Any) -> Any:
        parameters: Any = super().db_parameters(connection)
        if connection.vendor == "mysql":
            parameters["collation"] = (
                "utf8mb4_nopad_bin" if connection.mysql_is_mariadb else "utf8mb4_0900_bin"
            )
        return parameters

    def formfield(self, *args: Any, **kwargs: Any) -> Any:
        return super().formfield(*args, **{"strip": False, **kwargs})


class InstantField(_Field):
    """A datetime stored as microseconds since 1970.

    Millions of these load straight into arrays, and they keep their order when the clocks go back on a
    site with `USE_TZ = False`. Integers are accepted as they are.
    """

    empty_strings_allowed = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{"editable": False, **kwargs})

    def get_internal_type(self) -> str:
        return "BigIntegerField"

    def from_db_value(self, value: int | None, expression: Any, connection: Any) -> datetime | None:
        return to_datetime(value)

    def to_python(self, value: Any) -> datetime | None:
        return value if value is None or isinstance(value, datetime) else to_datetime(int(value))

    def get_prep_value(self, value: Any) -> int | None:
        return to_microseconds(value) if isinstance(value, datetime) else value

    def value_from_object(self, obj: models.Model) -> int | None:
        # dumpdata would round a datetime to milliseconds, and so reorder answers.
        return self.get_prep_value(super().value_from_object(obj))
