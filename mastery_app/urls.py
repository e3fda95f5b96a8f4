from django.urls import include, path

from mastery_app.routing import COMPONENT, COURSE, page
from mastery_app.views import (
    actions,
    chart_library,
    compare,
    downloads,
    drill_down,
    grades,
    grid,
    history,
    jobs,
    learners,
    overview,
    rerun,
    terms,
    thresholds,
    uploads,
    weekly_mail,
)
from mastery_app.views.topics import urls as topics

app_name = "mastery_app"

_LEARNER = "learners/<int:learner>/"
_PROGRESS = f"{_LEARNER}<mastery_key:component>/"


_for_learners = [
    page("", learners.MyProgress, "my_course"),
    page("why/<mastery_key:component>/", learners.MyComponent, "my_component"),
    page("bars/", learners.MyBars, "my_bars"),
    page("next-up/", learners.MyNextUp, "my_next_up"),
]

_for_instructors = [
    page("", overview.Overview, "course_report"),
    page("rerun/", rerun.RerunReport, "rerun_report"),
    page("help/", overview.Help, "help"),
    page("learners/", grid.GridPage, "grid"),
    page("learners.<slug:format>", grid.GridDownload, "grid_download"),
    page(_LEARNER, drill_down.LearnerPage, "learner"),
    page(_PROGRESS, drill_down.ProgressPage, "standing"),
    page(f"{_PROGRESS}<slug:kind>/", actions.LearnerAction, "learner_action"),
    *topics.urlpatterns,
    page("content/", drill_down.ContentPage, "content"),
    page(COMPONENT, drill_down.ComponentPage, "component"),
    page(f"{COMPONENT}restart/", actions.RestartClass, "restart_class"),
    page(f"{COMPONENT}remove/", history.RemoveComponent, "remove_component"),
    page("items/<mastery_key:item>/void/", actions.VoidItem, "void_item"),
    page("actions/", history.HistoryPage, "actions"),
    page("actions/<int:action>/undo/", history.UndoPage, "undo_action"),
    page("thresholds/", thresholds.ThresholdsPage, "thresholds"),
    page("thresholds/<mastery_key:component>/", thresholds.ComponentThresholdsPage, "component_thresholds"),
    page("rules/", thresholds.RuleDetailsPage, "rule_details"),
    page("rules/auto-update/", thresholds.AutoUpdate, "auto_update"),
    page("rules/compare/", compare.ComparePage, "compare"),
    page("rules/change/", thresholds.ChangeRulePage, "change_rule"),
    *grades.urlpatterns,
    *terms.urlpatterns,
    *uploads.urlpatterns,
    page("tables/<slug:table>.<slug:format>", downloads.TableDownload, "table"),
    *weekly_mail.urlpatterns,
]

urlpatterns = [
    page("", overview.Home, "home"),
    page("me/", learners.MyProgress, "my_progress"),
    page("chart.js", chart_library.ChartLibrary, "chart_library"),
    page("jobs/<int:job>/", jobs.JobPage, "job"),
    path("me/<mastery_key:course>/", include(_for_learners)),
    path(COURSE, include(_for_instructors)),
    path("api/v1/", include("mastery_app.rest.urls")),
]
