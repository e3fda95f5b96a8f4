from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("admin/", admin.site.urls),
    path("mastery/", include("mastery_app.urls")),
    path("metrics/", include("course_metrics.urls")),
]
