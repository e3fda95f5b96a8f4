from django.urls import include, path

from mastery_app.urls import instructors, learners, thresholds
from mastery_app.views.downloads import TableDownload
from mastery_app.views.jobs import JobPage

app_name = "mastery_app"

urlpatterns = [
    *learners.urlpatterns,
    *instructors.urlpatterns,
    *thresholds.urlpatterns,
    path(
        "courses/<mastery_key:course>/tables/<slug:table>.<slug:format>",
        TableDownload.as_view(),
        name="table",
    ),
    path("jobs/<int:job>/", JobPage.as_view(), name="job"),
    path("api/v1/", include("mastery_app.rest.urls")),
]
