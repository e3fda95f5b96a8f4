"""Pages about choosing a rule."""

from django.urls import path

from mastery_app.views.compare import ComparePage
from mastery_app.views.thresholds import (
    ChangeRulePage,
    ComponentThresholdsPage,
    RevertRulePage,
    ThresholdsPage,
)

_COURSE = "courses/<mastery_key:course>"

urlpatterns = [
    path(f"{_COURSE}/thresholds/", ThresholdsPage.as_view(), name="thresholds"),
    path(
        f"{_COURSE}/thresholds/<mastery_key:component>/",
        ComponentThresholdsPage.as_view(),
        name="component_thresholds",
    ),
    path(f"{_COURSE}/rules/compare/", ComparePage.as_view(), name="compare"),
    path(f"{_COURSE}/rules/change/", ChangeRulePage.as_view(), name="change_rule"),
    path(f"{_COURSE}/rules/revert/<int:action>/", RevertRulePage.as_view(), name="revert_rule"),
]
