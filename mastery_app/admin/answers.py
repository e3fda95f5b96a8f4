"""The answer log, read-only. No page counts or sorts the whole table."""

from functools import cached_property, reduce
from operator import or_
from typing import TYPE_CHECKING, Any

from django.contrib import admin
from django.core.paginator import Page, Paginator
from django.db.models import Max, Q, QuerySet
from django.http import HttpRequest
from django.utils import formats, timezone
from django.utils.html import format_html_join
from django.utils.safestring import mark_safe
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mastery_app.admin.base import ReadOnlyAdmin
from mastery_app.admin.lists import USERNAME, IdFilter
from mastery_app.catalog import tags
from mastery_app.models import Answer, Component, Course, Item, Learner

BasePaginator = Paginator[Any] if TYPE_CHECKING else Paginator

MOST_LISTED = 10_000
# A page is looked for among this many of the newest answers first, which saves sorting a whole course.
_RECENT = 20_000


class CappedPaginator(BasePaginator):  # type: ignore[valid-type, misc]
    """Pages through the newest `MOST_LISTED` rows."""

    @cached_property
    def count(self) -> int:
        return self.object_list.order_by().values("pk")[:MOST_LISTED].count()

    def page(self, number: int) -> Page[Any]:
        page = super().page(number)
        # Sorting ids alone spares the database joining every row that it then throws away.
        rows, places = (
            self.object_list.values_list("pk", flat=True),
            slice(page.start_index() - 1, page.end_index()),
        )
        newest = Answer.everything.aggregate(last=Max("pk"))["last"]
        ids = list(rows.filter(pk__gt=newest - _RECENT)[places]) if self.count else []
        if self.count and len(ids) < places.stop - places.start:
            ids = list(rows[places])
        page.object_list = self.object_list.filter(pk__in=ids)
        return page


class CourseFilter(IdFilter):
    title, parameter_name, model = _("course"), "course", Course

    def choices_in(self, pk: int | None) -> QuerySet[Course]:
        return Course.objects.order_by("pk")

    def narrow(self, rows: QuerySet[Answer], pk: int) -> QuerySet[Answer]:
        return rows.filter(learner__in=Learner.objects.filter(course=pk))


class LearnerFilter(IdFilter):
    title, parameter_name, model = _("learner"), "learner", Learner


class ItemFilter(IdFilter):
    title, parameter_name, model = _("item"), "item", Item


def _when(moment: Any) -> str:
    if moment is None:
        return "–"
    return formats.date_format(timezone.template_localtime(moment), "SHORT_DATETIME_FORMAT")  # type: ignore[attr-defined]


@admin.register(Answer)
class AnswerAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "answered", "course", "learner", "item", "score", "state"]
    list_filter = [LearnerFilter, ItemFilter, CourseFilter, "retracted"]
    search_fields = ["key"]
    search_help_text = _("The exact username, outside id, item key or answer key.")
    fields = [
        *("key", "course", "learner", "item", "counts_for", "score", "answered", "graded"),
        *("earlier_grades", "response_time", "hints", "retracted", "origin"),
    ]
    ordering = ["-pk"]
    sortable_by = ()
    paginator = CappedPaginator
    list_select_related = ["learner__user", "learner__course", "item"]
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Answer], search_term: str
    ) -> tuple[QuerySet[Answer], bool]:
        """Learners and items are looked up first, so that the answers can be found by an index."""
        if not (term := search_term.strip()):
            return queryset, False
        learners = Learner.objects.filter(Q(outside_id=term) | Q(**{f"user__{USERNAME}": term}))
        named = {"learner__in": learners, "item__in": Item.objects.filter(key=term)}
        found = {
            field: ids for field, rows in named.items() if (ids := list(rows.values_list("pk", flat=True)))
        }
        by_key = Q(key=term, learner__in=Learner.everything.all())  # keys are indexed for each learner
        return queryset.filter(reduce(or_, map(Q, found.items())) if found else by_key), False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"most_listed": MOST_LISTED, **(extra_context or {})})

    @admin.display(description=_("course"))
    def course(self, answer: Answer) -> str:
        return str(answer.learner.course)

    @admin.display(description=_("answered at"))
    def answered(self, answer: Answer) -> str:
        return _when(answer.at)

    @admin.display(description=_("graded at"))
    def graded(self, answer: Answer) -> str:
        return _when(answer.graded_at)

    @admin.display(description=_("state"), empty_value="")
    def state(self, answer: Answer) -> str:
        return gettext("retracted") if answer.retracted else gettext("voided") if answer.item.voided else ""

    @admin.display(description=_("components"))
    def counts_for(self, answer: Answer) -> str:
        counted = tags.trainings([answer.item_id])[answer.item_id].counted_for(answer.named)
        return ", ".join(map(str, Component.objects.filter(pk__in=counted).order_by("pk")))

    @admin.display(description=_("earlier grades"))
    def earlier_grades(self, answer: Answer) -> str:
        grades = (
            (formats.localize(old.score), _when(old.graded_at)) for old in answer.regrades.order_by("pk")
        )
        return format_html_join(mark_safe("<br>"), "{} ({})", grades) or "–"
