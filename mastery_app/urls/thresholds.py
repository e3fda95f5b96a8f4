"""Pages about choosing a rule."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
