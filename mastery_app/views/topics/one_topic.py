"""One topic or group: its name, its place, and what it builds on."""

from functools import cached_property
from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _

from mastery_app.catalog import groups, prerequisites, setup
from mastery_app.catalog.outline import Outline
from mastery_app.models import Component
from mastery_app.models.fields import MAX_KEY_LENGTH
from mastery_app.presenters.topics import Chooser, Topics, group_choices
from mastery_app.views.topics.base import SetupPage


class LongSelect(forms.Select):
    """Django includes two templates for each option, which hundreds of groups make slow."""

    template_name = "mastery_app/topics/_long_select.html"


class TopicForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=MAX_KEY_LENGTH)
    description = forms.CharField(
        label=_("Description"),
        help_text=_("Learners see it on a topic’s page."),
        required=False,
        widget=forms.Textarea({"rows": 3, "cols": 60}),
    )
    group = forms.TypedChoiceField(
        label=_("Group"), coerce=int, empty_value=None, required=False, widget=LongSelect
    )
    place = forms.IntegerField(label=_("Place in its group"), help_text=_("1 is the first."), min_value=1)

    def __init__(self, tree: Outline, component: Component, data: Any) -> None:
        initial = {
            "name": str(component),
            "description": component.description,
            "group": component.parent_id,
            "place": tree.siblings(component).index(component) + 1,
        }
        super().__init__(data, initial=initial)
        inside = {component.pk, *(each.pk for each in tree.within(component))}
        others = [(pk, label) for pk, label in group_choices(tree) if pk not in inside]
        self.fields["group"].choices = [("", _("No group")), *others]  # type: ignore[attr-defined]

    def clean_description(self) -> str:
        return str(self.cleaned_data["description"].replace("\r\n", "\n"))


class TopicPage(SetupPage):
    template_name = "mastery_app/topics/topic.html"

    def subject(self) -> str:
        return str(self.component)

    @cached_property
    def form(self) -> TopicForm:
        return TopicForm(
            self.outline, self.component, self.request.POST if self.request.method == "POST" else None
        )

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        component, found = self.component, Topics(self.course, self.outline, [self.component])
        required = self.ids("topics") if self.form.is_bound else {c.pk for c in found.requires(component)}
        others = [topic for topic in self.outline.topics if topic != component]
        return super().get_context_data(**kwargs) | {
            "form": self.form,
            "row": found.row(component),
            "chooser": Chooser(self.outline, others, required),
        }

    def respond(self) -> HttpResponse:
        if not self.form.is_valid():
            return self.render_to_response(self.get_context_data())
        return self.write(self._save, self.url("topics"))

    def _save(self) -> str:
        course, given, pk = self.course, self.form.cleaned_data, self.component.pk
        self.listed({pk, given["group"] or pk})
        texts: dict[str, Any] = {
            name: given[name] for name in ("name", "description") if name in self.form.changed_data
        }
        setup.update(course.components.filter(pk=pk), texts)
        groups.set_parents(course, {pk: given["group"]})
        if {"group", "place"}.intersection(self.form.changed_data):
            groups.move(Outline.of(course), pk, given["place"] - 1)
        prerequisites.store(course, {pk: [each.pk for each in self.components("topics")]})
        return " ".join([_("“%s” is saved.") % given["name"], *self.drop_empty_groups()])
