"""The OpenAPI description, made from the routes and from what their handlers declare."""

import re
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.urls import get_resolver
from rest_framework.request import Request
from rest_framework.response import Response

from mastery_app.rest import shapes
from mastery_app.rest.base import ApiView, Operation

_ARGUMENT = re.compile(r"<\w+:(\w+)>")
_IN_PATH = shapes.KEY | {"description": "Write ~ / \\ % and ; as ~7E ~2F ~5C ~25 and ~3B."}
_ERROR = shapes.record({"detail": shapes.TEXT, "problems": shapes.by_name(shapes.TEXT)})
_REFUSALS = [400, 401, 403, 404, 409, 413, 415, 429, 503]


def _as_json(shape: shapes.Shape) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": shape}}}


def _describe(name: str, handler: Any, arguments: list[str]) -> dict[str, Any]:
    operation: Operation = handler.operation
    in_path = [{"name": name, "in": "path", "required": True, "schema": _IN_PATH} for name in arguments]
    in_query = [
        {"name": name, "in": "query", "description": field.help_text or "", "schema": shapes.of(field)}
        for name, field in operation.query().fields.items()
    ]
    result = _as_json(operation.gives) if operation.gives else {"content": {"*/*": {}}}
    described = {
        "operationId": f"{handler.__name__}_{name}",
        "summary": handler.__doc__ or "",
        "parameters": in_path + in_query,
        "responses": {"200": {"description": "Done", **result}}
        | {str(code): {"$ref": f"#/components/responses/{code}"} for code in _REFUSALS},
    }
    if operation.permission:
        described["description"] = f"The permission `{operation.permission}` allows it in every course."
    if operation.takes:
        described["requestBody"] = {"required": True, **_as_json(operation.takes)}
    return described


def _paths(urlconf: str) -> dict[str, Any]:
    paths = {}
    route: Any
    for route in get_resolver(urlconf).url_patterns:
        view, pattern = route.callback.view_class, str(route.pattern)
        paths["/" + _ARGUMENT.sub(r"{\1}", pattern)] = {
            method: _describe(route.name, getattr(view, method), _ARGUMENT.findall(pattern))
            for method in view.http_method_names
            if hasattr(view, method)
        }
    return paths


class Schema(ApiView):
    urlconf = "mastery_app.rest.urls"

    @Operation(gives=shapes.ANY_RECORD)
    def get(self, request: Request) -> Response:
        """This description."""
        schemes = {
            "token": {"type": "http", "scheme": "bearer"},
            "session": {"type": "apiKey", "in": "cookie", "name": settings.SESSION_COOKIE_NAME},
        }
        refusals = {
            str(code): {"description": HTTPStatus(code).phrase, **_as_json(_ERROR)} for code in _REFUSALS
        }
        return Response(
            {
                "openapi": "3.1.0",
                "info": {"title": self.urlconf.partition(".")[0], "version": "1"},
                "servers": [{"url": request.path.removesuffix("/schema/")}],
                "security": [{name: []} for name in schemes],
                "paths": _paths(self.urlconf),
                "components": {"securitySchemes": schemes, "responses": refusals},
            }
        )
