"""The page on which an instructor turns their own weekly e-mail on or off."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from mastery_app.catalog import subscriptions
from mastery_app.core.errors import InvalidInputError
from mastery_app.routing import page
from mastery_app.views.classes import ClassPage


class WeeklyMailPage(ClassPage):
    template_name = "mastery_app/weekly_mail/page.html"
    title = _("Weekly e-mail")
    for_editors = True

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {
            "subscription": subscriptions.of(self.course, self.request.user),
            "address": subscriptions.address_of(self.request.user),
        }

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """The button says which way to turn it, so a double click does no harm."""
        is_on = {"on": True, "off": False}.get(request.POST.get("turn", ""))
        try:
            subscriptions.set_by_keys(
                user=request.user, course=self.course.key, on=is_on, site_url=subscriptions.site_url(request)
            )
        except InvalidInputError as error:
            messages.error(request, " ".join(error.problems.values()), fail_silently=True)
        return redirect(self.url("weekly_mail"))


urlpatterns = [page("weekly-mail/", WeeklyMailPage, "weekly_mail")]
