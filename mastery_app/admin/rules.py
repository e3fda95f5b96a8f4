"""Rules. A rule changes only through a preview, never through a model form."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mastery_app.admin.base import MasteryAdmin
from mastery_app.admin.history import undo_link
from mastery_app.admin.rule_views import ChangeRuleView
from mastery_app.advice import proposals
from mastery_app.models import Course, Rule
from mastery_app.presenters import rule_pages
from mastery_app.rules import stand_ins
from mastery_app.templatetags.mastery_ui import age


@admin.register(Rule)
class RuleAdmin(MasteryAdmin):
    may_delete = False  # the rule's own page hands its place back to the wider rule, with a replay
    list_display = ["place", "course", "words", "changed", "undo"]
    list_filter = ["course"]
    list_select_related = ["course", "component", "revision__action"]
    search_fields = ["course__key", "course__name", "component__key", "component__name"]
    ordering = ["-revision"]
    show_facets = admin.ShowFacets.NEVER

    def get_urls(self) -> list[URLPattern]:
        site = self.admin_site
        edit = site.admin_view(transaction.non_atomic_requests(ChangeRuleView.as_view(site=site)))
        return [path("edit/", edit, name="mastery_app_rule_edit"), *super().get_urls()]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_change_permission(request)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Rule]:
        return super().get_queryset(request).defer("revision__spec")

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return [name for name in self.list_display if name != "undo" or self.has_change_permission(request)]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        stand_ins.rules_for(rule.revision.digest for rule in listing.result_list)
        return listing

    @admin.display(description=_("applies to"))
    def place(self, rule: Rule) -> str:
        return str(rule) if rule.component_id or not rule.course_id else gettext("All of %s") % rule

    @admin.display(description=_("rule"))
    def words(self, rule: Rule) -> str:
        return rule_pages.in_words(rule.revision.digest)

    @admin.display(description=_("changed"), ordering="revision")
    def changed(self, rule: Rule) -> str:
        return age(rule.revision.action.created_at)

    @admin.display(description=_("last change"))
    def undo(self, rule: Rule) -> str:
        return undo_link(self.admin_site, rule.revision.action)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {
            "site_rule": rule_pages.in_words(Rule.inherited_digest(None), in_full=True),
            "may_change": self.has_change_permission(request),
        }
        return super().changelist_view(request, context | (extra_context or {}))

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        return self.page(request, "add", gettext("Add a rule"), courses=Course.objects.order_by("pk"))

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        if not (rule := self.get_object(request, object_id)):
            raise Http404
        if not self.has_change_permission(request):
            target = proposals.Target(rule.course, [rule.component] if rule.component else [])
            return self.page(request, "view", str(rule), evidence=rule_pages.evidence(target))
        query = f"?components={rule.component_id}" if rule.component_id else f"?course={rule.course_id}"
        return redirect(
            reverse(f"{self.admin_site.name}:mastery_app_rule_edit") + query * bool(rule.course_id)
        )
