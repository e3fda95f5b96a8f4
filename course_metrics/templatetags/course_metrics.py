"""`{% load course_metrics %}`"""

from django import template
from django.core.exceptions import ImproperlyConfigured

from course_metrics.script import tracking_script
from mastery_app.inputs import Key

register = template.Library()


@register.simple_tag(takes_context=True)
def track_course(context: template.Context, course: Key) -> str:
    """Report what the signed-in learner does with the page's `data-mastery-slide` and `-unit` elements."""
    request = getattr(context, "request", None) or context.get("request")
    if request is None:
        raise ImproperlyConfigured("{% track_course %} needs a template that is rendered with a request.")
    return tracking_script(request, course)
