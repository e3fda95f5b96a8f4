"""Components from a 1EdTech CASE package: the JSON that `CFPackages/{id}` gives, in version 1.0 or 1.1."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app import inputs
from mastery_app.importers.course_setup import read_json
from mastery_app.importers.formats.frameworks import Framework
from mastery_app.importers.reading.json_records import dig, text_at
from mastery_app.importers.reading.source import BadFileError, Source
from mastery_app.models.fields import MAX_KEY_LENGTH

LONGEST_NAME = 120


class CasePackage(Framework):
    name = "case"
    label = gettext_lazy("1EdTech CASE package")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        marks = ('"CFDocument"', '"CFItems"', '"CFAssociations"')
        return source.head.lstrip().startswith("{") and any(mark in source.head for mark in marks)

    def read(self) -> None:
        package = read_json(self.source)
        package = dig(package, "CFPackage") or package
        items: dict[str, Any] = {}
        for item in _objects(package, "CFItems"):
            self.summary.rows += 1
            if not (key := text_at(item, "identifier")) or items.setdefault(key, item) != item:
                problem = _("CFItems: number %d has no “identifier”, or that of an earlier item.")
                raise BadFileError(problem % self.summary.rows)
        if not items:
            raise BadFileError(_("The package has no “CFItems”. Export the whole framework."))
        parents, places = defaultdict(list), dict[str, float]()
        for link in _objects(package, "CFAssociations"):
            child, parent = _node(link, "origin"), _node(link, "destination")
            if link.get("associationType") == "isChildOf" and child in items:
                places.setdefault(child, _place(link.get("sequenceNumber")))
                if parent != text_at(package, "CFDocument", "identifier"):
                    parents[child].append(parent)
        # Components are listed in the order of their creation, and only that among siblings matters.
        for key in sorted(items, key=lambda key: places.get(key, math.inf)):
            self.entries.setdefault("components", {})[key] = _entry(items[key])
            self.add_parents(key, parents[key])


def _objects(package: Any, name: str) -> Iterator[dict[str, Any]]:
    found = dig(package, name) or []
    if not (isinstance(found, list) and all(isinstance(each, dict) for each in found)):
        raise BadFileError(f"{name}: {_('Expected a list of JSON objects.')}")
    return iter(found)


def _node(link: dict[str, Any], end: str) -> str:
    """Servers from before version 1.0 name it beside its address."""
    return text_at(link, f"{end}NodeURI", "identifier") or text_at(link, f"{end}NodeIdentifier")


def _place(number: object) -> float:
    place = float(number) if isinstance(number, str) and number.isdecimal() else inputs.as_number(number)
    return math.inf if math.isnan(place) else place


def _entry(item: dict[str, Any]) -> dict[str, str]:
    code, statement = text_at(item, "humanCodingScheme"), text_at(item, "fullStatement").strip()
    words = (text_at(item, "abbreviatedStatement") or statement).split()
    name = " ".join(words if words[:1] == [code] else [*code.split(), *words])
    return {"name": Truncator(name).chars(LONGEST_NAME)[:MAX_KEY_LENGTH], "description": statement}
