"""The README's installation, in a new project outside the checkout, from a wheel and from a git URL."""

import csv
import json
import os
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

OPEN_REPORT = """
from django.contrib.auth.models import User
from django.contrib.staticfiles import finders
from django.test import Client
from mastery_app import api
import mastery_app
assert "site-packages" in mastery_app.__file__, mastery_app.__file__
assert finders.find("mastery_app/mastery.css")
teacher, _ = User.objects.get_or_create(username="teacher")
api.add_instructor(user=teacher, course="{course}")
client = Client(HTTP_HOST="localhost")
client.force_login(teacher)
assert client.get("/metrics/courses/{course}/").status_code == 200
print(client.get("/mastery/courses/{course}/").text)
"""


class Project:
    def __init__(self, folder):
        self.folder, self.python = folder, folder / "venv/bin/python"
        self.environment = {
            k: v for k, v in os.environ.items() if not k.startswith(("DJANGO_", "PYTHONPATH"))
        }

    def run(self, *command):
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def manage(self, *arguments):
        return self.run(self.python, "manage.py", *arguments)

    def report_on(self, path, course):
        """The rows at the default threshold by component, and the instructor's page."""
        self.manage("mastery_import", path, "--course", course)
        self.manage("mastery_nightly", "--course", course)
        rows = json.loads(
            self.manage("mastery_export", "effort-score", "--course", course, "--format", "json")
        )
        page = BeautifulSoup(
            self.manage("shell", "-v0", "-c", OPEN_REPORT.format(course=course)), "html.parser"
        )
        return {row["component"]: row for row in rows if row["threshold"] == 0.9}, page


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

    project.run(project.python, "-m", "django", "startproject", "school", ".")
    for name, code in readme_installation().items():
        with (project.folder / "school" / name).open("a") as file:
            file.write(code)
    assert "no issues" in project.manage("check", "--fail-level", "WARNING")
    project.manage("migrate")
    project.manage("makemigrations", "--check", "--dry-run")
    return project


def readme_installation():
    block = manual.files("README.md")["settings.py"]
    return dict(zip(["settings.py", "urls.py"], block.split("# urls.py"), strict=True))


def test_a_file_of_answers_becomes_a_report(project):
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
    assert page.select(".mastery-chart svg")


def test_a_real_log_becomes_a_report(project, real_data):
    rows, page = project.report_on(real_data / assistments.FILE, "real")
    assistments.assert_agrees(rows.values(), real_data)
    assert len(page.select(".mastery-chart svg")) >= 2
    cells = {next(cell.stripped_strings, "") for cell in page.select("td")}
    for _learners, reached, scored, effort, _score in assistments.figures(real_data).values():
        assert {str(reached), str(scored), f"{effort:.1f}"} <= cells
