"""Our own DRF policies. None of them reads the host's REST_FRAMEWORK setting."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from http import HTTPStatus
from time import time
from typing import IO, Any

from django.core.cache.backends.locmem import LocMemCache
from django.core.exceptions import PermissionDenied
from django.db import DatabaseError
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import authentication, exceptions, negotiation, pagination, parsers, renderers, throttling
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder

from mastery_app import conf
from mastery_app.core.errors import InvalidInputError, MasteryError
from mastery_app.models import Token
from mastery_app.storage import locks

MAX_BODY_BYTES = 4 << 20
_MINUTE = 60
_RETRY_WHEN_BUSY = 5


class TooLargeError(exceptions.APIException):
    status_code = HTTPStatus.REQUEST_ENTITY_TOO_LARGE


class Parser(parsers.BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        if len(body := stream.read(MAX_BODY_BYTES + 1)) > MAX_BODY_BYTES:
            raise TooLargeError(_("A request holds at most %d bytes.") % MAX_BODY_BYTES)
        try:
            return json.loads(body)
        except ValueError as error:
            raise exceptions.ParseError(_("The body is not JSON: %s") % error) from error


class _Encoder(JSONEncoder):
    def default(self, obj: Any) -> Any:
        if isinstance(obj, datetime) and timezone.is_naive(obj):
            obj = timezone.make_aware(obj, timezone.get_default_timezone())
        return super().default(obj)


class Renderer(renderers.JSONRenderer):
    encoder_class = _Encoder
    ensure_ascii = compact = strict = True


class Negotiation(negotiation.DefaultContentNegotiation):
    def select_renderer(self, request: Request, renderers: Iterable[Any], format_suffix: Any = None) -> Any:
        return Renderer(), Renderer.media_type


class Pagination(pagination.LimitOffsetPagination):
    """It reads one row beyond the page in place of a total, for which a table would make every row."""

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        start, limit = view.parameters["offset"], view.parameters["limit"]
        found = list(queryset[start : start + limit + 1])
        self.request, self.offset, self.limit, self.count = request, start, limit, start + len(found)
        return found[:limit]


class TokenAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> Any:
        if not key.startswith(Token.PREFIX):
            return None  # it may be one of the host's own
        token = Token.objects.select_related("user").filter(digest=Token.digest_of(key.encode())).first()
        if not (token and token.user.is_active):
            raise exceptions.AuthenticationFailed(_("This token is unknown, or its account is inactive."))
        return token.user, token


class Throttle(throttling.BaseThrottle):
    """Counts in this process, so that recording an answer never depends on the host's cache."""

    counts = LocMemCache(__name__, {"TIMEOUT": _MINUTE, "OPTIONS": {"MAX_ENTRIES": 50_000}})

    def allow_request(self, request: Request, view: Any) -> bool:
        key = f"{int(time() // _MINUTE)}:{hash(request.user.pk)}"
        used = self.counts.get_or_set(key, 0) or 0
        if used >= conf.REST_REQUESTS_PER_MINUTE():
            return False
        self.counts.set(key, used + view.operation.cost)
        return True

    def wait(self) -> float:
        return _MINUTE - time() % _MINUTE


def _refusal(
    status: int, detail: object, problems: Mapping[str, str] | None = None, **headers: Any
) -> Response:
    given = {name.replace("_", "-"): str(value) for name, value in headers.items() if value}
    return Response({"detail": str(detail), "problems": problems or {}}, status, headers=given)


def as_response(error: Exception, context: Any) -> Response | None:
    """None leaves the error to Django, as a server error."""
    match error:
        case InvalidInputError():
            return _refusal(HTTPStatus.BAD_REQUEST, error, error.problems)
        case RecursionError():
            return _refusal(HTTPStatus.BAD_REQUEST, _("The body is nested too deeply."))
        case MasteryError():
            return _refusal(HTTPStatus.CONFLICT, error)
        case Http404():
            return _refusal(HTTPStatus.NOT_FOUND, error)
        case PermissionDenied():
            return _refusal(HTTPStatus.FORBIDDEN, exceptions.PermissionDenied.default_detail)
        case exceptions.APIException():
            challenge, wait = getattr(error, "auth_header", None), getattr(error, "wait", None)
            return _refusal(error.status_code, error.detail, WWW_Authenticate=challenge, Retry_After=wait)
        case DatabaseError() if locks.is_busy(error):
            busy = _("The database is busy, and nothing was written.")
            return _refusal(HTTPStatus.SERVICE_UNAVAILABLE, busy, Retry_After=_RETRY_WHEN_BUSY)
    return None
