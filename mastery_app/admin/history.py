"""Every change on the site, read-only but for Undo."""

from typing import Any

from django.contrib import admin
from django.db import transaction
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mastery_app.admin.base import ReadOnlyAdmin
from mastery_app.admin.rule_views import UNDO_PERMISSIONS, UndoView
from mastery_app.changes import background, impacts
from mastery_app.models import Action
from mastery_app.presenters import history, rule_pages
from mastery_app.templatetags.mastery_ui import age


def undo_link(site: admin.AdminSite, action: Action) -> str:
    if action.kind == Action.Kind.IMPORT:
        url = reverse(f"{site.name}:mastery_app_import_change", args=[action.record.pk]) + "?undo"
    elif action.kind in UNDO_PERMISSIONS:
        url = reverse(f"{site.name}:mastery_app_action_undo", args=[action.pk])
    else:
        return ""
    return format_html('<a href="{}">{}</a>', url, gettext("Undo"))


@admin.register(Action)
class ActionAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "kind", "course", "about", "who", "reason", "outcome"]
    list_filter = ["kind", "course"]
    list_select_related = ["course", "component", "item", "learner__user", "actor", "record"]
    search_fields = ["reason"]
    fields = ["created_at", "kind", "course", "about", "in_full"]
    ordering = ["-at", "-pk"]
    show_facets = admin.ShowFacets.NEVER

    class Media:
        css = {"all": ["mastery_app/mastery.css", "mastery_app/thresholds.css"]}

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("impacts")

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        may_undo = any(map(request.user.has_perm, [*UNDO_PERMISSIONS.values(), "mastery_app.delete_import"]))
        return [*self.list_display, "undoing" if may_undo else "undone_at"]

    def get_urls(self) -> list[URLPattern]:
        site = self.admin_site
        undo = site.admin_view(transaction.non_atomic_requests(UndoView.as_view(site=site)))
        return [path("<int:action>/undo/", undo, name="mastery_app_action_undo"), *super().get_urls()]

    @admin.display(description=_("about"))
    def about(self, action: Action) -> str:
        return ", ".join(str(part) for part in (action.learner, action.component, action.item) if part)

    @admin.display(description=_("the change"))
    def in_full(self, action: Action) -> str:
        [entry] = history.entries([action], most_rules=rule_pages.MOST_LISTED)
        text = render_to_string("mastery_app/history/_entry.html", {"entry": entry})
        return format_html(
            '<div class="mastery mastery-admin"><div class="mastery-card mastery-change">{}</div></div>', text
        )

    @admin.display(description=_("by"))
    def who(self, action: Action) -> str:
        return str(action.actor.get_username()) if action.actor else ""

    @admin.display(description=_("outcome"))
    def outcome(self, action: Action) -> str:
        return background.in_words(impacts.counts_of(action))

    @admin.display(description=_("undone"))
    def undoing(self, action: Action) -> Any:
        return age(action.undone_at) if action.undone_at else undo_link(self.admin_site, action)
