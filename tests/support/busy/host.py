"""The site: one view, which stores an attempt and shows the learner's progress."""

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import JsonResponse
from django.urls import path

settings.ROOT_URLCONF, settings.MIDDLEWARE = __name__, []
settings.DATABASES["default"]["CONN_MAX_AGE"] = None
settings.LOGGING = {
    "version": 1,
    "handlers": {"errors": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["errors"]},
}
application = get_wsgi_application()

from mastery_app import api  # noqa: E402
from tests.support.busy.scenario import adapter  # noqa: E402
from tests.support.lms.models import Attempt  # noqa: E402

api.connect(Attempt, adapter)


def answer(request):
    given = adapter(Attempt.objects.create(**request.POST.dict(), points=1))
    progress = api.get_progress(user=given["user"], course=given["course"], component=given["components"][0])
    return JsonResponse({"attempts": progress.attempts})


urlpatterns = [path("", answer)]
