from django.urls import URLPattern, include, path

from mastery_app.routing import COMPONENT, COURSE, page

app_name = "mastery_app"

_LEARNER = "learners/<int:learner>/"
_STANDING = f"{_LEARNER}<mastery_key:component>/"


def _pages(*routes: tuple[str, str, str]) -> list[URLPattern]:
    return [page(pattern, f"mastery_app.views.{view}", name) for pattern, view, name in routes]


_for_learners = _pages(
    ("", "learners.MyProgress", "my_course"),
    ("why/<mastery_key:component>/", "learners.MyComponent", "my_component"),
    ("bars/", "learners.MyBars", "my_bars"),
    ("next-up/", "learners.MyNextUp", "my_next_up"),
)

_for_instructors = _pages(
    ("", "overview.Overview", "course_report"),
    ("help/", "overview.Help", "help"),
    ("learners/", "grid.GridPage", "grid"),
    ("learners.<slug:format>", "grid.GridDownload", "grid_download"),
    (_LEARNER, "drill_down.LearnerPage", "learner"),
    (_STANDING, "drill_down.StandingPage", "standing"),
    (f"{_STANDING}<slug:kind>/", "actions.LearnerAction", "learner_action"),
    ("content/", "drill_down.ContentPage", "content"),
    (COMPONENT, "drill_down.ComponentPage", "component"),
    (f"{COMPONENT}restart/", "actions.RestartClass", "restart_class"),
    ("items/<mastery_key:item>/void/", "actions.VoidItem", "void_item"),
    ("actions/", "actions.ActionLog", "actions"),
    ("actions/<int:action>/undo/", "actions.UndoAction", "undo_action"),
    ("thresholds/", "thresholds.ThresholdsPage", "thresholds"),
    ("thresholds/<mastery_key:component>/", "thresholds.ComponentThresholdsPage", "component_thresholds"),
    ("rules/compare/", "compare.ComparePage", "compare"),
    ("rules/change/", "thresholds.ChangeRulePage", "change_rule"),
    ("rules/revert/<int:action>/", "thresholds.RevertRulePage", "revert_rule"),
    ("tables/<slug:table>.<slug:format>", "downloads.TableDownload", "table"),
)

urlpatterns = [
    *_pages(
        ("", "overview.Home", "home"),
        ("me/", "learners.MyProgress", "my_progress"),
        ("jobs/<int:job>/", "jobs.JobPage", "job"),
    ),
    path("me/<mastery_key:course>/", include(_for_learners)),
    path(COURSE, include(_for_instructors)),
    path("api/v1/", include("mastery_app.rest.urls")),
]
