"""Send what a preview page would."""

import re
from html import unescape

from django.urls import reverse


def edit_url():
    return reverse("admin:mastery_app_rule_edit")


def hidden(response):
    found = {}
    for name, value in re.findall(r'type="hidden" name="([^"]+)" value="([^"]*)"', response.text):
        found.setdefault(name, []).append(unescape(value))
    return found


def apply(client, preview, url=None, **more):
    return client.post(url or edit_url(), hidden(preview) | {"step": "apply"} | more)
