"""Sections and terms that share their evidence."""

import json

import pytest

from mastery_app import api
from mastery_app.models import Course, Import, Section
from mastery_app.nightly import fits
from tests.instructors.classes import answer, night, read, simulated, url, words
from tests.support.commands import printed
from tests.targets.conftest import EASY, HARD


def fit(key):
    return fits.latest(Course.objects.get(key=key))


@pytest.fixture
def new_term(course):
    for key in ("c", "new"):
        api.set_course(course=key, family="algebra")
    for key in ("component0", "component2"):
        api.set_component(course="new", component=key)
    return Course.objects.get(key="new")


def test_only_what_is_given_changes(db):
    api.set_course(course="c", name="Algebra")
    api.set_course(course="c", family=7)
    api.set_course(course="c", auto_update=True)
    assert list(Course.objects.values_list("name", "family", "auto_update")) == [("Algebra", "7", True)]
    api.set_course(course="c", family="")
    assert Course.objects.get().family == ""
    with pytest.raises(api.InvalidInputError) as error:
        api.set_course(course="c", family="x" * 256, auto_update="no")
    assert set(error.value.problems) == {"family", "auto_update"}


def test_a_new_term_starts_with_what_the_earlier_one_learned(new_term):
    learned = fit("c").by_key
    api.set_target(course="new")
    for key in ("component0", "component2"):
        assert api.get_rule(course="new", component=key).criterion.params == learned[key]
    night("new")
    assert fit("new").by_key == learned


def test_a_family_is_fitted_as_one_class_would_be(db):
    stories = ["110111", "0010011", "111111", "01011", "1000101", "1111011"]
    for number, scores in enumerate(stories):
        for course in ("whole", "ab"[number % 2]):
            answer(f"l{number}", "x", scores, course=course)
            answer(f"l{number}", "y", scores[::-1], course=course)
    for key in "ab":
        api.set_course(course=key, family="f")
    for key in ("whole", "a"):
        night(key)
    assert fit("a").by_key == fit("whole").by_key
    assert set(fit("whole").answers) == {Course.objects.get(key="whole").pk}  # no family is not one family


def test_a_siblings_change_refits_and_computes_nothing_else_again(new_term):
    def results():
        return dict(night("new").results.exclude(fingerprint="").values_list("step", "pk"))

    first, before = results(), fit("new").by_key
    assert results() == first
    for learner in range(5):
        answer(f"late{learner}", "component0", "00000", course="c")
    assert [step for step, pk in results().items() if pk != first[step]] == ["target"]
    assert fit("new").by_key["component0"] != before["component0"]


@pytest.mark.parametrize(
    "change",
    [
        lambda: api.set_course(course="c", family=""),
        lambda: api.set_course(course="new", family="other"),
        lambda: api.void_item(course="c", item="item0", reason="Unclear"),
    ],
    ids=["the sibling leaves", "the course leaves", "the sibling's report is outdated"],
)
def test_a_fit_is_withdrawn_with_the_evidence_behind_it(new_term, change):
    night("new")
    assert fit("new").by_key
    change()
    assert not fit("new").by_key
    night("new")
    assert bool(fit("new").by_key) == Course.objects.get(key="new").siblings().exists()


def test_only_aggregates_cross(new_term, make_user, client_for):
    simulated([EASY, EASY, HARD], learners=3, course="tiny")
    api.set_course(course="tiny", name="Three learners", family="algebra")
    api.set_course(course="c", name="<b>Last term")
    answer("own", "component0", "1" * 9, course="new")
    for key in ("tiny", "new"):
        report = night(key)
    stored = json.dumps(list(Section.objects.filter(result__reports=report).values_list("data", flat=True)))
    assert "learner0" not in stored

    api.add_instructor(user=(user := make_user()), course="new")
    client = client_for(user)
    assert "from 2 others in its family" in words(read(client, url("thresholds", "new")))
    card = read(client, url("component_thresholds", "new", component="component0")).select_one("#family")
    assert [words(name) for name in card.select("tbody th")] == ["new", "<b>Last term"]
    assert card.select_one("canvas")
    assert client.get(url("thresholds", "c")).status_code == 403


def test_the_set_up_file_carries_the_family_the_tick_box_and_the_fit(course, tmp_path):
    api.set_course(course="c", family="algebra", auto_update=True)
    api.set_target(course="c")
    (path := tmp_path / "setup.json").write_text(exported := printed("mastery_export_setup", course="c"))
    api.set_course(course="copy", family="earlier")
    printed("mastery_import", path, course="copy")
    assert json.loads(printed("mastery_export_setup", course="copy")) == json.loads(exported)
    copy = Course.objects.filter(key="copy").values_list("family", "auto_update")
    assert copy.get() == ("algebra", True)
    api.undo_action(course="copy", action=Import.objects.get().action_id)
    assert copy.get() == ("earlier", False)
