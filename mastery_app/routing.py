"""Addresses: any key in a URL, and what all our pages and endpoints share."""

import re
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.urls import URLPattern, path, register_converter
from django.views import View
from django.views.decorators.csrf import csrf_exempt

# Servers and browsers resolve dots and decode %2F before Django sees the path, so these need an escape of
# our own: "~" and two hex digits.
_UNSAFE = re.compile(r"[~/\\%;\x00-\x1f\x7f]|^\.(?=\.?$)")


class KeyConverter:
    regex = r"[^/\x00]{1,765}"

    def to_python(self, value: str) -> str:
        return re.sub(r"~(?!00)([0-7][0-9A-F])", lambda found: chr(int(found[1], 16)), value)

    def to_url(self, value: object) -> str:
        return _UNSAFE.sub(lambda found: f"~{ord(found[0]):02X}", str(value))


register_converter(KeyConverter, "mastery_key")

COURSE = "courses/<mastery_key:course>/"
COMPONENT = "components/<mastery_key:component>/"


def page(pattern: str, view: "type[View[Any]]", name: str) -> URLPattern:
    """It stays out of ATOMIC_REQUESTS: our own transaction can be tried again if it loses a race."""
    return path(pattern, transaction.non_atomic_requests(view.as_view()), name=name)


def endpoint(pattern: str, view: "type[View[Any]]", name: str) -> URLPattern:
    """The view checks CSRF itself, and refuses a stranger where a page would redirect."""
    function = transaction.non_atomic_requests(view.as_view())
    return path(pattern, login_not_required(csrf_exempt(function)), name=name)
