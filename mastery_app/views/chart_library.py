"""Chart.js, from the package `chartkick`. It is served here, so that a host need not install that app."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from django.contrib.auth.mixins import LoginRequiredMixin
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.views import View
from django.views.decorators.cache import cache_control
from django.views.decorators.gzip import gzip_page

_YEAR = 365 * 24 * 3600


@cache
def _bundle() -> Path:
    return Path(str(files("chartkick"))) / "django/static/chartkick/Chart.bundle.js"


def address() -> str:
    """It changes when the library is installed anew, so a browser may keep what it has fetched."""
    return f"{reverse('mastery_app:chart_library')}?{_bundle().stat().st_mtime:.0f}"


class ChartLibrary(LoginRequiredMixin, View):
    @method_decorator([gzip_page, cache_control(private=True, max_age=_YEAR, immutable=True)])
    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        # As a module it touches neither the host's own `Chart` nor its RequireJS.
        module = b"const exports = {}, module = {};\n%b\nexport default module.exports;\n"
        return HttpResponse(module % _bundle().read_bytes(), content_type="text/javascript; charset=utf-8")
