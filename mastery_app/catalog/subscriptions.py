"""Turn an instructor's weekly e-mail about a course on or off."""

from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth import get_user_model
from django.http import HttpRequest
from django.urls import get_script_prefix
from django.utils import translation
from django.utils.translation import gettext as _

from mastery_app import catalog, host, inputs
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Course, Subscription
from mastery_app.storage import locks, primary

_LONGEST_URL = 500


def address_of(user: Any) -> str:
    """Empty if the account has no e-mail address, or the user model has none."""
    return str(getattr(user, user.get_email_field_name(), "") or "").strip()


def site_url(request: HttpRequest) -> str:
    return request.build_absolute_uri(get_script_prefix())


def of(course: Course, user: Any) -> Subscription | None:
    return course.subscriptions.filter(user=user).first()


@primary.reading()
def set_by_keys(**given: Any) -> None:
    cleaners = {"user": inputs.clean_user, "course": inputs.clean_key, "on": inputs.clean_flag}
    values = inputs.cleaned(cleaners | {"site_url": inputs.optional(_clean_url)}, given)
    course = catalog.existing_course(values["course"])
    catalog.require_user(values["user"])
    if not values["on"]:
        locks.retrying(course.subscriptions.filter(user=values["user"]).delete)
        return
    user = get_user_model()._base_manager.get(pk=values["user"])
    if not host.may_change_rules(user, course):
        raise InvalidInputError({"user": _("The e-mail is for instructors who may change the set-up.")})
    if not address_of(user):
        raise InvalidInputError({"user": _("This account has no e-mail address.")})
    if values["site_url"] is None:
        raise InvalidInputError({"site_url": _("The e-mail's links need your site's address.")})
    _subscribe(course, user, {"site_url": values["site_url"], "language": translation.get_language() or ""})


def _subscribe(course: Course, user: Any, fields: dict[str, str]) -> None:
    def work() -> None:
        if not course.subscriptions.filter(user=user).update(**fields):
            course.subscriptions.create(user=user, **fields)

    locks.retrying(work)


def _clean_url(value: object) -> str:
    parts = urlsplit(text := inputs.clean_text(value))
    is_plain = text.isprintable() and " " not in text and not (parts.query or parts.fragment)
    if parts.scheme not in ("http", "https") or not parts.netloc or not is_plain or len(text) > _LONGEST_URL:
        raise ValueError(_("Expected an address such as https://lms.example.org, not %.80r.") % text)
    return text.rstrip("/")
