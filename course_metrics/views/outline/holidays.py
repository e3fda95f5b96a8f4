"""The page on which an instructor says when the class is on holiday."""

from datetime import date
from functools import cached_property
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from course_metrics.models import Holiday
from course_metrics.views.reports.pages import MetricsPage
from mastery_app.models import Submission
from mastery_app.views import once

MOST_DAYS = 366
FIRST_DAY, LAST_DAY = date(2000, 1, 1), date(2999, 12, 31)


class HolidayForm(forms.Form):
    first_day = forms.DateField(label=_("First day"), widget=forms.DateInput({"type": "date"}))
    last_day = forms.DateField(label=_("Last day"), widget=forms.DateInput({"type": "date"}))

    def clean(self) -> None:
        if self.errors:
            return
        first, last = self.cleaned_data["first_day"], self.cleaned_data["last_day"]
        if last < first:
            self.add_error("last_day", _("The last day cannot be before the first."))
        elif first < FIRST_DAY or last > LAST_DAY or (last - first).days >= MOST_DAYS:
            raise forms.ValidationError(_("Check the years. A holiday lasts for a year at most."))


class Holidays(MetricsPage):
    template_name = "course_metrics/holidays.html"
    name, title, under, shows_figures = "holidays", _("Holidays"), "outline", False

    @cached_property
    def form(self) -> HolidayForm:
        return HolidayForm(self.request.POST if self.request.method == "POST" else None, label_suffix="")

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not self.may_change:
            raise PermissionDenied
        if "remove" not in request.POST and not self.form.is_valid():
            return self.get(request, *args, **kwargs)
        return once.act(request, self._save)

    def _save(self) -> Submission:
        if "remove" in self.request.POST:
            for holiday in self.course.holidays.all():
                if str(holiday.pk) == self.request.POST["remove"]:
                    holiday.delete()
        else:
            Holiday.objects.get_or_create(course=self.course, **self.form.cleaned_data)
        done = gettext("The holidays are saved. The reports follow them from their next run.")
        return once.outcome(done, self.url(self.name))

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        holidays = self.course.holidays.order_by("first_day", "last_day")
        return super().get_context_data(**kwargs) | {"form": self.form, "holidays": holidays}
