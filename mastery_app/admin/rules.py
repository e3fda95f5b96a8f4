"""Rules and the audit log. A rule changes only through a preview, never through a model form."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mastery_app.admin.base import MasteryAdmin, ReadOnlyAdmin
from mastery_app.admin.lists import count_of
from mastery_app.admin.rule_views import ChangeRuleView, RevertRuleView
from mastery_app.advice import proposals
from mastery_app.changes import rule_jobs
from mastery_app.models import Action, Course, Rule, RuleRevision
from mastery_app.presenters import rule_pages
from mastery_app.rules import stand_ins
from mastery_app.templatetags.mastery_ui import age


@admin.register(Rule)
class RuleAdmin(MasteryAdmin):
    may_delete = False  # the rule's own page hands its place back to the wider rule, with a replay
    list_display = ["place", "course", "words", "changed", "revert"]
    list_filter = ["course"]
    list_select_related = ["course", "component", "revision__action"]
    search_fields = ["course__key", "course__name", "component__key", "component__name"]
    ordering = ["-revision"]
    show_facets = admin.ShowFacets.NEVER

    def get_urls(self) -> list[URLPattern]:
        site = self.admin_site
        edit, revert = (
            site.admin_view(transaction.non_atomic_requests(view.as_view(site=site)))
            for view in (ChangeRuleView, RevertRuleView)
        )
        return [
            path("edit/", edit, name="mastery_app_rule_edit"),
            path("revert/<int:action>/", revert, name="mastery_app_rule_revert"),
            *super().get_urls(),
        ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_change_permission(request)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Rule]:
        return super().get_queryset(request).defer("revision__spec")

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return [name for name in self.list_display if name != "revert" or self.has_change_permission(request)]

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
    def revert(self, rule: Rule) -> str:
        return _revert_link(self.admin_site, rule.revision.action)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {
            "site_rule": rule_pages.in_words(Rule.inherited_digest(None), in_full=True),
            "may_change": self.has_change_permission(request),
        }
        return super().changelist_view(request, context | (extra_context or {}))

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        request.current_app = self.admin_site.name
        context = {
            "title": gettext("Add a rule"),
            "opts": self.opts,
            "courses": Course.objects.order_by("pk"),
        }
        template = "admin/mastery_app/rule/add.html"
        return TemplateResponse(request, template, self.admin_site.each_context(request) | context)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        if not (rule := self.get_object(request, object_id)):
            raise Http404
        if not self.has_change_permission(request):
            request.current_app = self.admin_site.name
            target = proposals.Target(rule.course, [rule.component] if rule.component else [])
            context = {
                "title": str(rule),
                "opts": self.opts,
                "evidence": rule_pages.evidence(target),
            }
            template = "admin/mastery_app/rule/view.html"
            return TemplateResponse(request, template, self.admin_site.each_context(request) | context)
        query = f"?components={rule.component_id}" if rule.component_id else f"?course={rule.course_id}"
        return redirect(
            reverse(f"{self.admin_site.name}:mastery_app_rule_edit") + query * bool(rule.course_id)
        )


def _revert_link(site: admin.AdminSite, action: Action) -> str:
    url = reverse(f"{site.name}:mastery_app_rule_revert", kwargs={"action": action.pk})
    return format_html('<a href="{}">{}</a>', url, gettext("Revert"))


@admin.register(Action)
class ActionAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "kind", "course", "about", "who", "reason", "outcome", "undoing"]
    list_filter = ["kind", "course"]
    list_select_related = ["course", "component", "item", "learner__user", "actor"]
    search_fields = ["reason"]
    fields = ["created_at", "kind", "course", "about", "rules", "who", "reason", "outcome", "undoing"]
    ordering = ["-pk"]
    show_facets = admin.ShowFacets.NEVER

    def get_queryset(self, request: HttpRequest) -> QuerySet[Action]:
        return (
            super().get_queryset(request).annotate(rule_count=count_of(RuleRevision.objects.all(), "action"))
        )

    @admin.display(description=_("about"))
    def about(self, action: Any) -> str:
        if action.kind == Action.Kind.RULE:
            return gettext("Rules: %d") % action.rule_count
        if "items" in action.details:
            return gettext("Items: %d") % action.details["items"]
        return ", ".join(str(part) for part in (action.learner, action.component, action.item) if part)

    @admin.display(description=_("rules"))
    def rules(self, action: Action) -> str:
        entry = rule_pages.Entry(action, most=rule_pages.MOST_LISTED)
        return (
            render_to_string("mastery_app/thresholds/_entry.html", {"entry": entry}) if entry.lines else "–"
        )

    @admin.display(description=_("by"))
    def who(self, action: Action) -> str:
        return str(action.actor.get_username()) if action.actor else ""

    @admin.display(description=_("outcome"))
    def outcome(self, action: Action) -> str:
        return rule_jobs.counts(action) if action.kind == Action.Kind.RULE else ""

    @admin.display(description=_("undone"))
    def undoing(self, action: Any) -> Any:
        return action.undone_at or (_revert_link(self.admin_site, action) if action.rule_count else "")
