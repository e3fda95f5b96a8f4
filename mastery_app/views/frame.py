"""Put a page of ours inside the host's base template."""

from typing import Any

from django.http import HttpRequest
from django.template import engines
from django.template.backends.django import DjangoTemplates

from mastery_app.host import get_host
from mastery_app.models import Course


def around(content: str, title: str, request: HttpRequest, course: Course | None) -> str:
    host = get_host()
    name, block = host.base_template(request, course), host.base_block(request, course)
    context = {"title": title, **host.base_context(request, course)}
    try:
        return _filling(block).render(context | {"mastery_content": content, "mastery_base": name}, request)
    except Exception as error:
        error.add_note(f"If {name!r} needs a context of its own, return that from Host.base_context().")
        raise


def engine() -> DjangoTemplates:
    return next(e for e in engines.all() if isinstance(e, DjangoTemplates))


def _filling(block: str) -> Any:
    # A block's name cannot be a variable, so this one template is made from a string.
    return engine().from_string(
        "{% extends mastery_base %}{% block " + block + " %}{{ mastery_content }}{% endblock %}"
    )
