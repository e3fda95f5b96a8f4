"""The entry points of pyproject.toml, through the real plug-in loader, on MariaDB as Open edX has MySQL."""

import os
import tomllib

import pytest

from tests.support.site import ROOT


@pytest.mark.standalone
def test_a_term_on_open_edx(make_site, tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = [f"{name} = {path}" for name, path in project["entry-points"]["lms.djangoapp"].items()]
    # The other two are plug-ins that need the real platform, and this hides their entry points.
    for name, entries in {"django_mastery": lines, "lti_consumer_xblock": [], "edx_toggles": []}.items():
        (metadata := tmp_path / f"{name}-0.dist-info").mkdir()
        (metadata / "METADATA").write_text(f"Name: {name}\nVersion: 0\n")
        (metadata / "entry_points.txt").write_text("\n".join(["[lms.djangoapp]", *entries]))
    site = make_site(
        "mariadb",
        migrate=False,
        DJANGO_SETTINGS_MODULE="tests.support.openedx.settings",
        PYTHONPATH=os.pathsep.join([str(tmp_path), str(ROOT)]),
        XDG_CACHE_HOME=str(tmp_path),
        TEST_HOST="plain",
    )
    site.manage("migrate", "--run-syncdb")

    seen, problems = site.python(
        "from tests.support.openedx import attempts, scenario\n"
        "print(json.dumps([scenario.run(), attempts.run()]))"
    )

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
    course, block = "/courses/course-v1:Org+Alg+2026", "block-v1:Org+Alg+2026+type@problem+block@p"
    assert seen["people"] == {
        "links": [f"{course}/jump_to/{block}", f"{course}/submission_history/ann/{block}"],
        "no link": None,
        "enrolled": ["ann", "idle"],
        "cohorts": {"Evening": ["ann"]},
        "taught": [[], ["course-v1:Org+Alg+2026", "from a file"]],
        "may change rules": [False, True],
        "keys": [True, False, True],
        "pages": [403, 403, 200, 200],
    }
    assert seen["settings"] == ["ACTIVE_DAYS", "HOST"]
    check_real_problems(problems)


def check_real_problems(seen):
    methods = ["last_score", "first_score", "highest_score", "average_score"]
    own = {"resets": [1, 1, 1, 1], "external": [1, 0.5], "counted-anew": [1, 1]}
    own |= {method: [0.5, 1, 0, 0, 1] for method in methods}
    grades = seen.pop("first version")
    assert (grades["resets"], grades["external"]) == ([1, 0] * 4, [0, 1, 0, 0.5])
    assert grades["highest_score"] == [0.5, 1, 1, 1, 0, 1]
    staff = {
        "rescored": [1, 1, 0],
        "if-higher": [1, 1, 1],
        "rescored-after-reset": [0, 1],
        "overridden": [0, 0.25],
        "overridden-unanswered": [1],
        "deleted": [1],
    }
    assert seen == {
        **dict.fromkeys(["live", "log", "both", "mended"], own),
        **dict.fromkeys(["staff", "staff, both"], staff),
        "late": {"late": [1]},
        "name": "Which letter?",
        "pending": 0,
    }
