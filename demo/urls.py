from django.contrib import admin
from django.contrib.auth.views import LogoutView
from django.urls import include, path

from demo import views

urlpatterns = [
    path("", views.home, name="home"),
    path("topics/<path:slug>/", views.practise, name="practise"),
    path("questions/<int:question_id>/answer/", views.answer, name="answer"),
    path("chess/", include("demo.adaptive.urls")),
    path("login/", views.sign_in, name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("admin/", admin.site.urls),
    path("mastery/", include("mastery_app.urls")),
    path("metrics/", include("course_metrics.urls")),
]
