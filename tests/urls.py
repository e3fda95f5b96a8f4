from django.conf import settings
from django.conf.urls.i18n import i18n_patterns
from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("admin/", admin.site.urls),
    path("mastery/", include("mastery_app.urls")),
    path("metrics/", include("course_metrics.urls")),
]
if settings.IS_AWKWARD:
    urlpatterns = i18n_patterns(*urlpatterns)
