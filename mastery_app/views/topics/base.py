"""What these pages share: who may open them, what was ticked, and the step from a preview to its change."""

from collections.abc import Callable, Iterable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from mastery_app import inputs
from mastery_app.catalog import removed, setup
from mastery_app.changes import history
from mastery_app.changes.drafts import Draft
from mastery_app.core.errors import InvalidInputError, MasteryError
from mastery_app.models import Component, Submission
from mastery_app.presenters.history import refusal
from mastery_app.presenters.topics import Forecast
from mastery_app.views import once
from mastery_app.views.classes import ClassPage
from mastery_app.views.rule_forms import ConfirmForm

ROWS = 50
MOST_NAMED = 10


class SetupPage(ClassPage):
    """Its forms are sent to its own address, so that a refusal keeps what was ticked and typed."""

    tab = "mastery_app:topics"
    for_editors = True

    def ids(self, name: str) -> set[int]:
        """In fields of that name, each of which may hold several with commas."""
        parts = (part for value in self.request.POST.getlist(name) for part in value.split(","))
        return {pk for pk in map(inputs.as_id, parts) if pk is not None}

    def components(self, name: str) -> list[Component]:
        return self.listed(self.ids(name))

    def listed(self, ids: set[int]) -> list[Component]:
        if not ids <= self.outline.by_id.keys():
            raise InvalidInputError({"components": _("A topic that you chose has been removed meanwhile.")})
        return [component for component in self.outline.components if component.pk in ids]

    def typed(self, name: str) -> str:
        text = " ".join(self.request.POST.get(name, "").split())
        return str(inputs.cleaned({name: inputs.clean_name}, {name: text})[name])

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return once.earlier_answer(request) or self.respond()
        except MasteryError as error:
            vars(self).pop("outline", None)
            return self.render_to_response(self.get_context_data(problem=refusal(error)))

    def respond(self) -> HttpResponse:
        raise NotImplementedError

    def write(self, work: Callable[[], str], url: str = "") -> HttpResponse:
        """`work` runs once, under the course's lock, and says what it did."""

        def locked(_course: object) -> Submission:
            vars(self).pop("outline", None)
            return once.outcome(work(), url or self.request.get_full_path())

        return once.act(self.request, lambda: setup.in_course(self.course.key, locked))

    def drop_empty_groups(self) -> list[str]:
        """After some components have left their groups, which `self.outline` must still show them in."""
        dropped = removed.drop_empty_groups(self.course, self.outline)
        return [_("The group “%s” was left empty, and is gone.") % group for group in dropped[:MOST_NAMED]]

    def confirm(
        self,
        template: str,
        prepare: Callable[..., Draft],
        trial: Callable[[], Draft] | None = None,
        **context: Any,
    ) -> HttpResponse:
        """Preview the change, or apply it if the preview's own button was pressed.

        `trial` is the draft to preview, if `prepare` would create something.
        """
        given = self.request.POST
        form = ConfirmForm(given if "apply" in given else None)
        if form.is_valid():

            def work() -> Submission:
                how = form.how() | {"actor": self.request.user}
                action = history.apply_in_course(self.course.key, lambda _course: prepare(**how))
                return once.outcome(action, self.request.get_full_path())

            return once.act(self.request, work)
        return self.show(template, forecast=Forecast.of((trial or prepare)()), confirm=form, **context)

    def show(self, template: str, carried: dict[str, Any], **context: Any) -> HttpResponse:
        """A step, in place of the page's own list. Its form sends what is `carried` again."""
        self.template_name = f"mastery_app/topics/{template}"
        return self.render_to_response(ClassPage.get_context_data(self, carried=carried.items(), **context))


def id_list(ids: Iterable[int]) -> str:
    return ",".join(map(str, ids))
