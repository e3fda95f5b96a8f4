"""Pages about a class."""

from django.urls import path

from mastery_app.views import actions, drill_down, grid, overview

COURSE = "courses/<mastery_key:course>/"
COMPONENT = COURSE + "components/<mastery_key:component>/"
LEARNER = COURSE + "learners/<int:learner>/"
STANDING = LEARNER + "<mastery_key:component>/"

urlpatterns = [
    path("", overview.Home.as_view(), name="home"),
    path(COURSE, overview.Overview.as_view(), name="course_report"),
    path(COURSE + "help/", overview.Help.as_view(), name="help"),
    path(COURSE + "learners/", grid.GridPage.as_view(), name="grid"),
    path(COURSE + "learners.<slug:format>", grid.GridDownload.as_view(), name="grid_download"),
    path(LEARNER, drill_down.LearnerPage.as_view(), name="learner"),
    path(STANDING, drill_down.StandingPage.as_view(), name="standing"),
    path(STANDING + "<slug:kind>/", actions.LearnerAction.as_view(), name="learner_action"),
    path(COURSE + "content/", drill_down.ContentPage.as_view(), name="content"),
    path(COMPONENT, drill_down.ComponentPage.as_view(), name="component"),
    path(COMPONENT + "restart/", actions.RestartClass.as_view(), name="restart_class"),
    path(COURSE + "items/<mastery_key:item>/void/", actions.VoidItem.as_view(), name="void_item"),
    path(COURSE + "actions/", actions.ActionLog.as_view(), name="actions"),
    path(COURSE + "actions/<int:action>/undo/", actions.UndoAction.as_view(), name="undo_action"),
]
