"""What every REST view shares. Each handler declares, once, who may call it and what it takes and gives."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.http import Http404
from django.utils.cache import add_never_cache_headers
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import IntegerField, Serializer
from rest_framework.views import APIView

from mastery_app import conf, inputs
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Course
from mastery_app.rest import protocol
from mastery_app.rest.shapes import Shape

HEAVY = 20  # what a request that may read a whole course counts for, against the rate limit
CHANGE_COURSE, VIEW_PROGRESS = "mastery_app.change_course", "mastery_app.view_progress"

H = TypeVar("H", bound=Callable[..., Any])


class Page(Serializer[Any]):
    limit = IntegerField(min_value=1, max_value=10_000, default=1000)
    offset = IntegerField(min_value=0, max_value=1_000_000_000, default=0)


@dataclass(frozen=True)
class Operation:
    """Called by those with `permission` in every course, and by those with `role` in this one."""

    permission: str | None = None  # None lets in everyone who is signed in
    role: Callable[[Any, Course], bool] | None = None
    gives: Shape | None = None
    takes: Shape | None = None
    query: type[Serializer[Any]] = Serializer
    cost: int = 1

    def __call__(self, handler: H) -> H:
        handler.operation = self  # type: ignore[attr-defined]
        return handler


class _MayCall(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        if not (request.user and request.user.is_authenticated and request.user.is_active):
            return False
        operation = view.operation
        if operation.permission is None or view.has_permission(operation.permission):
            return True
        return bool(operation.role and view.found_course and operation.role(request.user, view.found_course))


class ApiView(APIView):
    permission_classes = [_MayCall]
    parser_classes = [protocol.Parser]
    renderer_classes = [protocol.Renderer]
    throttle_classes = [protocol.Throttle]
    content_negotiation_class = protocol.Negotiation
    versioning_class = None  # the version is in the address
    schema = None  # which keeps these views out of the host's own description
    http_method_names = ["get", "head", "post", "put", "delete"]

    def get_authenticators(self) -> list[BaseAuthentication]:
        hosts_own = (import_string(path)() for path in conf.REST_AUTHENTICATION())
        return [protocol.TokenAuthentication(), *hosts_own, SessionAuthentication()]

    def get_exception_handler(self) -> Any:
        return protocol.as_response

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        query = self.operation.query(data=request.query_params.dict())
        # A mistyped `user` would otherwise give the caller's own progress.
        known_fields(request.query_params, query.fields)
        inputs.cleaned(dict.fromkeys(kwargs, inputs.clean_key), kwargs)
        if not query.is_valid():
            raise InvalidInputError({name: " ".join(texts) for name, texts in query.errors.items()})
        self.parameters, self.paginator = query.validated_data, protocol.Pagination()

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        add_never_cache_headers(response)
        return super().finalize_response(request, response, *args, **kwargs)

    @cached_property
    def operation(self) -> Operation:
        method = str(self.request.method)
        if method not in self.allowed_methods:
            raise exceptions.MethodNotAllowed(method)
        return getattr(self, method.lower()).operation

    def has_permission(self, permission: str) -> bool:
        has_perm = getattr(self.request.user, "has_perm", None)  # a custom user model need not have it
        return bool(has_perm and has_perm(permission))

    @cached_property
    def found_course(self) -> Course | None:
        return Course.objects.filter(key=self.kwargs["course"]).first() if "course" in self.kwargs else None

    @property
    def course(self) -> Course:
        if self.found_course is None:
            raise Http404(_("There is no course with the key %.80r.") % self.kwargs["course"])
        return self.found_course

    def find(self, rows: QuerySet[Any], name: str) -> Any:
        """The row that the address names."""
        if row := rows.filter(key=self.kwargs[name]).first():
            return row
        raise Http404(_("The course has nothing with the key %.80r.") % self.kwargs[name])

    @cached_property
    def body(self) -> dict[str, Any]:
        assert self.operation.takes
        return fields_of(self.request.data, self.operation.takes)

    def page(self, rows: Any) -> list[Any]:
        return self.paginator.paginate_queryset(rows, self.request, self)

    def paged(self, results: Iterable[Any], **more: Any) -> Response:
        return Response({**more, "next": self.paginator.get_next_link(), "results": list(results)})


def known_fields(given: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        problem = _("Unknown name. Those in use here are: %s.") % (", ".join(known) or _("none"))
        raise InvalidInputError({name[:80]: problem for name in unknown[: inputs.MOST_PROBLEMS]})


def fields_of(given: object, shape: Shape) -> dict[str, Any]:
    """Check an object's names and flags. Its other values are for `inputs` and the services to check."""
    if not isinstance(given, dict):
        raise InvalidInputError({"body": _("Expected a JSON object.")})
    known_fields(given, shape["properties"])
    problems = {name: _("This is required.") for name in shape["required"] if name not in given}
    for name, value in given.items():
        if shape["properties"][name]["type"] == "boolean" and not isinstance(value, bool):
            problems[name] = _("Expected true or false.")
    if problems:
        raise InvalidInputError(problems)
    return dict(given.items())
