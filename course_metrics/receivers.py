"""Django's own signals that become events."""

from typing import Any

from django.contrib.auth.signals import user_logged_in, user_logged_out
from django.dispatch import Signal, receiver

from course_metrics.core.event_types import EventType
from course_metrics.services import sign_ins


@receiver([user_logged_in, user_logged_out])
def record_sign_in_or_out(signal: Signal, user: Any = None, **_: Any) -> None:
    if user is not None:
        sign_ins.record(user, EventType.LOGIN if signal is user_logged_in else EventType.LOGOUT)
