from django.urls import include, path

from course_metrics import report_urls
from course_metrics.views import tracking

app_name = "course_metrics"

urlpatterns = [
    path("courses/<mastery_key:course>/events/", tracking.record_events, name="events"),
    *report_urls.urlpatterns,
    path("api/v1/", include("course_metrics.rest.urls")),
]
