"""An instructor uploads a file into their own course."""

import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from mastery_app import api
from mastery_app.models import Answer, Course, Import, Instructor, UploadPart
from tests.importing import layouts, samples
from tests.importing.stored import answers, attempts, tags

UNFAMILIAR = "Kind,Klasse,Kürzen,Erweitern,Jahre\nann,7b,1,4,12\nZoë <b>,7b,0,2,13\n"


def url(name, **arguments):
    return reverse(f"mastery_app:{name}", kwargs={"course": "alg", **arguments})


@pytest.fixture
def teacher(make_user):
    api.enrol(user=make_user("ann"), course="alg")
    user = make_user("teacher")
    Instructor.objects.create(course=Course.objects.get(), user=user, may_change_rules=True)
    return user


@pytest.fixture
def visit(teacher, client_for, django_capture_on_commit_callbacks):
    class Visit:
        client = client_for(teacher)

        def post(self, address, data):
            with django_capture_on_commit_callbacks(execute=True):
                response = self.client.post(address, data)
            self.address = response.url if response.status_code == 302 else address
            response = self.client.get(response.url) if response.status_code == 302 else response
            self.soup = BeautifulSoup(response.text, "html.parser")
            return " ".join(self.soup.get_text(" ").split())

        def upload(self, content):
            content = content.encode() if isinstance(content, str) else content
            return self.post(url("uploads"), {"file": SimpleUploadedFile("marks.csv", content)})

        def fields(self):
            found = {field["name"]: field.get("value", "") for field in self.soup.select("form input[name]")}
            for field in self.soup.select("form select"):
                found[field["name"]] = (field.select_one("[selected]") or field.option)["value"]
            return found

        def press(self, step, **changes):
            return self.post(self.address, self.fields() | changes | {"step": step})

    return Visit()


@pytest.mark.standalone
def test_a_sheet_with_unfamiliar_headings_is_mapped_in_a_browser(
    page, sign_in, live_server, teacher, tmp_path
):
    (path := tmp_path / "Brüche.csv").write_text(UNFAMILIAR, encoding="utf-8")
    sign_in(teacher)
    page.goto(live_server.url + url("course_report"))
    page.get_by_role("navigation").get_by_role("link", name="Import").click()
    page.set_input_files("#id_file", path)
    page.get_by_role("button", name="Continue").click()
    assert page.get_by_role("row", name="Erweitern").get_by_role("listitem").all_inner_texts() == ["4", "2"]
    page.get_by_label("What “Kind” holds").select_option(label="Learner: id, email or name")
    assert page.get_by_label("What “Jahre” holds").input_value() == "question"
    page.get_by_label("What “Jahre” holds").select_option(label="Do not import")
    page.get_by_label("Points for “Erweitern”").fill("4")
    page.get_by_label("Topic", exact=True).fill("Fractions")
    page.get_by_role("button", name="Check the file").click()
    page.get_by_text("Nothing is imported yet").wait_for()
    figures = " ".join(page.locator(".mastery-stats").inner_text().split())
    assert figures == "Learners matched 1 Learners not matched 1 Questions 2 Topics 1 New answers 4"
    assert not Answer.objects.exists()
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("link", name="See the class").click()
    page.get_by_role("row", name="Zoë <b>").wait_for()
    assert page.url.endswith(url("grid"))
    assert answers("item__key", "score").count(("Erweitern", 0.5)) == 1
    assert Answer.objects.exclude(learner__user=None).count() == 2
    assert not UploadPart.objects.exists()


def test_a_teachers_own_headings_need_no_change(visit):
    text = visit.upload(
        "Student,Topic,Question,Correct,Date\nann,add,q1,1,14/03/2024\nbob,add,q1,0,15/03/2024\n"
    )
    assert [visit.fields()[f"role{n}"] for n in range(5)] == ["learner", "component", "item", "score", "time"]
    assert "Who is not matched bob You" in text
    assert "Imported." in visit.press("import")
    assert attempts() == {("ann", "add"): 1, ("bob", "add"): 1}
    assert "Would lose it" in visit.client.get(visit.address + "?undo").text
    assert "Undone." in visit.press("undo")
    assert not Answer.objects.exists()


def test_only_what_was_checked_is_imported(visit):
    visit.upload(layouts.moodle({"ann@example.org": [1, 2, 4]}))
    text = visit.press("import", role10="", quiz="Sums")
    assert "New answers 2" in text
    assert "checked again and is not imported yet" in text
    assert not Answer.objects.exists()
    assert (visit.fields()["role10"], visit.fields()["quiz"]) == ("", "Sums")
    visit.press("import")
    assert answers("item__key") == [("Sums: Q. 1",), ("Sums: Q. 2",)]


def test_a_refusal_keeps_the_file_and_shows_the_option_that_settles_it(visit):
    text = visit.upload("learner,item,component,score\nann,q1,Brüche,1\n".encode("cp1252"))
    assert "Row 2, column “component”" in text
    assert "--encoding" not in text
    assert not visit.soup.select_one("#id_encoding").find_parent("details")
    visit.press("check", encoding="cp1252")
    visit.press("import")
    assert attempts() == {("ann", "Brüche"): 1}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"role1": "learner"}, "Only one column can be"),
        ({"role1": "score"}, "cannot have both"),
        ({"role0": ""}, "who the learner is"),
        ({"role2": "", "role3": "", "role4": ""}, "columns with the marks"),
        ({"time_zone": "Mars"}, "Expected a time zone"),
        ({"match": "username"}, "valid choice"),
    ],
)
def test_choices_that_make_no_sense_are_explained(visit, changes, message):
    visit.upload(UNFAMILIAR)
    assert message in visit.press("check", **changes)


def test_two_columns_with_one_heading_are_told_apart(visit):
    assert "Two columns have this name" in visit.upload("learner,item,score,score\nann,q1,0,1\n")
    visit.press("check", role0="learner", role1="item", role3="score")
    visit.press("import")
    assert answers("score") == [(1,)]


def test_tags_and_discarding(visit):
    visit.upload("Aufgabe,add,halve\nq1,x,\nq2,,x\n")
    visit.press("check", role0="item", role1="tags", role2="tags")
    visit.press("import")
    assert tags() == {"q1": {"add"}, "q2": {"halve"}}
    assert "imported in the site's admin" in visit.upload(samples.SETUP)
    visit.press("import")
    visit.press("discard")
    assert (Import.objects.count(), UploadPart.objects.count(), len(tags())) == (1, 0, 2)


def test_only_those_who_may_change_the_set_up_of_this_course_upload(visit, make_user, client_for):
    visit.upload(UNFAMILIAR)
    reader, colleague = make_user(is_staff=True), make_user()
    Instructor.objects.create(course=Course.objects.get(), user=reader)
    Instructor.objects.create(course=Course.objects.get(), user=colleague, may_change_rules=True)
    for address in (url("uploads"), visit.address):
        assert client_for(reader).get(address).status_code == 403
        assert client_for(reader).post(address, {"step": "discard"}).status_code == 403
    assert client_for(colleague).get(visit.address).status_code == 404
    assert "marks.csv" not in client_for(colleague).get(url("uploads")).text
    assert "marks.csv" in visit.client.get(url("uploads")).text


def test_only_topics_are_suggested_for_a_files_answers(visit):
    for key in ("adding", "dropped"):
        api.set_component(course="alg", component=key, parent="numbers")
    api.remove_components(course="alg", components=["dropped"])
    visit.upload(UNFAMILIAR)
    assert [option["value"] for option in visit.soup.select("datalist option")] == ["adding"]
