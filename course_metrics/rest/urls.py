from mastery_app.routing import COURSE, endpoint

app_name = "v1"

urlpatterns = [
    endpoint("schema/", "course_metrics.rest.views.MetricsSchema", "schema"),
    endpoint(f"{COURSE}outline/", "course_metrics.rest.views.Outline", "outline"),
]
