"""The end of a term: copy the course to the next, archive it, or change its key."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mastery_app import host
from mastery_app.catalog import setup
from mastery_app.changes import terms
from mastery_app.core.errors import InvalidInputError
from mastery_app.importers import copying
from mastery_app.models import Course, Submission
from mastery_app.models.fields import MAX_KEY_LENGTH
from mastery_app.routing import page
from mastery_app.views import once
from mastery_app.views.classes import ClassPage


class CopyForm(forms.Form):
    prefix = "copy"
    name = forms.CharField(label=_("Name of the new course"), max_length=MAX_KEY_LENGTH, required=False)
    to = forms.CharField(
        label=_("Key of the new course"),
        max_length=MAX_KEY_LENGTH,
        help_text=_("Exactly as your site will call the course when it sends answers."),
    )


class KeyForm(forms.Form):
    prefix = "key"
    to = forms.CharField(label=_("New key"), max_length=MAX_KEY_LENGTH)


class TermPage(ClassPage):
    template_name = "mastery_app/terms/term.html"
    title = _("Next term")
    for_editors = True

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        siblings = host.courses_taught(self.request.user).filter(pk__in=self.course.siblings().values("pk"))
        blank = {"copy_form": CopyForm(), "key_form": KeyForm(), "siblings": siblings.order_by("-pk")[:10]}
        return super().get_context_data(**blank | kwargs)

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        # The second click on "Change the key" comes to an address that is gone.
        if request.user.is_authenticated and (answer := once.earlier_answer(request)):
            return answer
        return super().dispatch(request, *args, **kwargs)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        match request.POST.get("do"):
            case "copy":
                return self._with_form(CopyForm(request.POST), self._copy)
            case "key":
                return self._with_form(KeyForm(request.POST), self._change_key)
            case "archive" | "reopen" as verb:
                return once.act(request, partial(self._archive, verb == "archive"))
        raise Http404

    def _with_form(self, form: forms.Form, work: Callable[..., Submission]) -> HttpResponse:
        if form.is_valid():
            with once.refusal_in(form):
                if not host.may_use_key(self.request.user, self.course, form.cleaned_data["to"]):
                    raise InvalidInputError({"to": gettext("You may not use this key. Choose another.")})
                return once.act(self.request, partial(work, **form.cleaned_data))
        return self.render_to_response(self.get_context_data(**{f"{form.prefix}_form": form}))

    def _copy(self, to: str, name: str) -> Submission:
        course = copying.copy(self.course.key, to, name=name or None, actor=self.request.user)
        return self._on_to(course, "course_report", gettext("The set-up is copied to “%s”.") % course)

    def _change_key(self, to: str) -> Submission:
        terms.change_key(self.course.key, to)
        return self._on_to(Course.objects.get(key=to), "term", gettext("The course’s key is now “%s”.") % to)

    def _on_to(self, course: Course, url_name: str, message: str) -> Submission:
        """A host that goes by keys may not know yet who teaches under the new one."""
        if host.may_change_rules(self.request.user, course):
            return once.outcome(message, reverse(f"mastery_app:{url_name}", args=[course.key]))
        later = gettext("It will appear among your courses once your site lists you as its instructor.")
        return once.outcome(f"{message} {later}", reverse("mastery_app:home"))

    def _archive(self, archived: bool) -> Submission:
        setup.set_course(self.course.key, archived=archived)
        message = gettext("The course is archived.") if archived else gettext("The course is open again.")
        return once.outcome(message, self.url("term"))


urlpatterns = [page("term/", TermPage, "term")]
