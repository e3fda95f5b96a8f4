from django.urls import path

from course_metrics.views.reports.pages import PAGES, Overview

urlpatterns = [
    path(
        "courses/<mastery_key:course>/" + ("" if page is Overview else f"{page.name.replace('_', '-')}/"),
        page.as_view(),
        name=page.name,
    )
    for page in PAGES
]
