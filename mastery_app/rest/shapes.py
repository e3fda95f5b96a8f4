"""Pieces of JSON Schema, in which views say what they take and give. Bounds come from what enforces them."""

from collections.abc import Mapping
from typing import Any

from rest_framework.serializers import ChoiceField, IntegerField

from mastery_app import inputs
from mastery_app.models.fields import MAX_KEY_LENGTH

Shape = dict[str, Any]

TEXT: Shape = {"type": "string"}
NAME: Shape = TEXT | {"maxLength": MAX_KEY_LENGTH}
KEY: Shape = NAME | {"minLength": 1}
FLAG: Shape = {"type": "boolean"}
NUMBER: Shape = {"type": "number"}
COUNT: Shape = {"type": "integer", "minimum": 0}
TIME: Shape = TEXT | {"format": "date-time"}
ANY_RECORD: Shape = {"type": "object"}


def or_null(shape: Shape) -> Shape:
    types = shape["type"] if isinstance(shape["type"], list) else [shape["type"]]
    return shape | {"type": [*types, "null"]} | ({"enum": [*shape["enum"], None]} if "enum" in shape else {})


def list_of(shape: Shape, most: int | None = None) -> Shape:
    return {"type": "array", "items": shape} | ({"maxItems": most} if most else {})


def by_name(shape: Shape) -> Shape:
    return ANY_RECORD | {"additionalProperties": shape}


def record(required: dict[str, Shape], optional: dict[str, Shape] | None = None) -> Shape:
    properties = required | (optional or {})
    return ANY_RECORD | {"properties": properties, "required": list(required), "additionalProperties": False}


def page_of(shape: Shape, **more: Shape) -> Shape:
    return record({"next": or_null(TEXT), "results": list_of(shape), **more})


def attributes(thing: object, shape: Shape) -> dict[str, Any]:
    """Those that a record names."""
    return {name: getattr(thing, name) for name in shape["properties"]}


_TITLE = TEXT | {"description": "Used if there is no name yet. A long one is cut."}
_ACCEPTED: dict[object, Shape] = {
    inputs.clean_key: KEY,
    inputs.clean_keys: list_of(KEY),
    inputs.clean_components: list_of(KEY, inputs.MAX_COMPONENTS_PER_ANSWER),
    inputs.clean_name: NAME,
    inputs.clean_title: _TITLE,
    inputs.clean_titles: by_name(_TITLE),
    inputs.clean_time: TIME,
    inputs.clean_duration: NUMBER | {"minimum": 0, "description": "In seconds."},
    inputs.clean_user: {"type": ["string", "integer"], "description": "A user's primary key."},
}


def of(check: Any) -> Shape:
    """What a cleaner of `inputs` or a field of a query accepts. One that is not known here takes text."""
    match check:
        case object(__wrapped__=clean):
            return or_null(of(clean))
        case inputs.Between(low, high, is_whole):
            return {"type": "integer" if is_whole else "number", "minimum": low, "maximum": high}
        case inputs.OneOf() | ChoiceField():
            return TEXT | {"enum": list(check.choices)}
        case IntegerField():
            return COUNT | {"minimum": check.min_value, "maximum": check.max_value, "default": check.default}
    return _ACCEPTED.get(check, TEXT)


def arguments(cleaners: Mapping[str, inputs.Cleaner], *required: str, **more: Shape) -> Shape:
    """A body with the arguments of a call. The course is in the address."""
    found = {name: of(clean) for name, clean in cleaners.items() if name != "course"} | more
    return record({name: found[name] for name in required}, found)


SHARE = of(inputs.SHARE)
HOW = {"keep_earned": FLAG | {"default": True}, "reason": TEXT}
APPLIED = record({"action": or_null(COUNT)})
