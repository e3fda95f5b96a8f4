"""Everyone who teaches the course may read its outline, and those who may change its set-up edit it."""

from functools import cached_property, partial
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from course_metrics.services import outline_edits as edits
from course_metrics.services import outlines, retakes
from course_metrics.services.outline_edits import Edit, Part
from course_metrics.views.outline.forms import PartForm, SlideForm, UnitForm, name_of
from course_metrics.views.reports.pages import MetricsPage
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Submission
from mastery_app.views import once

MOST_UNLISTED = 50


class OutlinePage(MetricsPage):
    template_name = "course_metrics/outline.html"
    name, title, shows_figures = "outline", _("Outline"), False
    under = "outline"
    listed_kind = "unit"  # what the page's buttons move and take out

    @cached_property
    def units(self) -> outlines.Outline:
        return outlines.read(self.course)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not self.may_change:
            raise PermissionDenied
        if answer := once.earlier_answer(request):
            return answer
        here, kind = request.get_full_path(), self.listed_kind
        for button, steps in (("up", -1), ("down", 1)):
            if key := request.POST.get(button):
                return self.act(partial(edits.move, kind, key, steps), "", f"{here}#order")
        if key := request.POST.get("remove"):
            done = gettext(
                "It is out of the outline. What learners did there is kept, and counts again if it returns."
            )
            return self.act(partial(edits.remove, kind, key), done, here)
        return self.save()

    def save(self) -> HttpResponseBase:
        if "confirm" not in self.request.POST:
            raise BadRequest
        return self.act(
            lambda units: None, gettext("The outline is marked as checked."), self.url(OutlinePage.name)
        )

    def act(self, edit: Edit, message: str, url: str) -> HttpResponseBase:
        def work() -> Submission:
            edits.apply(self.course, edit)
            return once.outcome(message, url)

        try:
            return once.act(self.request, work)
        except InvalidInputError as error:
            messages.error(self.request, " ".join(error.problems.values()), fail_silently=True)
            return redirect(self.url(OutlinePage.name))

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | self.details()

    def details(self) -> dict[str, Any]:
        slides = self.course.slides.filter(position=None)
        return {
            "parts": [
                unit | {"name": name_of(unit), "edit_url": self.url(UnitPage.name, key=unit["key"])}
                for unit in self.units
            ],
            "warnings": retakes.short_quizzes(self.course),
            "unlisted_units": self.course.units.filter(position=None).order_by("pk")[:MOST_UNLISTED],
            "unlisted_slides": slides.order_by("pk")[:MOST_UNLISTED],
        }


class PartPage(OutlinePage):
    """With `?key=`, it edits that part, or offers to put it back. Without, it adds one."""

    template_name = "course_metrics/outline_part.html"
    form_class: type[PartForm]
    for_editors = True

    @cached_property
    def key(self) -> str:
        return self.request.GET.get("key", "").replace("\0", "")

    def listed(self) -> Part | None:
        raise NotImplementedError

    def unlisted(self) -> Any:
        raise NotImplementedError

    def after_saving(self) -> str:
        raise NotImplementedError

    @cached_property
    def form(self) -> PartForm:
        part, initial = self.listed(), {name: self.request.GET.get(name) for name in ("before", "unit")}
        if self.key and not part:
            if not (known := self.unlisted()):
                raise Http404
            initial |= known
        data = self.request.POST if self.request.method == "POST" else None
        return self.form_class(self.course, self.units, part, data, initial)

    def save(self) -> HttpResponseBase:
        if not self.form.is_valid():
            return self.get(self.request)
        done = gettext("The outline is saved. The reports follow it from their next run.")
        return self.act(self.form.edit(), done, self.after_saving())

    def details(self) -> dict[str, Any]:
        return {"form": self.form}


class UnitPage(PartPage):
    name, title, form_class, listed_kind = "outline_unit", _("Unit"), UnitForm, "slide"

    def listed(self) -> Part | None:
        return edits.find(self.units, self.key)

    def unlisted(self) -> Any:
        return self.course.units.filter(key=self.key).values("key", "title").first()

    def after_saving(self) -> str:
        """A new unit's next need is its slides."""
        return (
            self.url(OutlinePage.name)
            if self.form.part
            else self.url(self.name, key=self.form.cleaned_data["key"])
        )

    def details(self) -> dict[str, Any]:
        if not (unit := self.form.part):
            return super().details() | {"heading": _("Add a unit")}
        return super().details() | {
            "heading": name_of(unit),
            "add_slide": self.url(SlidePage.name, unit=unit["key"]),
            "parts": [
                slide | {"name": name_of(slide), "edit_url": self.url(SlidePage.name, key=slide["key"])}
                for slide in unit["slides"]
            ],
        }


class SlidePage(PartPage):
    name, title, form_class, listed_kind = "outline_slide", _("Slide"), SlideForm, "slide"

    def listed(self) -> Part | None:
        return edits.find([slide for unit in self.units for slide in unit["slides"]], self.key)

    def unlisted(self) -> Any:
        fields = ("key", "title", "kind", "expected_seconds", "url", "unit__key")
        found: Any = self.course.slides.filter(key=self.key).values(*fields).first()
        return found and found | {"unit": found["unit__key"]}

    def after_saving(self) -> str:
        return self.url(UnitPage.name, key=self.form.cleaned_data["unit"]) + "#order"

    def details(self) -> dict[str, Any]:
        return super().details() | {
            "heading": name_of(self.form.part) if self.form.part else _("Add a slide")
        }


PAGES = (OutlinePage, UnitPage, SlidePage)
