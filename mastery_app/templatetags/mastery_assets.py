"""Our scripts and style sheets, with the nonce that a content security policy may ask for."""

from django import template
from django.http import HttpRequest
from django.templatetags.static import static
from django.utils.html import format_html
from django.utils.safestring import SafeString

from mastery_app.host import nonce_attribute

register = template.Library()


def request_of(context: template.Context) -> HttpRequest | None:
    return getattr(context, "request", None) or context.get("request")


@register.simple_tag(takes_context=True)
def mastery_script(context: template.Context, path: str) -> SafeString:
    return format_html(
        '<script src="{}"{} defer></script>', static(path), nonce_attribute(request_of(context))
    )


@register.simple_tag(takes_context=True)
def mastery_stylesheet(context: template.Context, path: str) -> SafeString:
    return format_html(
        '<link rel="stylesheet" href="{}"{}>', static(path), nonce_attribute(request_of(context))
    )
