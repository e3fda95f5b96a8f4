"""A learner's own pages."""

from django.urls import path

from mastery_app.views.learners import MyBars, MyComponent, MyNextUp, MyProgress

urlpatterns = [
    path("me/", MyProgress.as_view(), name="my_progress"),
    path("me/<mastery_key:course>/", MyProgress.as_view(), name="my_course"),
    path("me/<mastery_key:course>/why/<mastery_key:component>/", MyComponent.as_view(), name="my_component"),
    path("me/<mastery_key:course>/bars/", MyBars.as_view(), name="my_bars"),
    path("me/<mastery_key:course>/next-up/", MyNextUp.as_view(), name="my_next_up"),
]
