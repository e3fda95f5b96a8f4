"""Links to pages that a site may have left out of its URLs."""

from typing import Any

from django.urls import NoReverseMatch, reverse


def url_or_blank(name: str, **arguments: Any) -> str:
    """A name without a namespace is one of ours. A system check tells of a missing include."""
    try:
        return reverse(name if ":" in name else f"mastery_app:{name}", kwargs=arguments)
    except NoReverseMatch:
        return ""
