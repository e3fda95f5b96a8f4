"""The endpoint that the tracking script posts to. It answers in JSON and never redirects."""

from dataclasses import asdict
from http import HTTPStatus

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.db import DatabaseError, transaction
from django.http import HttpRequest, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_protect
from django.views.decorators.http import require_POST

import mastery_app.services
from course_metrics import services
from mastery_app import converters  # noqa: F401 (registers the converter)
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Course


def _refusal(status: HTTPStatus, reason: object, retry_after: int | None = None) -> JsonResponse:
    headers = {"Retry-After": str(retry_after)} if retry_after else None
    return JsonResponse({"error": str(reason)}, status=status, headers=headers)


@transaction.non_atomic_requests
@login_not_required
@require_POST
@csrf_protect
def record_events(request: HttpRequest, course: str) -> JsonResponse:
    if not (request.user.is_authenticated and request.user.is_active):
        return _refusal(HTTPStatus.FORBIDDEN, _("You are not signed in."))
    tracking = services.tracking
    try:
        return JsonResponse(
            asdict(tracking.receive(request.user, Course.objects.get(key=course), request.read))
        )
    except (Course.DoesNotExist, PermissionDenied):
        return _refusal(HTTPStatus.FORBIDDEN, _("You are not enrolled in this course."))
    except InvalidInputError as error:
        return _refusal(HTTPStatus.BAD_REQUEST, error)
    except tracking.TooLargeError as error:
        return _refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, error)
    except tracking.TooOftenError as error:
        return _refusal(HTTPStatus.TOO_MANY_REQUESTS, error, error.retry_after)
    except DatabaseError as error:
        if not mastery_app.services.locks.is_busy(error):
            raise
        return _refusal(HTTPStatus.SERVICE_UNAVAILABLE, _("The database is busy."), retry_after=30)
