"""The manual's recipes, beside the real packages. Three correct answers in a row are mastery."""

import pytest

from tests.support import manual


@pytest.mark.parametrize("recipe", ["lms_lite", "quiz_block"])
def test_an_adapter_takes_under_25_lines(recipe):
    assert len(manual.source(f"recipes/{recipe}.py").splitlines()) < 25


def after(scores, in_a_row):
    return {"scores": scores, "bar": in_a_row / 3, "mastered": in_a_row == 3}


@pytest.mark.standalone
def test_answers_given_through_the_host_move_the_bar(make_site):
    site = make_site(DJANGO_SETTINGS_MODULE="tests.support.third_party.settings", TEST_HOST="plain")
    lms_lite, quiz_block = site.python("""
        from tests.support.third_party import scenarios
        print(json.dumps([scenarios.run(scenarios.lms_lite), scenarios.run(scenarios.quiz_block)]))
    """)
    sound = {"backfill is the same": True, "failed calls": 0}
    first_time = [after([0], 0), after([0, 1], 1), after([0, 1, 1], 2)]
    changed = [after([1, 1, 1], 3), after([1, 0, 1], 1), after([1, 0, 1], 1)]
    assert lms_lite == {"live": first_time + changed, **sound}
    assert quiz_block == {"live": [after([1, 0], 0), after([1, 1], 2)], **sound}
