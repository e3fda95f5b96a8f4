from django.urls import URLPattern

app_name = "course_metrics"

urlpatterns: list[URLPattern] = []
