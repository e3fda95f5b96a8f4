"""Pages about a class."""

from django.urls import path

from mastery_app.views.base import CoursePage

urlpatterns = [
    path(
        "courses/<mastery_key:course>/",
        CoursePage.as_view(template_name="mastery_app/course_page.html"),
        name="course_report",
    ),
]
