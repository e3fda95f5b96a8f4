from course_metrics.rest import views
from mastery_app.routing import COURSE, endpoint

app_name = "v1"

urlpatterns = [
    endpoint("schema/", views.MetricsSchema, "schema"),
    endpoint(f"{COURSE}outline/", views.Outline, "outline"),
]
