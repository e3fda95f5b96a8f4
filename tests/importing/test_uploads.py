"""Importing in the admin."""

import json
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from mastery_app import api
from mastery_app.importers import uploads
from mastery_app.models import Answer, Course, Import, Job, UploadPart
from tests.importing import samples
from tests.importing.stored import attempts

FILE = "learner,component,item,score\nann,<b>add</b>,q1,1\nbob,add,q1,\n"


def url(view, *args):
    return reverse(f"admin:mastery_app_import_{view}", args=args)


@pytest.fixture
def staff(make_user, client_for):
    """`staff("add_import")` is the client of a new member of staff with those permissions."""
    return lambda *names: client_for(make_user(is_staff=True, permissions=names))


@pytest.fixture
def post(django_capture_on_commit_callbacks):
    def run(client, address, **data):
        with django_capture_on_commit_callbacks(execute=True):
            response = client.post(address, data)
        return client.get(response.url) if response.status_code == 302 else response

    return run


@pytest.fixture
def upload(db, post):
    api.set_course(course="alg", name="Algebra")

    def run(client, content=FILE, **data):
        given = {"kind": "answers", "course": Course.objects.get(key="alg").pk} | data
        return post(client, url("add"), file=SimpleUploadedFile("marks.csv", content.encode()), **given)

    return run


def test_check_import_and_undo_in_a_browser(page, sign_in, live_server, make_user, tmp_path):
    (path := tmp_path / "marks.csv").write_text(FILE.replace("learner", "Student"))
    sign_in(make_user(is_staff=True, is_superuser=True))
    page.goto(live_server.url + url("changelist"))
    page.get_by_role("link", name="Import a file").click()
    page.set_input_files("#id_file", path)
    page.fill("#id_new_course", "alg")
    page.get_by_text("If the file needs explaining").click()
    page.fill("#id_columns", "learner=Student")
    page.get_by_role("button", name="Check the file").click()
    assert page.get_by_role("row", name="No score").inner_text().split() == ["No", "score", "3", "1"]
    assert not Answer.objects.exists()
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("link", name="Undo").click()
    assert attempts() == {("ann", "<b>add</b>"): 1}
    assert not UploadPart.objects.exists()
    page.get_by_role("button", name="Undo the import").click()
    page.get_by_text("Undone.").wait_for()
    assert not Answer.objects.exists()


def test_being_staff_grants_nothing(staff, upload, post):
    upload(staff("add_import"), **{"import": "1"})
    record, client = Import.objects.get(), staff("view_course")
    for address in (url("changelist"), url("add"), url("setup"), url("change", record.pk), url("change", 0)):
        assert (client.get(address).status_code, client.post(address).status_code) == (403, 403)
    for names in (["view_import"], ["view_import", "add_import"]):
        assert post(staff(*names), url("change", record.pk), step="undo").status_code == 403
    assert staff("add_import").get(url("change", record.pk)).status_code == 403
    assert Answer.objects.exists()


def test_rules_accounts_and_courses_take_their_own_permissions(staff, upload, make_user):
    make_user("ann")
    client = staff("add_import")
    assert "valid choice" in upload(client, samples.CANVAS, kind="setup").text
    assert "Import it as “Components" in upload(client, samples.CANVAS, **{"import": "1"}).text
    assert "Choose one course" in upload(client, course="", new_course="mine").text
    assert "valid choice" in upload(client, match="username").text
    upload(client, match="none", **{"import": "1"})
    assert Answer.objects.get().learner.user is None


def test_a_bad_file_is_explained_as_text_and_not_kept(staff, upload):
    page = upload(staff("add_import"), FILE + "al,add,q1,<i>\n").text
    assert "Row 4, column “score”" in page
    assert "&lt;i&gt;" in page
    assert not UploadPart.objects.exists()


def test_a_file_over_the_limit_is_refused(staff, upload, settings):
    settings.MASTERY = {"MAX_UPLOAD_MB": 1}
    assert "larger than the limit of 1 MB" in upload(staff("add_import"), FILE + "\n" * (1 << 20)).text
    assert not Import.objects.exists()


def test_an_upload_is_discarded_on_request_or_after_a_day(staff, upload, post):
    client = staff("add_import")
    upload(client)
    post(client, url("change", Import.objects.get().pk), step="discard")
    assert not Import.objects.exists()
    upload(client)
    uploads.discard_stale()
    assert UploadPart.objects.exists()
    Import.objects.update(created_at=timezone.now() - timedelta(hours=25))
    uploads.discard_stale()
    assert not UploadPart.objects.exists()


@pytest.mark.parametrize("is_used", [False, True])
def test_a_discarded_upload_takes_its_new_course_along_unless_that_is_in_use(staff, upload, post, is_used):
    client = staff("add_import", "add_course")
    upload(client, course="", new_course="new")
    if is_used:
        api.enrol(learner="ann", course="new")
    post(client, url("change", Import.objects.get().pk), step="discard")
    assert Course.objects.filter(key="new").exists() == is_used


@pytest.mark.parametrize("button", ["check", "import"])
def test_a_refused_upload_creates_no_course(staff, upload, button):
    client = staff("add_import", "add_course")
    page = upload(client, FILE + "al,add,q1,7\n", course="", new_course="new", **{button: "1"})
    assert "Row 4, column “score”" in client.get(page.url).text
    assert (Course.objects.count(), Import.objects.count(), UploadPart.objects.count()) == (1, 0, 0)


def test_a_new_course_whose_key_exists_is_refused(staff, upload):
    assert (
        "has this key already" in upload(staff("add_import", "add_course"), course="", new_course="alg").text
    )
    assert not Import.objects.exists()


def test_a_job_delivered_twice_imports_once(staff, upload):
    upload(staff("add_import"), **{"import": "1"})
    assert uploads.carry_out(Job.objects.get()) == "Imported"
    assert Answer.objects.count() == 1


def test_a_setup_is_downloaded(staff, load):
    load(samples.SETUP)
    client = staff("view_import", "view_component", "view_item", "view_rule")
    response = client.get(url("setup"), {"course": Course.objects.get().pk})
    assert json.loads(response.content)["prerequisites"] == {"area": ["pi"]}


@pytest.mark.standalone
def test_a_worker_imports_an_upload_and_its_progress_is_seen_meanwhile(make_site):
    site = make_site("postgresql", broker=True)
    with site.worker():
        found = site.python("""
            import time, tests.support.celery_app
            from django.core.files.base import ContentFile
            from mastery_app.importers import options
            from mastery_app.importers import uploads
            from mastery_app.catalog import setup
            rows = "".join(f"learner{n % 5000},c{n % 7},q{n % 11},1\\n" for n in range(70_000))
            file = ContentFile(("learner,component,item,score\\n" + rows).encode(), "answers.csv")
            course = setup.in_course("c", lambda course: course)
            uploads.start(uploads.keep(file, course.key, "answers", options.Options(), None), "import", None)
            parts, seen = models.imports.UploadPart.objects.count(), set()
            for _ in range(2000):
                job = models.Job.objects.get()
                seen.add((job.share_done, models.Answer.objects.count()))
                if job.finished_at:
                    break
                time.sleep(0.05)
            print(json.dumps([job.message, parts, sorted(seen)]))
        """)
    message, parts, seen = found
    assert (message, parts) == ("Imported", 2)
    assert {answers for _share, answers in seen} == {0, 70_000}
    assert any(0.3 < share < 1 for share, _answers in seen)
