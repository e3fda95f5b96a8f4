from django.urls import path

from demo.adaptive import views

app_name = "adaptive"

urlpatterns = [
    path("", views.home, name="home"),
    path("videos/<slug:name>.webm", views.video, name="video"),
    path("<slug:key>/<int:number>/", views.slide, name="slide"),
    path("<slug:key>/finish/", views.finish, name="finish"),
]
