"""The tutorial as it is written, in a new project outside the checkout, from a wheel and from a git URL."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig

import pytest
from bs4 import BeautifulSoup

from tests.support import assistments, manual, plain
from tests.support.site import ROOT

pytestmark = pytest.mark.standalone

SCORES = [[1] * 8 + [0, 1], [0, 0] + [1] * 9, [1, 0, 1, 0]]

TUTORIAL = "docs/tutorial.md"

# The tutorial's steps in a browser. It prints the page at which each one ends.
BROWSE = """
import io, json
from bs4 import BeautifulSoup
from django.core.management import call_command
from django.test import Client

def page(response):
    assert response.status_code == 200
    return BeautifulSoup(response.text, "html.parser")

def sign_in(address, name):
    form = client.get(address, follow=True)
    assert page(form).select("input[name=password]")
    address = "?".join([form.request["PATH_INFO"], form.request["QUERY_STRING"]])
    return page(client.post(address, dict(username=name, password="tutorial"), follow=True))

def follow(shown, label):
    return page(client.get(shown.find("a", string=label)["href"]))

call_command("check", fail_level="WARNING", stdout=io.StringIO())
client = Client(HTTP_HOST="127.0.0.1:8000")
practice, own_page, login = {addresses}
pages = [sign_in(practice, "learner")]
pages += [page(client.post(practice, dict(product=each), follow=True)) for each in {answers}][-1:]
pages += [page(client.get(own_page)), follow(follow(sign_in(login, "teacher"), "Times tables"), "Grades")]
print(json.dumps([" ".join(each.text.split()) for each in pages]))
"""

REPORT = """
import io, json
from django.contrib.auth.models import User
from django.contrib.staticfiles import finders
from django.core.management import call_command
from django.test import Client
from mastery_app import api
import mastery_app
assert "site-packages" in mastery_app.__file__, mastery_app.__file__
assert finders.find("mastery_app/mastery.css")
call_command("mastery_import", "{path}", "--course", "{course}", stdout=io.StringIO())
call_command("mastery_nightly", "--course", "{course}", verbosity=0)
rows = io.StringIO()
call_command("mastery_export", "effort-score", course="{course}", format="json", stdout=rows)
api.add_instructor(user=(teacher := User.objects.get(username="teacher")), course="{course}")
client = Client(HTTP_HOST="localhost")
client.force_login(teacher)
assert client.get("/metrics/courses/{course}/").status_code == 200
print(json.dumps([json.loads(rows.getvalue()), client.get("/mastery/courses/{course}/").text]))
"""


class Project:
    def __init__(self, folder):
        self.folder, self.python = folder, folder / "venv/bin/python"
        self.environment = {
            k: v for k, v in os.environ.items() if not k.startswith(("DJANGO_", "PYTHONPATH"))
        } | {
            "PATH": os.pathsep.join(
                [str(self.python.parent), sysconfig.get_path("scripts"), os.environ["PATH"]]
            )
        }

    def run(self, *command):
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def shell(self, code):
        return json.loads(self.run(self.python, "manage.py", "shell", "-v0", "-c", code))

    def follow_tutorial(self):
        """Write its files and run its commands, but for installing and serving."""
        for language, code in re.findall(r"(?s)```(sh|python|django)\n(.*?)```", manual.text(TUTORIAL)):
            if language != "sh":
                with (self.folder / code.split()[1]).open("a", encoding="utf-8") as file:
                    file.write(code.partition("\n")[2])
            elif not re.search("pip install|runserver", code):
                self.run("sh", "-ec", code)

    def report_on(self, path, course):
        """The rows at the default threshold by component, and the instructor's page."""
        rows, page = self.shell(REPORT.format(path=path, course=course))
        at_default = {row["component"]: row for row in rows if row["threshold"] == 0.9}
        return at_default, BeautifulSoup(page, "html.parser")


@pytest.fixture(scope="module", params=["wheel", "git"])
def project(request, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp(request.param))
    # A repository of the files as they are now, committed or not.
    source = project.folder / "source"
    for name in project.run("git", "-C", ROOT, "ls-files", "-co", "--exclude-standard").splitlines():
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    if request.param == "wheel":
        project.run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", source)
        [package] = project.folder.glob("dist/*.whl")
    else:
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        for command in (["init"], ["add", "."], [*author, "commit", "-m", "Everything"]):
            project.run("git", "-C", source, *command)
        package = f"git+{source.as_uri()}"

    # The dependencies are borrowed from this environment, so that the test needs no network.
    project.run(sys.executable, "-m", "venv", "--without-pip", "venv")
    [packages] = project.folder.glob("venv/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    project.run(project.python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "-I", package)
    shutil.rmtree(source)
    assert {path.name for path in packages.iterdir() if not path.suffix} == {"mastery_app", "course_metrics"}

    shipped = set(packages.glob("*/migrations/*.py"))
    project.follow_tutorial()
    assert set(packages.glob("*/migrations/*.py")) == shipped  # `makemigrations` found none missing
    return project


def test_the_tutorial_leads_to_a_grade_and_a_file_to_a_report(project):
    """One test, because each worker that gets a test of its own installs the project again."""
    steps = re.findall(r"(?m)^\d\. (.*(?:\n   .*)*)", manual.text(TUTORIAL))
    addresses = re.findall(r"<http://127.0.0.1:8000(.*?)>", "".join(steps))
    pages = project.shell(BROWSE.format(addresses=addresses, answers=re.findall(r"\d+", steps[1])))
    for step, page in zip(steps, pages, strict=True):
        [promised] = re.findall('"(.*?)"', step)
        assert promised in page

    [session] = manual.examples(TUTORIAL, "console")
    command, _, output = session.removeprefix("$ ").partition("\n")
    assert project.run("sh", "-c", command) == output

    with (path := project.folder / "answers.csv").open("w", newline="") as file:
        rows = [
            (learner, "sums", item, score)
            for learner, own in enumerate(SCORES)
            for item, score in enumerate(own)
        ]
        csv.writer(file).writerows([("learner", "component", "item", "score"), *rows])
    rows, page = project.report_on(path, "maths")
    found = [rows["sums"][name] for name in ("reached", "scored", "effort", "score")]
    assert found == pytest.approx(list(plain.effort_and_score(SCORES, "ema", {"alpha": 0.7}, 0.9)))
    assert page.select(".mastery-chart canvas")


def test_a_real_log_becomes_a_report(project, real_data):
    rows, page = project.report_on(real_data / assistments.FILE, "real")
    assistments.assert_agrees(rows.values(), real_data)
    assert len(page.select(".mastery-chart canvas")) >= 2
    cells = {next(cell.stripped_strings, "") for cell in page.select("td")}
    for _learners, reached, scored, effort, _score in assistments.figures(real_data).values():
        assert {str(reached), str(scored), f"{effort:.1f}"} <= cells


def test_the_readme_installs_as_the_tutorial_does():
    lines = manual.files("README.md")["settings.py"].replace("# urls.py", "").splitlines()
    assert set(lines) <= set("".join(manual.examples(TUTORIAL)).splitlines())
