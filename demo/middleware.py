"""The demo allows no inline script or style, to show that django-mastery needs none."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

View = Callable[[HttpRequest], HttpResponse]


def strict_policy(get_response: View) -> View:
    def with_policy(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", "default-src 'self'")
        return response

    return with_policy
