from course_metrics import report_urls

app_name = "course_metrics"

urlpatterns = [*report_urls.urlpatterns]
