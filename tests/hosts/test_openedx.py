"""The entry points of pyproject.toml, through the real plug-in loader, on MariaDB as Open edX has MySQL."""

import os
import tomllib

import pytest

from tests.support.site import ROOT


@pytest.mark.standalone
def test_a_term_on_open_edx(make_site, tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = [f"{name} = {path}" for name, path in project["entry-points"]["lms.djangoapp"].items()]
    (metadata := tmp_path / "django_mastery-0.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: django-mastery\nVersion: 0\n")
    (metadata / "entry_points.txt").write_text("\n".join(["[lms.djangoapp]", *lines]))
    site = make_site(
        "mariadb",
        migrate=False,
        DJANGO_SETTINGS_MODULE="tests.support.openedx.settings",
        PYTHONPATH=os.pathsep.join([str(tmp_path), str(ROOT)]),
        XDG_CACHE_HOME=str(tmp_path),
        TEST_HOST="plain",
    )
    site.manage("migrate", "--run-syncdb")

    seen = site.python("from tests.support.openedx import scenario; print(json.dumps(scenario.run()))")

    first_two = [["p1", 0], ["p2", 1]]
    assert seen["scores"] == {
        "answered": [*first_two, ["p1", 0.5]],
        "no points": [*first_two, ["p1", 0.5]],
        "rescored": [*first_two, ["p1", 1]],
        "overridden on the second try": [*first_two, ["p1", 0.25]],
        "reset": [["p2", 1]],
        "after the reset": [["p2", 1], ["p1", 1]],
        "attempts": 1,
        "pending": 0,
    }
    assert seen["people"] == {
        "enrolled": ["ann"],
        "cohorts": {"Evening": ["ann"]},
        "taught": [[], ["course-v1:Org+Alg+2026", "from a file"]],
        "may change rules": [False, True],
        "pages": [403, 403, 200, 200],
    }
    assert seen["settings"] == ["ACTIVE_DAYS", "HOST"]
