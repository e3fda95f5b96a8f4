"""Chart.js, from the package `chartkick`. It is served here, so that a host need not install that app."""

from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from django.contrib.auth.mixins import LoginRequiredMixin
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.views import View
from django.views.decorators.cache import cache_control
from django.views.decorators.gzip import gzip_page

_BUNDLE = "django/static/chartkick/Chart.bundle.js"
_YEAR = 365 * 24 * 3600


@cache
def _module() -> bytes:
    """As a module it touches neither the host's own `Chart` nor its RequireJS."""
    bundle = files("chartkick").joinpath(_BUNDLE).read_bytes()
    return b"const exports = {}, module = {};\n" + bundle + b"\nexport default module.exports;\n"


@cache
def _version() -> str:
    return sha256(_module()).hexdigest()[:12]


def address() -> str:
    """It changes with the library, so a browser may keep what it has fetched."""
    return f"{reverse('mastery_app:chart_library')}?{_version()}"


class ChartLibrary(LoginRequiredMixin, View):
    @method_decorator([gzip_page, cache_control(private=True, max_age=_YEAR, immutable=True)])
    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        return HttpResponse(_module(), content_type="text/javascript; charset=utf-8")
