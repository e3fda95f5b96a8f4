from mastery_app.rest.routing import COURSE, route

app_name = "v1"

urlpatterns = [
    route("schema/", "course_metrics.rest.views.MetricsSchema", "schema"),
    route(f"{COURSE}/outline/", "course_metrics.rest.views.Outline", "outline"),
]
