"""Every named URL of the site, so that a test which walks them meets a new one unasked."""

from typing import NamedTuple

from django.urls import URLResolver, get_resolver


class Route(NamedTuple):
    name: str
    arguments: tuple
    view_path: str


def routes(resolver=None, prefix="", arguments=()):
    for entry in (resolver or get_resolver()).url_patterns:
        names = (*arguments, *entry.pattern.regex.groupindex)
        if isinstance(entry, URLResolver):
            yield from routes(entry, f"{prefix}{entry.namespace}:" if entry.namespace else prefix, names)
        else:
            yield Route(f"{prefix}{entry.name}", names, entry.lookup_str)
