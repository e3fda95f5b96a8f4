"""The examples in the released manual run against today's code."""

import re

import pytest
from django.core.management import call_command
from django.dispatch import Signal
from django.template import Context, Template
from django.urls import reverse
from django.utils import timezone

from mastery_app import api
from mastery_app.signals import mastery_achieved
from mastery_app.tasks import nightly_job
from tests.hosts.conftest import connect  # noqa: F401 (a fixture)
from tests.support import manual
from tests.support.lms.models import Attempt

# The one result that the changelog says is different.
REWORDED = ("9 correct answers in a row from scratch", "A running average of 85%, after at least 9 answers")


def examples(release, page, language="python"):
    return manual.examples(release / page, language)


@pytest.mark.parametrize("page", ["instructors", "learners", "reference", "rules", "tracking"])
def test_a_pages_calls_and_templates_run(release, page, make_user, rf):
    code = "\n".join(examples(release, f"docs/{page}.md"))
    assert re.search(r"(?m)^assert ", code)
    exec(code.replace(*REWORDED), {"user": (user := make_user()), "when": timezone.now()})
    (request := rf.get("/")).user = user
    for template in examples(release, f"docs/{page}.md", "django"):
        assert re.search("<progress|<script", Template(template).render(Context({"request": request})))


@pytest.mark.usefixtures("connect")
def test_a_site_made_of_the_examples_works(release, monkeypatch, settings, make_user, client):
    badges, question_scored = [], Signal()
    manual.provide(monkeypatch, "myapp.models", Attempt=Attempt)
    manual.provide(monkeypatch, "myapp.signals", question_scored=question_scored)
    manual.provide(monkeypatch, "myapp.rewards", award_badge=lambda *badge: badges.append(badge))
    files = manual.files(release / "docs/integrating.md") | manual.files(release / "docs/extending.md")
    [files["myapp/quantities.py"]] = examples(release, "docs/course-metrics-settings.md")
    site = {}
    for name in (name for name in files if name.startswith("myapp/")):
        module = name.removesuffix(".py").replace("/", ".")
        exec(files[name], defined := {"__name__": module})
        manual.provide(monkeypatch, module, **defined)
        site |= defined
    exec(files["settings.py"] + examples(release, "docs/operating.md")[0], site)
    settings.MASTERY = site["MASTERY"] | {
        "HOST": "myapp.host.SchoolHost",
        "QUANTITIES": ["myapp.quantities.Pauses"],
    }
    call_command("check", "--tag", "mastery", "--fail-level", "WARNING")
    site["test_contracts"]()

    ann, teacher = make_user(first_name="Ann", last_name="Lee"), make_user()
    teacher.groups.create(name="teaches alg")
    exec(examples(release, "README.md")[1], {"user": ann, "teacher": teacher})
    api.set_rule(criterion="ladder", threshold=3, values={"no_rushing": {}})
    api.set_item(course="alg", item="q1", components=["sums"])
    Attempt.objects.create(user=ann, question="q1", points=2, out_of=2)
    question_scored.send(None, user=ann, question="q2", correct=True)
    site["tell_mastery"](ann, "q3", 1)
    mastery_achieved.disconnect(site["reward"])
    assert badges == [(ann.pk, "alg/sums")]
    client.force_login(teacher)
    assert "Ann Lee" in client.get(reverse("mastery_app:grid", args=["alg"])).text
    assert [entry["task"] for entry in site["CELERY_BEAT_SCHEDULE"].values()] == [nightly_job.name]
