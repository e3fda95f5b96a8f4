"""Look at the upgraded database with today's code. Each function returns what it found."""

from io import BytesIO, StringIO

import both
from django.conf import global_settings
from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.db import transaction
from django.db.models import Q
from django.test import Client, override_settings
from django.urls import reverse
from django.utils import timezone

from course_metrics.views.reports.pages import PAGES
from mastery_app import api, registry
from mastery_app.catalog import tags
from mastery_app.importers import course_setup, runs
from mastery_app.importers.options import Options
from mastery_app.models import (
    Action,
    Answer,
    Course,
    Import,
    Item,
    Job,
    PendingCall,
    RecordedMastery,
    Regrade,
)
from mastery_app.nightly import runner
from mastery_app.progress import verify
from mastery_app.rules import in_force
from mastery_app.storage import jobs, pending


def migrated():
    """Rules and tags are a cache now, so they are also given as the history fills them."""
    found = both.state()
    for course in Course.objects.exclude(key="gone"):
        call_command("mastery_verify", course=course.key, stdout=StringIO(), skip_checks=True)
    tags.refresh(Item.objects.values_list("pk", flat=True))
    for action in Action.objects.filter(rule_revisions__isnull=False).distinct():
        in_force.refresh(action)
    records = RecordedMastery.objects.filter(action__kind="upgrade").order_by("learner", "component")
    return found | {
        "refreshed": both.set_ups(),
        "recorded": list(
            records.values_list("action__course__key", "learner__outside_id", "component__key", "mastered")
        ),
        "unfinished": Action.objects.filter(details__has_key="pending").count(),
    }


def everything(before):
    now = timezone.now()
    return migrated() | {
        "ahead": Answer.objects.filter(Q(at__gt=now) | Q(graded_at__gt=now)).count()
        + Regrade.objects.filter(graded_at__gt=now).count(),
        "history": {
            course.key: [
                [e.kind, bool(e.undone_at), e.gained, e.lost, e.kept]
                for e in api.get_history(course=course.key)[::-1]
            ]
            for course in Course.objects.all()
        },
        "undone": [undone(each["course"], _entry(*each["change"])) for each in before["undoable"]],
        "site rule undone": undone("site 1", before["site rule"], site_wide=True),
        "upgrade undone": undone("unfounded", api.get_history(course="unfounded")[0].id),
        "uninstalled": uninstalled(),
        "pages": pages(),
        "set-up file": imported(before["set-up file"]),
        "waiting": waiting(),
        "open run": runner.run(Course.objects.get(key="reported")).status,
    }


def _entry(model, pk):
    return Import.objects.get(pk=pk).action_id if model == "Import" else pk


@override_settings(MASTERY={"CRITERIA": ["both.Theirs", "both.Gone"]})  # the site's rule reaches every course
def undone(course, action, site_wide=False):
    with transaction.atomic():
        api.undo_action(course=None if site_wide else course, action=action, keep_earned=False)
        found = {part: by_course[course] for part, by_course in both.state().items()}
        transaction.set_rollback(True)
    return found


@override_settings(MASTERY={})
def uninstalled():
    return verify.verify(Course.objects.get(key="was theirs"))


@override_settings(STORAGES=global_settings.STORAGES)  # no static files are collected
def pages():
    """By address, the status."""
    (client := Client()).force_login(get_user_model().objects.get())
    names = {tab.url_name for tab in registry.tabs} | {f"course_metrics:{page.name}" for page in PAGES}
    addresses = [reverse(name, args=["reported"]) for name in sorted(names)]
    addresses += [
        reverse(f"mastery_app:{name}", args=["reported", "c"])
        for name in ("component", "component_thresholds")
    ]
    courses = Course.objects.exclude(key__contains=" without ").values_list("key", flat=True)
    addresses += [reverse("mastery_app:actions", args=[key]) for key in courses]
    upgrade = api.get_history(course="unfounded")[0].id
    addresses += [reverse("mastery_app:undo_action", args=["unfounded", upgrade])]
    addresses += [
        reverse(f"admin:mastery_app_{name}_changelist") for name in ("action", "import", "pendingcall")
    ]
    return {address: client.get(address).status_code for address in addresses}


def imported(text):
    runs.run(BytesIO(text.encode()), Import(file_name="set-up.json"), "copy", Options(), ["setup"])
    return course_setup.export(Course.objects.get(key="copy"))


def waiting():
    calls = sorted(set(PendingCall.objects.values_list("handler", flat=True)))
    pending.retry(PendingCall.objects.all())
    for pk in Job.objects.order_by("pk").values_list("pk", flat=True):
        jobs.run(pk)
    return {
        "calls": calls,
        "failed calls": list(PendingCall.objects.values_list("handler", "error")),
        "jobs": dict(Job.objects.values_list("handler", "status")),
        "attempts": {name: row["attempts"] for name, row in both.standings()["waiting"].items()},
        "thresholds": [api.get_rule(course="waiting", component=key).threshold for key in "xy"],
    }
