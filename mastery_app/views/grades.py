"""The class's grades with their gradebook files, and the choice of what counts."""

from functools import cached_property, partial
from typing import Any

from django import forms
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mastery_app import host
from mastery_app.changes import reweighing, sending, weights
from mastery_app.core.errors import InvalidInputError
from mastery_app.inputs import Person
from mastery_app.models import Component, Submission
from mastery_app.presenters import grades
from mastery_app.presenters.instructors.roll import Roll, by_name
from mastery_app.presenters.output import tables
from mastery_app.progress.grading import Grading
from mastery_app.routing import page
from mastery_app.views import downloads, once
from mastery_app.views.classes import ClassPage
from mastery_app.views.paging import paged

ROWS = 50
MOST_NAMED = 10
_GRADEBOOKS = ("canvas-gradebook", "moodle-gradebook")


class _GradingPage(ClassPage):
    tab = "mastery_app:grades"
    for_editors = True

    @cached_property
    def grading(self) -> Grading:
        return Grading(self.course)

    @cached_property
    def search(self) -> str:
        return self.request.GET.get("search", "")[:200]


class GradesPage(_GradingPage):
    template_name = "mastery_app/grades/class.html"
    title = _("Grades")

    def download(self, name: str, file_format: str) -> FileResponse:
        if name not in _GRADEBOOKS or file_format != "csv":
            raise Http404
        table = tables.build(name, self.course)
        return downloads.download(table, file_format, self.course.key, name, for_excel=False)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs) | {"graded": len(self.grading.weights)}
        if not self.grading.weights:
            return context
        names = Roll(self.course).matching(self.search)
        shown = paged(self.request, by_name(names), ROWS)
        fractions = self.grading.fractions(shown.rows)
        rows = [
            (self.url("learner", learner=pk), names[pk], f"{share:.4f}", grades.in_percent(share))
            for pk, share in fractions.items()
        ]
        return context | {"page": shown, "rows": rows, "undelivered": grades.undelivered(self.course)}

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        def work() -> Submission:
            sending.request(Person(course=self.course.key), again=True)
            return once.outcome(gettext("Every grade is being sent again."), self.url("grades"))

        return once.act(request, work)


class WeightsForm(forms.Form):
    def __init__(self, topics: list[Component], now: dict[int, float], data: Any = None) -> None:
        super().__init__(data)
        self.topics = {self.name_of(topic): topic for topic in topics}
        for name, topic in self.topics.items():
            self.fields[name] = forms.FloatField(
                label=str(topic),
                required=False,
                min_value=0,
                max_value=weights.MAX_WEIGHT,
                initial=str(now.get(topic.pk, "")).removesuffix(".0"),
            )

    @staticmethod
    def name_of(topic: Component) -> str:
        return f"weight-{topic.pk}"

    def chosen(self) -> dict[int, float]:
        return {topic.pk: self.cleaned_data[name] or 0.0 for name, topic in self.topics.items()}


class WeightsPage(_GradingPage):
    """A page of topics at a time. A change that moves somebody's grade is shown before it is saved."""

    template_name = "mastery_app/grades/weights.html"
    title = _("What counts")

    @cached_property
    def topics(self) -> list[Component]:
        if not (words := self.search.casefold().split()):
            return self.outline.topics
        texts = ((each, f"{self.outline.path(each)} {each}".casefold()) for each in self.outline.topics)
        return [topic for topic, text in texts if all(word in text for word in words)]

    def get_context_data(self, form: WeightsForm | None = None, **kwargs: Any) -> dict[str, Any]:
        shown, now = paged(self.request, self.topics, ROWS), self.grading
        form = form or WeightsForm(shown.rows, now.weights)
        rows = [
            {
                "field": form[name],
                "value": form[name].value() or "",
                "group": self.outline.path(topic),
                "share": grades.in_percent(now.fraction([topic.pk]) or None),
            }
            for name, topic in form.topics.items()
        ]
        counts = {
            "graded": len(now.weights),
            "total": len(self.outline.topics),
            "most": str(weights.MAX_WEIGHT),
        }
        return super().get_context_data(**kwargs) | counts | {"page": shown, "form": form, "rows": rows}

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        sent = [topic for topic in self.outline.topics if WeightsForm.name_of(topic) in request.POST]
        form = WeightsForm(sent, self.grading.weights, request.POST)
        if form.is_valid():
            wanted = form.chosen()
            if request.POST.get("all") == "count":
                wanted = {topic.pk: self.grading.weights.get(topic.pk, 1.0) for topic in self.topics}
            elif request.POST.get("all") == "stop":
                wanted = dict.fromkeys(self.grading.weights, 0.0)
            if "confirmed" not in request.POST and (question := self._question(wanted)):
                self.template_name = "mastery_app/grades/confirm.html"
                return self.render_to_response(super().get_context_data(form=form, **question))
            try:
                return once.act(request, partial(self._save, wanted))
            except InvalidInputError as error:
                form.add_error(None, list(error.problems.values()))
        return self.render_to_response(self.get_context_data(form))

    def _question(self, wanted: dict[int, float]) -> dict[str, Any] | None:
        """None for the first weights of a course, and where no grade moves."""
        if not self.grading.weights:
            return None
        if not any((self.grading.weights | wanted).values()):
            return {"stops": True}
        foreseen = weights.preview(self.course, wanted)
        falling, rising = foreseen.moving(-1), foreseen.moving(1)
        if not (falling or rising):
            return None
        named = falling[:MOST_NAMED] + rising[:MOST_NAMED]
        names = host.get_host().display_names(self.course.learners.filter(pk__in=named))
        return {
            "falling": len(falling),
            "rising": len(rising),
            "staying": len(foreseen.grades) - len(falling) - len(rising),
            "moves": [
                (names[pk], *map(grades.in_percent, foreseen.grades[pk])) for pk in named if pk in names
            ],
            "is_cut": len(named) < len(falling) + len(rising),
        }

    def _save(self, wanted: dict[int, float]) -> Submission:
        change = reweighing.apply(self.course, wanted, actor=self.request.user)
        saved = gettext("The grading is saved. You can undo this in the history.")
        has_more = len(self.outline.topics) > ROWS and "all" not in self.request.POST
        url = self.request.get_full_path() if has_more else self.url("grades")
        return Submission(url=url, message=saved, action=change) if change else once.outcome(None, url)


urlpatterns = [page("grades/", GradesPage, "grades"), page("grades/weights/", WeightsPage, "grading")]
