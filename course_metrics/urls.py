from django.urls import include, path

from course_metrics.views.outline import pages as outline
from course_metrics.views.outline.holidays import Holidays
from course_metrics.views.reports import pages
from course_metrics.views.reports.quiet import Quiet
from course_metrics.views.tracking import RecordEvents
from mastery_app.routing import COURSE, endpoint, page

app_name = "course_metrics"

_in_course = [
    endpoint("events/", RecordEvents, "events"),
    page("", pages.Overview, pages.Overview.name),
    *(
        page(f"{view.name.replace('_', '-')}/", view, view.name)
        for view in (*pages.PAGES[1:], Quiet, *outline.PAGES, Holidays)
    ),
]

urlpatterns = [path(COURSE, include(_in_course)), path("api/v1/", include("course_metrics.rest.urls"))]
