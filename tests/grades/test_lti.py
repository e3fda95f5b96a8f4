import json

import pytest


@pytest.mark.standalone
def test_the_recipe_delivers_scores_to_a_platform(make_site):
    site = make_site(migrate=False, DJANGO_SETTINGS_MODULE="tests.grades.lti.settings", NO_PROXY="127.0.0.1")
    assert json.loads(site.run("-m", "tests.grades.lti.scenario").stdout) == {
        "pages": [[200, "/mastery/courses/lti:1/"], [200, "/mastery/me/lti:1/"]],
        "columns": ["Mastery"],
        "while down": ["s-1", 75, 100],
        "scores": [["s-1", 0, 100], ["s-1", 75, 100], ["s-1", 100, 100], ["s-1", None, None]],
    }
