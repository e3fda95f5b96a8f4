"""The list of questions, on which an instructor ticks many and gives them topics."""

from functools import cached_property
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app.catalog import naming, questions
from mastery_app.changes import topics
from mastery_app.changes.drafts import Draft
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Component, Item
from mastery_app.models.fields import MAX_KEY_LENGTH
from mastery_app.presenters.topics import Chooser, UntaggedFirst, question_rows
from mastery_app.storage import bulk
from mastery_app.views.paging import paged
from mastery_app.views.topics.base import MOST_NAMED, ROWS, SetupPage, id_list

MODES = {
    "set": gettext_lazy("Give them exactly these topics"),
    "add": gettext_lazy("Add these to the topics that they have"),
    "remove": gettext_lazy("Take these topics away from them"),
}


class Filters(forms.Form):
    search = forms.CharField(required=False, max_length=MAX_KEY_LENGTH)
    untagged = forms.BooleanField(required=False)
    topic = forms.IntegerField(required=False)


class QuestionsPage(SetupPage):
    template_name = "mastery_app/topics/questions.html"
    title = gettext_lazy("Questions")

    @cached_property
    def filters(self) -> dict[str, Any]:
        """One that makes no sense is left out."""
        (form := Filters(self.request.GET)).is_valid()
        words = form.cleaned_data.get("search", "").split()[: questions.MOST_WORDS]
        return form.cleaned_data | {"search": " ".join(words)}

    @property
    def topic(self) -> Component | None:
        return self.outline.by_id.get(self.filters.get("topic") or 0)

    def found(self) -> QuerySet[Item]:
        items = questions.matching(self.course, self.filters["search"])
        if self.filters.get("topic"):
            items = items.filter(tags__component=self.topic) if self.topic else items.none()
        return items.filter(questions.is_untagged(self.course)) if self.filters["untagged"] else items

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        page = paged(self.request, found := UntaggedFirst(self.course, self.found()), ROWS)
        return super().get_context_data(**kwargs) | {
            "page": page,
            "rows": question_rows(self.course, self.outline, page.rows),
            "untagged": found.untagged,
            "filters": self.filters,
            "topic": self.topic,
            "is_filtered": any(self.filters.values()),
            "ticked": self.ids("items"),
            "chooser": Chooser(self.outline, self.outline.topics, self.ids("topics")),
            "modes": MODES,
        }

    def ticked(self) -> list[int]:
        if "all" in self.request.POST:
            return list(self.found().values_list("pk", flat=True))
        batches = bulk.batched(self.ids("items"), bulk.IDS_PER_QUERY)
        own = self.course.items.values_list("pk", flat=True)
        return sorted(pk for batch in batches for pk in own.filter(pk__in=batch))

    def respond(self) -> HttpResponse:
        given = self.request.POST
        if not (items := self.ticked()):
            raise InvalidInputError({"items": _("Tick at least one question.")})
        mode: Any = given.get("mode") if given.get("mode") in MODES else "set"
        chosen, name = self.components("topics"), self.typed("new")
        if known := naming.find(self.outline.topics, name):
            chosen, name = list(dict.fromkeys([*chosen, known])), ""
        if name and mode == "remove":
            raise InvalidInputError({"new": _("There is no topic called “%s”.") % name})
        if not (chosen or name):
            raise InvalidInputError({"topics": _("Choose at least one topic, or name a new one.")})

        def prepare(**how: Any) -> Draft:
            new = [naming.topic(self.course, name)] if name else []
            return topics.tagging(self.course, items, [each.pk for each in (*chosen, *new)], mode, **how)

        def trial() -> Draft:
            new = [topics.unstored(self.course, name)] if name else []
            return topics.trying(self.course, items, [*chosen, *new], mode)

        return self.confirm(
            "tag.html",
            prepare,
            trial,
            carried={
                "items": id_list(items),
                "topics": id_list(c.pk for c in chosen),
                "new": name,
                "mode": mode,
            },
            mode=mode,
            count=len(items),
            named=self.course.items.filter(pk__in=items[:MOST_NAMED]).order_by("pk"),
            chosen=[*chosen, name] if name else chosen,
        )
