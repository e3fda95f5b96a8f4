"""Tags for a host's pages. Each is about the signed-in user unless it is given `user`."""

from collections.abc import Iterable
from typing import Any

from django import template
from django.utils.safestring import SafeString

from mastery_app.inputs import Key
from mastery_app.presenters.learners import bars
from mastery_app.presenters.learners.bars import Renderer
from mastery_app.storage import django_internals
from mastery_app.templatetags.mastery_assets import request_of

register = template.Library()

# Not None: a bar for a missing user must not fall back to somebody else's progress.
_VIEWER = object()


def _renderer(context: template.Context, user: Any) -> Renderer:
    request = request_of(context)
    viewer = getattr(request, "user", None) if request else context.get("user")
    user = viewer if user is _VIEWER else user
    renderers = django_internals.rendering_scope(context).setdefault(__name__, {})
    pk = getattr(user, "pk", user)
    if pk not in renderers:
        renderers[pk] = bars.Renderer(user, request=request, is_viewer=pk == getattr(viewer, "pk", None))
    return renderers[pk]


@register.simple_tag(takes_context=True)
def mastery_bar(
    context: template.Context, course: Key, component: Key, user: Any = _VIEWER, live: bool = False
) -> SafeString:
    return _renderer(context, user).bar(course, component, live=live)


@register.simple_tag(takes_context=True)
def mastery_bars(
    context: template.Context,
    course: Key,
    components: Iterable[Key] | None = None,
    user: Any = _VIEWER,
    live: bool = False,
) -> SafeString:
    return _renderer(context, user).bars(course, components, live=live)


@register.simple_tag(takes_context=True)
def mastery_next_up(
    context: template.Context, course: Key, limit: int = 3, user: Any = _VIEWER, live: bool = False
) -> SafeString:
    return _renderer(context, user).next_up(course, limit, live=live)


@register.simple_tag(takes_context=True)
def mastery_unlocked(context: template.Context, course: Key, component: Key, user: Any = _VIEWER) -> bool:
    """Use it with `as`. It is False for an anonymous visitor."""
    return _renderer(context, user).is_unlocked(course, component)
