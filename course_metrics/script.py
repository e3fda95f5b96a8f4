"""The element that loads the tracking script."""

from django.conf import settings
from django.http import HttpRequest
from django.http.request import HttpHeaders
from django.middleware.csrf import get_token
from django.templatetags.static import static
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.html import format_html

from mastery_app.host import nonce_attribute
from mastery_app.inputs import Key, valid_key


def tracking_script(request: HttpRequest, course: Key) -> str:
    """Render ``{% track_course %}`` for Jinja2 or Mako. It makes no query.

    Args:
        request: The request of the page that is to be tracked.

    Returns:
        A `script` element that is marked as safe. It is empty for an anonymous visitor.
    """
    if not request.user.is_authenticated:
        return ""
    key = valid_key("course", course)
    # Names the unsent events in the browser, so that on a shared computer they go to nobody else.
    queue = salted_hmac(__name__, f"{request.user.pk} {key}", algorithm="sha256").hexdigest()[:16]
    return format_html(
        '<script defer src="{}"{} data-url="{}" data-queue="{}" data-csrf-header="{}" data-csrf-token="{}">'
        "</script>",
        static("course_metrics/track.js"),
        nonce_attribute(request),
        reverse("course_metrics:events", kwargs={"course": key}),
        queue,
        HttpHeaders.parse_header_name(settings.CSRF_HEADER_NAME),
        get_token(request),
    )
