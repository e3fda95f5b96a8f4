"""The manual names what exists, links to what exists, and its examples run."""

import inspect
import re

import pytest
from celery import Celery
from celery.beat import Scheduler
from django.core.management import get_commands
from django.dispatch import Signal
from django.template import Context, Template

from course_metrics import api as metrics_api
from mastery_app import api, conf, signals
from mastery_app.presenters.output import tables
from tests.support.manual import examples, text
from tests.support.site import ROOT

POINTERS = {"index.md", "changelog.md", "contributing.md"}  # to the pages at the root
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"]
PAGES += sorted(page for page in (ROOT / "docs").rglob("*.md") if page.name not in POINTERS)


def anchors(page):
    return {
        re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-")
        for title in re.findall(r"(?m)^#+ (.*)", text(page))
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in text("README.md")] == []


def test_the_reference_names_every_setting_command_table_signal_and_check():
    commands = [name for name, app in get_commands().items() if app in ("mastery_app", "course_metrics")]
    sent = [name for name, value in vars(signals).items() if isinstance(value, Signal)]
    checks = re.findall(r'id="(.*?)"', text("mastery_app/checks.py") + text("course_metrics/checks.py"))
    words = set(re.findall(r"`([\w.-]+)", text("docs/reference.md")))
    assert {*conf.declared, *commands, *tables.builders(), *sent, *checks} - words == set()


@pytest.mark.parametrize("module", [api, metrics_api], ids=lambda module: module.__name__)
def test_every_public_name_is_listed_with_its_arguments_and_result(module):
    listed = set(re.findall(r"(?m)^\.\. auto\w+:: (\w+)", text("docs/api.md")))
    assert set(module.__all__) - listed == set()

    shared = set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^(\w.*)\n    \w", api.__doc__))))
    missing = []
    for function in filter(inspect.isfunction, (getattr(module, name) for name in module.__all__)):
        signature, words = inspect.signature(function), inspect.getdoc(function)
        same = re.match(r"Try `(\w+)` with the same arguments", words)
        described = re.findall(
            r"(?m)^    (\w+): ", inspect.getdoc(getattr(module, same[1])) if same else words
        )
        missing += [(function.__name__, name) for name in signature.parameters.keys() - {*shared, *described}]
        if signature.return_annotation is not None and "Returns:" not in words:
            missing.append((function.__name__, "its result"))
    assert missing == []


def test_the_readmes_first_steps(make_user, rf):
    user, teacher = make_user(), make_user()
    exec(examples("README.md")[1], {"user": user, "teacher": teacher})
    request = rf.get("/")
    request.user = user
    assert "<progress" in Template(examples("README.md", "django")[0]).render(Context({"request": request}))
    assert api.Host().courses_taught(teacher).get().key == "alg"


def test_the_assertions_in_the_references_example_hold(make_user):
    exec(examples("docs/reference.md")[0], {"user": make_user()})


@pytest.mark.parametrize("is_loaded", [False, True], ids=["lazy", "loaded"])
@pytest.mark.parametrize(
    ("namespace", "setting"),
    [("CELERY", "CELERY_BEAT_SCHEDULE"), (None, "CELERYBEAT_SCHEDULE"), (None, "beat_schedule"), (None, "X")],
)
def test_the_nightly_job_joins_the_schedule_of_any_celery_app(namespace, setting, is_loaded):
    from mastery_app.tasks import nightly_job as nightly

    app = Celery(set_as_current=False, fixups=[])
    app.config_from_object({setting: {"own": {"task": "own", "schedule": 60}}}, namespace=namespace)
    if is_loaded:
        assert app.conf.timezone is None
    exec(examples("docs/operating.md")[0], {"app": app})
    scheduled = {entry.task for entry in Scheduler(app).schedule.values()}
    assert scheduled == {nightly.name} | (set() if setting == "X" else {"own"})
