"""The History page, undoing from it, outdated reports, and forms that arrive twice."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection, connections
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from mastery_app import api
from mastery_app.changes import removal
from mastery_app.models import Action, Component, Course, Import, Job
from mastery_app.nightly import reports
from tests.instructors.classes import COURSE, answer, night, progress, read, url, words
from tests.rules.pages import hidden

ON = {"course": COURSE, "component": "fractions", "reason": "Seen in class"}


@pytest.fixture
def editor(make_user, client_for):
    api.add_instructor(user=(user := make_user("editor")), course=COURSE, may_change_rules=True)
    return client_for(user)


def changes(client, course=COURSE):
    return read(client, url("actions", course)).select(".mastery-changes > li")


def undo_link(entry):
    return next((link["href"] for link in entry.select("a.mastery-button")), None)


def stats(page):
    return {words(each.dt): words(each.dd) for each in page.select(".mastery-stats > div")}


def latest():
    return api.get_history(course=COURSE)[0].id


def imported(tmp_path, rows):
    (file := tmp_path / "quiz.csv").write_text("learner,component,item,score\n" + rows)
    call_command("mastery_import", file, course=COURSE, verbosity=0)


def test_a_site_rule_is_listed_where_it_took_mastery_and_tells_nothing_of_other_courses(
    client, editor, admin_client
):
    answer("ann", "fractions", "1" * 7)
    answer("stranger", "secrets", "1" * 7, course="other")
    api.set_rule(course="own", criterion="ncc")
    api.set_rule(criterion="ncc", threshold=9, keep_earned=False, reason="Inspection")
    [entry] = changes(client)
    assert all(text in words(entry) for text in ("Site default", "Inspection", "lost: 1,", "ann fractions"))
    assert "stranger" not in words(entry)
    assert len(api.get_history(course="own")) == 1

    assert undo_link(changes(editor)[0]) is None
    assert editor.post(url("undo_action", action=latest())).status_code == 403
    with pytest.raises(api.InvalidInputError, match="other courses too"):
        api.undo_action(course=COURSE, action=latest())
    address = undo_link(changes(admin_client)[0])
    assert stats(read(admin_client, address))["Would gain mastery"] == "2"
    admin_client.post(address)
    assert progress("ann").mastered
    assert "Undone" in words(changes(client)[0])


def test_an_entry_says_what_differed_and_nothing_else(stories, client):
    same = {"course": COURSE, "criterion": "ncc", "threshold": 4}
    api.set_rule(**same, levels={"<i>Begun": 1}, values={"hint_penalty": {"penalty": 0.5}})
    api.set_item(course=COURSE, item="fractions0", components=["adding"])
    tagging, rule, _first = changes(client)
    assert [words(each) for each in rule.select("dt, dd")] == [
        *("Answer values", "Each hint costs 50% of an answer's worth. Before: None"),
        *("Levels", "<i>Begun (1) Before: Familiar (2)"),
    ]
    assert [words(each) for each in tagging.select("dt, dd")] == ["fractions0", "Adding Before: Fractions"]


def test_tagging_new_questions_is_listed_behind_a_link(client):
    for item, component in (("q1", "adding"), ("q2", "adding"), ("q2", "fractions")):
        api.set_item(course=COURSE, item=item, components=[component])
    assert len(changes(client)) == 1
    assert "Also show 2 taggings" in words(read(client, url("actions")))
    assert len(read(client, url("actions"), all="yes").select(".mastery-changes > li")) == 3


def test_undo_shows_its_counts_first_and_needs_the_right_to_make_the_change(stories, client, editor):
    api.restart_class(**ON)
    api.set_rule(course=COURSE, criterion="ncc", threshold=9)
    assert [bool(undo_link(entry)) for entry in changes(client)] == [False, True, False]
    assert all(map(undo_link, changes(editor)))
    assert client.post(url("undo_action", action=latest())).status_code == 403

    page = read(client, address := undo_link(changes(client)[1]))
    assert stats(page) == {"Would gain mastery": "2", "Would lose it": "0"}
    assert not progress("master").mastered
    answers = [client.post(address, {"reason": "Wrong class"}, follow=True).text for _click in range(2)]
    assert all("The change is undone. Mastery gained: 2" in text for text in answers)
    assert progress("master").mastered
    assert "Wrong class" in words(changes(client)[1])
    assert "already been undone" in words(read(client, address))


def test_an_import_is_listed_with_who_gained_and_its_undo_counts_first(client, editor, tmp_path):
    imported(tmp_path, "".join(f"ann,fractions,q{n},1\n" for n in range(7)))
    [entry] = changes(client)
    assert all(text in words(entry) for text in ("File imported: quiz.csv", "gained: 1,", "ann fractions"))
    assert undo_link(entry) is None
    assert stats(read(editor, undo_link(changes(editor)[0]).split("?")[0], undo=""))["Would lose it"] == "1"


def test_the_explanation_names_the_change_that_kept_mastery_and_shows_a_slip(stories, client):
    api.void_item(course=COURSE, item="fractions0", reason="Typo")
    text = words(read(client, url("standing", learner="slipper", component="fractions")))
    assert "Mastery was kept when the question “fractions0” was voided" in text
    assert "before a question was voided. It has slipped since." in text
    assert "earlier rule" not in text


def test_a_component_left_with_no_items_is_pointed_out_and_removed(stories, client, editor):
    api.set_component(course=COURSE, component="planned")
    for component in ("wrong", "fractions"):
        api.set_item(course=COURSE, item="fractions0", components=[component])
    for name in ("actions", "content"):
        [notice] = read(client, url(name)).select("form[action$='remove/']")
        assert "“wrong” is left with no questions" in words(notice)
        assert not notice.button
    assert client.post(notice["action"]).status_code == 403
    assert "is in use" in editor.post(url("remove_component", component="adding"), follow=True).text
    assert all("is removed" in editor.post(notice["action"], follow=True).text for _click in range(2))
    assert {each.key for each in api.get_components(course=COURSE)} == {"adding", "fractions", "planned"}
    api.undo_action(course=COURSE, action=latest())
    assert "wrong" in {each.key for each in api.get_components(course=COURSE)}


@pytest.mark.parametrize(
    ("change", "outdates"),
    [
        (lambda: api.void_item(course=COURSE, item="fractions0", reason="Typo"), True),
        (lambda: api.restart_class(**ON), True),
        (lambda: api.set_item(course=COURSE, item="fractions0", components=["adding"]), True),
        (lambda: api.undo_action(course=COURSE, action=latest()), True),
        (lambda: removal.delete(Component.objects.filter(key="adding")), True),
        (lambda: api.set_item(course=COURSE, item="unanswered", components=["adding"]), False),
        (lambda: api.grant_mastery(learner="worker", **ON), False),
        (lambda: api.set_rule(course=COURSE, criterion="ncc"), False),
    ],
)
def test_a_change_that_removes_answers_outdates_the_report(stories, tmp_path, change, outdates):
    imported(tmp_path, "ann,fractions,q,1\n")
    night()
    change()
    assert reports.latest(Course.objects.get()).outdated == outdates
    assert not night().outdated


def test_the_page_makes_as_many_queries_for_many_changes_as_for_few(stories, editor):
    def queries(rounds):
        for number in range(rounds):
            api.undo_action(course=COURSE, action=api.restart_class(**ON))
            api.void_item(course=COURSE, item=f"fractions{rounds + number}", reason="Typo")
            api.set_item(course=COURSE, item="adding0", components=[f"new{rounds + number}"])
            api.set_rule(course=COURSE, criterion="ncc", threshold=5 + rounds + number)
        changes(editor)
        with CaptureQueriesContext(connection) as captured:
            changes(editor)
        return len(captured)

    assert queries(2) == queries(4)


def test_a_restart_sent_twice_is_one_change_and_one_undo_takes_it_back(stories, client):
    address = url("restart_class", component="fractions")
    form = hidden(client.get(address)) | {"reason": "New term"}
    assert all("lost: 2" in client.post(address, form, follow=True).text for _click in range(2))
    client.post(undo_link(changes(client)[0]))
    assert progress("master").mastered
    for _opening in range(2):
        client.post(address, hidden(client.get(address)) | {"reason": "New term"})
    assert Action.objects.filter(kind="restart").count() == 3


def test_apply_sent_twice_reports_what_it_did_both_times(stories, editor):
    preview = editor.post(url("change_rule"), {"step": "preview", "criterion": "ncc", "criterion.ncc": 2})
    form = hidden(preview) | {"step": "apply"}
    first, second = (editor.post(url("change_rule"), form, follow=True) for _click in range(2))
    outcome = "The new rule is in force. Mastery gained: 1, lost: 0, kept: 0."
    assert [str(*each.context["messages"]) for each in (first, second)] == [outcome] * 2
    assert Action.objects.count() == 2


def test_an_upload_and_a_run_sent_twice_start_one_job_each(stories, admin_client):
    for _click in range(2):
        file = SimpleUploadedFile("quiz.csv", b"learner,item,score\nann,q,1\n")
        form = {"file": file, "kind": "answers", "course": Course.objects.get().pk}
        admin_client.post(reverse("admin:mastery_app_import_add"), form)
    for address, form in [
        (reverse("admin:mastery_app_report_run"), {}),
        (reverse("course_metrics:choices", args=[COURSE]), None),
    ]:
        if form is None:
            inputs = read(admin_client, address).select("input[type=number]")
            form = {each["name"]: 2 for each in inputs}
        assert len({admin_client.post(address, form)["Location"] for _click in range(2)}) == 1
    assert (Import.objects.count(), Job.objects.count()) == (1, 3)


@pytest.mark.django_db(transaction=True)
def test_two_clicks_at_the_same_moment_act_once(stories, instructor, client_for):
    address, clients = url("restart_class", component="fractions"), [client_for(instructor) for _ in range(4)]

    def click(client):
        try:
            return client.post(address, {"reason": "New term", "csrfmiddlewaretoken": "same"}).status_code
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(clients)) as pool:
        assert list(pool.map(click, clients)) == [302] * 4
    assert Action.objects.filter(kind="restart").count() == 1


def test_an_entry_says_why_it_has_no_undo(editor):
    api.set_item(course=COURSE, item="spare", components=["first"])
    api.set_item(course=COURSE, item="spare", components=["second"])
    assert "cannot be undone" not in words(changes(editor)[0])
    removal.delete(Course.objects.get(key=COURSE).items.filter(key="spare"))
    assert undo_link(entry := changes(editor)[0]) is None
    assert "cannot be undone" in words(entry)


def test_a_voiding_shows_all_that_clearing_the_box_would_take(editor):
    for threshold, learner in ((3, "ann"), (5, "bob")):
        api.set_rule(course=COURSE, criterion="ncc", threshold=threshold)
        answer(learner, "fractions", "1" * threshold)
    address = url("void_item", item="fractions0")
    assert stats(read(editor, address))["Keep it unless you clear the box"] == "2"
    editor.post(address, {"reason": "Faulty"})
    assert api.get_history(course=COURSE)[0].lost == 2
