"""Hook calls that failed, and a way to try them again."""

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from mastery_app.admin.base import ReadOnlyAdmin
from mastery_app.answers import arguments
from mastery_app.models import PendingCall
from mastery_app.storage import pending

MOST_RETRIED_AT_ONCE = 1000


@admin.register(PendingCall)
class PendingCallAdmin(ReadOnlyAdmin):
    may_delete = True  # to give up on a call
    list_display = ["created_at", "source", "error", "course_key", "who", "failures"]
    fields = ["created_at", "source", "arguments", "error", "course_key", "who", "failures"]
    list_filter = ["course_key"]
    search_fields = ["error"]
    ordering = ["-pk"]
    actions = ["try_again"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[PendingCall]:
        return super().get_queryset(request).prefetch_related("user")

    @admin.display(description=_("adapter"))
    def source(self, call: PendingCall) -> str | None:
        return call.payload.get("adapter")

    @admin.display(description=_("learner"))
    def who(self, call: PendingCall) -> str | None:
        user = getattr(call, "user", None)  # a failed call may name a user who does not exist
        return user.get_username() if user else call.outside_id

    @admin.display(description=_("called with"))
    def arguments(self, call: PendingCall) -> str:
        event = call.payload.get("event")
        return arguments.describe(event) if event else str(call.payload)

    def has_retry_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("mastery_app.change_pendingcall")

    @admin.action(description=_("Try the selected calls again"), permissions=["retry"])
    def try_again(self, request: HttpRequest, calls: QuerySet[PendingCall]) -> None:
        oldest = list(calls.order_by("failures", "pk").values_list("pk", flat=True)[:MOST_RETRIED_AT_ONCE])
        left = calls.count() - len(oldest)
        done, failed = pending.retry(PendingCall.objects.filter(pk__in=oldest))
        for number, level, text in (
            (done, messages.SUCCESS, ngettext("%d call went through.", "%d calls went through.", done)),
            (failed, messages.ERROR, ngettext("%d call failed again.", "%d calls failed again.", failed)),
            (
                left,
                messages.WARNING,
                ngettext("%d call is yet to be tried.", "%d calls are yet to be tried.", left),
            ),
        ):
            if number:
                self.message_user(request, text % number, level)
