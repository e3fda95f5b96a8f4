from django.urls import include, path

from mastery_app.routing import COURSE, endpoint, page

app_name = "course_metrics"

_in_course = [
    endpoint("events/", "course_metrics.views.tracking.RecordEvents", "events"),
    *(
        page(pattern, f"course_metrics.views.reports.pages.{view}", name)
        for pattern, view, name in [
            ("", "Overview", "course_report"),
            ("drop-off/", "DropOff", "drop_off"),
            ("units/", "Units", "units"),
            ("slides/", "Slides", "slides"),
            ("paths/", "Paths", "paths"),
            ("whole-course/", "WholeCourse", "whole_course"),
            ("compare/", "Compare", "compare"),
            ("metric/", "Metric", "metric"),
            ("choices/", "Choices", "choices"),
        ]
    ),
]

urlpatterns = [path(COURSE, include(_in_course)), path("api/v1/", include("course_metrics.rest.urls"))]
