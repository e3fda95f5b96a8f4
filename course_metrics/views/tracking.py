"""The endpoint that the tracking script posts to. It answers in JSON and never redirects."""

from dataclasses import asdict
from http import HTTPStatus

from django.core.exceptions import PermissionDenied
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.utils.decorators import method_decorator
from django.utils.translation import gettext as _
from django.views import View
from django.views.decorators.csrf import csrf_protect

from course_metrics.services import tracking
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Course
from mastery_app.storage import locks


def _refusal(status: HTTPStatus, reason: object, retry_after: int | None = None) -> JsonResponse:
    headers = {"Retry-After": str(retry_after)} if retry_after else None
    return JsonResponse({"error": str(reason)}, status=status, headers=headers)


class RecordEvents(View):
    http_method_names = ["post"]

    @method_decorator(csrf_protect)
    def post(self, request: HttpRequest, course: str) -> JsonResponse:
        if not (request.user.is_authenticated and request.user.is_active):
            return _refusal(HTTPStatus.FORBIDDEN, _("You are not signed in."))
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
            if not locks.is_busy(error):
                raise
            return _refusal(HTTPStatus.SERVICE_UNAVAILABLE, _("The database is busy."), retry_after=30)
