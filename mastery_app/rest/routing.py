"""Route to REST views without importing them, so that a site starts without DRF."""

from collections.abc import Callable
from functools import cache
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, path
from django.utils.module_loading import import_string
from django.views.decorators.csrf import csrf_exempt

from mastery_app import converters  # noqa: F401 (registers the converter)

COURSE = "courses/<mastery_key:course>"


@cache
def _view(view_path: str) -> Callable[..., HttpResponseBase]:
    return import_string(view_path).as_view()


def route(pattern: str, view_path: str, name: str) -> URLPattern:
    # The view checks CSRF for a session, answers 401 rather than redirect, and has its own transactions.
    @transaction.non_atomic_requests
    @login_not_required
    @csrf_exempt
    def view(request: HttpRequest, **keys: Any) -> HttpResponseBase:
        return _view(view_path)(request, **keys)

    view.view_path = view_path  # type: ignore[attr-defined]
    return path(pattern, view, name=name)
