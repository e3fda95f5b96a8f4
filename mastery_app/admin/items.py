"""Items, and the components that they train."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin import helpers
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mastery_app.admin.catalog import CatalogAdmin, StageableForm
from mastery_app.admin.lists import IdFilter, count_of, links, report_link
from mastery_app.admin.tagging import TagForm, Tagging, components_field
from mastery_app.catalog import outline, questions
from mastery_app.models import Answer, Component, Course, Item, Tag
from mastery_app.views import once


def untagged(items: QuerySet[Item]) -> QuerySet[Item]:
    """Those whose answers count for nothing yet."""
    own = {"item": OuterRef("pk")}
    return items.filter(
        ~Exists(Tag.objects.filter(**own)), Exists(Answer.objects.filter(**own)), voided=False
    )


class UntaggedFilter(admin.SimpleListFilter):
    title = _("components")
    parameter_name = "untagged"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", gettext("Has answers but no component"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Item]) -> QuerySet[Item]:
        return untagged(queryset) if self.value() else queryset


class ComponentFilter(IdFilter):
    title, parameter_name, model = _("component"), "component", Component

    def narrow(self, rows: QuerySet[Item], pk: int) -> QuerySet[Item]:
        return rows.filter(tags__component=pk)


class ItemForm(StageableForm):
    trains = components_field()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk and (field := self.fields.get("trains")):
            field.queryset = outline.topics(self.instance.course)  # type: ignore[attr-defined]
            field.initial = questions.topics_of([self.instance.pk])[self.instance.pk]


@admin.register(Item)
class ItemAdmin(CatalogAdmin):
    form = ItemForm
    list_display = ["__str__", "course", "trained", "answer_log", "state"]
    list_filter = [UntaggedFilter, ComponentFilter, "voided", "course"]
    list_select_related = ["course"]
    search_fields = ["key", "name"]
    autocomplete_fields = ["course"]
    readonly_fields = ["answer_log", "voiding"]
    actions = ["tag"]
    sortable_by = ()  # any other order would count the answers of every item

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        components = "trains" if self.has_change_permission(request, obj) else "trained"
        return ["course", "key", "name", *([components, *self.readonly_fields] if obj else [])]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Item]:
        items = super().get_queryset(request).prefetch_related("components")
        return items.annotate(answer_count=count_of(Answer.objects.all(), "item"))

    @admin.display(description=_("components"))
    def trained(self, item: Item) -> str:
        return ", ".join(map(str, item.components.all()))

    @admin.display(description=_("answers"))
    def answer_log(self, item: Any) -> str:
        return links([(self.list_url("answer", f"item={item.pk}"), item.answer_count)])

    @admin.display(description=_("state"), empty_value="")
    def state(self, item: Item) -> str:
        return gettext("voided") if item.voided else ""

    @admin.display(description=_("voided"))
    def voiding(self, item: Item) -> str:
        label = (
            gettext("Yes: see the Content report") if item.voided else gettext("No: see the Content report")
        )
        return links(report_link("content", label, course=item.course.key)) or self.state(item)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        waiting = {"untagged_count": untagged(Item.objects.all()).count()}
        return super().changelist_view(request, waiting | (extra_context or {}))

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        """New components are applied at once if they move nobody, and are otherwise previewed."""
        form = TagForm(obj.course, {"components": request.POST.getlist("trains"), "may_be_none": True})
        had = set(questions.topics_of([obj.pk])[obj.pk])
        is_new = form.is_valid() and had != {component.pk for component in form.cleaned_data["components"]}
        if is_new and (page := Tagging(self, request, obj.course, [obj.pk]).respond_for_item(form)):
            return page
        return super().response_change(request, obj)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        if "_save" in request.POST:  # its components can be chosen only now that it has a course
            request.POST = request.POST.copy()  # type: ignore[assignment]
            request.POST["_continue"] = "yes"  # type: ignore[misc]
        return super().response_add(request, obj, post_url_continue)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[Any, Any, Any, Any]:
        problem = gettext("The answers to “%s”. To stop them counting, void the item in the Content report.")
        protected = [problem % item for item in objs if item.answer_count]
        return *super().get_deleted_objects(objs, request)[:3], protected

    @admin.action(description=_("Set the components of the selected items"), permissions=["change"])
    def tag(self, request: HttpRequest, queryset: QuerySet[Item]) -> HttpResponse | None:
        if answer := once.earlier_answer(request):  # a filter may no longer find the items
            return answer
        courses = list(Course.objects.filter(pk__in=queryset.values("course"))[:2])
        if len(courses) != 1:
            problem = gettext("Select items of one course: the filter by course helps.")
            self.message_user(request, problem, messages.ERROR)
            return None
        selection = {
            "selected": request.POST.getlist(helpers.ACTION_CHECKBOX_NAME),
            "select_across": request.POST.get("select_across", "0"),
        }
        return Tagging(self, request, courses[0], list(queryset.values_list("pk", flat=True))).respond(
            selection
        )
