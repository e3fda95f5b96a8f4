"""Pieces of JSON Schema, in which views say what they take and give."""

from typing import Any

from mastery_app.models.fields import MAX_KEY_LENGTH

Shape = dict[str, Any]

TEXT: Shape = {"type": "string"}
NAME: Shape = TEXT | {"maxLength": MAX_KEY_LENGTH}
KEY: Shape = NAME | {"minLength": 1}
FLAG: Shape = {"type": "boolean"}
NUMBER: Shape = {"type": "number"}
COUNT: Shape = {"type": "integer", "minimum": 0}
SHARE: Shape = NUMBER | {"minimum": 0, "maximum": 1}
TIME: Shape = TEXT | {"format": "date-time"}
ANY_RECORD: Shape = {"type": "object"}

PERSON: dict[str, Shape] = {
    "user": {"type": ["string", "integer"], "description": "A user's primary key."},
    "username": KEY | {"description": "In place of `user`."},
    "learner": KEY | {"description": "An outside id."},
}


def or_null(shape: Shape) -> Shape:
    return shape | {"type": [shape["type"], "null"]}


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
