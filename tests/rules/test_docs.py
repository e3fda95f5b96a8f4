"""The manual's examples run as they stand."""

import sys
from importlib import import_module

import pytest
from django.core.management import call_command
from django.urls import reverse

from mastery_app import api
from mastery_app.models import Component
from mastery_app.rules import backends
from tests.rules.pages import apply, edit_url
from tests.support import manual


@pytest.fixture
def myapp(tmp_path, monkeypatch, settings):
    files = manual.files("docs/extending.md")
    (tmp_path / "myapp").mkdir()
    for name, code in files.items():
        (tmp_path / name).write_text(code, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    exec(files["settings.py"], given := {})
    settings.MASTERY = given["MASTERY"]
    yield files
    for name in [name for name in sys.modules if name.split(".")[0] == "myapp"]:
        del sys.modules[name]


def test_a_third_party_criterion_gets_a_form_a_replay_and_a_graph(myapp, answer, admin_client, masters):
    assert len(myapp["myapp/criteria.py"].splitlines()) < 30
    import_module("myapp.tests").test_contracts()
    answer("ann", "110111", response_time=9)
    answer("bob", "111", response_time=1)
    url = edit_url()
    place = {"components": Component.objects.get().pk}
    assert "Rungs lost by a wrong answer" in admin_client.get(url, place).text

    rule = {"criterion": "ladder", "criterion.ladder": 3, "criterion.ladder.fall": 1, "value": "no_rushing"}
    apply(admin_client, admin_client.post(url, place | rule | {"step": "preview"}))
    assert (masters(), api.get_progress(learner="ann", course="c", component="x").estimate) == ({"ann"}, 4)
    call_command("mastery_nightly", verbosity=0)
    page = admin_client.get(reverse("mastery_app:component_thresholds", args=["c", "x"])).text
    assert "At the threshold 3, 1 of 2 learners reached mastery" in page
    assert "It took 5.0 answers" in page


def test_the_page_on_rules_runs_and_names_every_criterion_and_parameter(db):
    [example] = manual.examples("docs/rules.md")
    exec(example, {})
    text = manual.text("docs/rules.md")
    kinds = backends.criteria() | backends.answer_values()
    names = {*kinds, *(name for kind in kinds.values() for name in kind.parameters)}
    assert {name for name in names if f"`{name}`" not in text} == set()
