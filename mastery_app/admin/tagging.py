"""Set the components of items in the admin: choose them, preview, apply."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mastery_app import catalog
from mastery_app.admin.base import may_see_names
from mastery_app.catalog import outline, tags
from mastery_app.changes import drafts, history, topics
from mastery_app.changes.drafts import Draft
from mastery_app.core.errors import MasteryError
from mastery_app.models import Component, Course, Item, Submission
from mastery_app.models.fields import MAX_KEY_LENGTH
from mastery_app.presenters.history import refusal
from mastery_app.presenters.topics import Forecast
from mastery_app.views import once
from mastery_app.views.rule_forms import ConfirmForm

ITEMS_NAMED = 10


def components_field() -> forms.ModelMultipleChoiceField:  # type: ignore[type-arg]
    return forms.ModelMultipleChoiceField(
        Component.objects.none(),
        label=_("Components"),
        help_text=_(
            "All answers to the item, past and future, then count for these. You see first who that moves."
        ),
        required=False,
        widget=forms.SelectMultiple({"size": 10}),
    )


class TagForm(forms.Form):
    components = components_field()
    new = forms.CharField(label=_("Or the key of a new component"), max_length=MAX_KEY_LENGTH, required=False)
    # Ticked for an item's own form, where choosing no component is meant.
    may_be_none = forms.BooleanField(required=False, widget=forms.HiddenInput)

    def __init__(self, course: Course, data: Any) -> None:
        super().__init__(data)
        self.fields["components"].queryset = outline.topics(course)  # type: ignore[attr-defined]

    def clean(self) -> None:
        if not self.errors and not any(self.cleaned_data.values()):
            self.add_error("components", gettext("Choose at least one component, or name a new one."))


class Tagging:
    """The steps for some items of one course. Their forms go to the item list's action."""

    def __init__(self, admin: Any, request: HttpRequest, course: Course, items: list[int]) -> None:
        self.admin, self.request, self.course, self.items = admin, request, course, items
        self.list_url = reverse(f"{admin.admin_site.name}:mastery_app_item_changelist")

    def respond(self, selection: dict[str, Any]) -> HttpResponse:
        """`selection` names the items as the list's action form does."""
        given = self.request.POST
        form = TagForm(self.course, given if "tag" in given else None)
        confirm = ConfirmForm(given if given.get("tag") == "apply" else None)
        if not form.is_valid():
            return self._page(selection, form=form)
        try:
            if not confirm.is_valid():
                return self._preview(form, selection, confirm)
            response = once.act(self.request, lambda: self._apply(form, confirm))
        except MasteryError as error:
            return self._refuse(error, form, selection)
        self._point_out_emptied()
        return response

    def respond_for_item(self, form: TagForm) -> HttpResponse | None:
        """For an item's own form. None if the tagging is known to move nobody, and so is applied at once."""
        selection = {"selected": self.items, "select_across": "0", "post_url": self.list_url}
        try:
            foreseen = history.preview(self._draft(form))
            if foreseen.left_out or any(foreseen.counts):
                return self._preview(form, selection, ConfirmForm())
            history.apply(self._draft(form))
        except MasteryError as error:
            return self._refuse(error, form, selection)
        self._point_out_emptied()
        return None

    def _refuse(self, error: MasteryError, form: TagForm, selection: dict[str, Any]) -> HttpResponse:
        problem = gettext("The components were not changed. %s") % refusal(error)
        messages.error(self.request, problem, fail_silently=True)
        return self._page(selection, form=form)

    def _draft(self, form: TagForm, **how: Any) -> Draft:
        chosen = form.cleaned_data
        new = catalog.ensure_listed(self.course, [chosen["new"]] if chosen["new"] else [])
        ids = {*new.values(), *(component.pk for component in chosen["components"])}
        return drafts.tagging(self.course, dict.fromkeys(self.items, ids), actor=self.request.user, **how)

    def _apply(self, form: TagForm, confirm: ConfirmForm) -> Submission:
        action = history.apply_in_course(self.course.key, lambda _course: self._draft(form, **confirm.how()))
        return once.outcome(action, f"{self.list_url}?course__id__exact={self.course.pk}")

    def _preview(self, form: TagForm, selection: dict[str, Any], confirm: ConfirmForm) -> HttpResponse:
        may_see = may_see_names(self.request.user, self.course)
        new = topics.imagined(self.course, [form.cleaned_data["new"]] if form.cleaned_data["new"] else [])
        chosen = [*form.cleaned_data["components"], *new]
        forecast = Forecast.of(topics.trying(self.course, self.items, chosen, "set"), may_see_names=may_see)
        return self._page(selection, form=form, confirm=confirm, forecast=forecast, chosen=chosen)

    def _point_out_emptied(self) -> None:
        site = self.admin.admin_site.name
        for component in tags.emptied_components(self.course)[:ITEMS_NAMED]:
            text = format_html("{}", gettext("“%s” is left with no items.") % component)
            if self.request.user.has_perm("mastery_app.delete_component"):
                url = reverse(f"{site}:mastery_app_component_delete", args=[component.pk])
                text = format_html('{} <a href="{}">{}</a>', text, url, gettext("Remove it"))
            messages.warning(self.request, text, fail_silently=True)

    def _page(self, selection: dict[str, Any], **context: Any) -> HttpResponse:
        context |= selection | {
            "items": Item.objects.filter(pk__in=self.items[:ITEMS_NAMED]),
            "count": len(self.items),
            "list_url": self.list_url,
        }
        return self.admin.page(self.request, "tag", gettext("Set the components of items"), **context)
