"""Addresses: any key in a URL, and views that are imported by their first request."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, path, register_converter
from django.utils.module_loading import import_string
from django.views.decorators.csrf import csrf_exempt

View = Callable[..., HttpResponseBase]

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


def lazy_view(view_path: str, **options: Any) -> View:
    """For a view class, so that a site starts without our views and all that they import.

    It stays out of ATOMIC_REQUESTS: a service's own transaction can be retried if it loses a race with an
    answer, and the request's cannot.
    """
    load = cache(lambda: import_string(view_path).as_view(**options))

    @transaction.non_atomic_requests
    def view(request: HttpRequest, **keys: Any) -> HttpResponseBase:
        return load()(request, **keys)

    view.__module__, _dot, view.__name__ = view_path.rpartition(".")
    view.__qualname__ = view.__name__  # Django and monitoring tools name a view by these
    return view


def page(pattern: str, view_path: str, name: str) -> URLPattern:
    return path(pattern, lazy_view(view_path), name=name)


def endpoint(pattern: str, view_path: str, name: str) -> URLPattern:
    """The view checks CSRF itself, and refuses a stranger where a page would redirect."""
    return path(pattern, login_not_required(csrf_exempt(lazy_view(view_path))), name=name)
