import re

import jinja2
import pytest
from django.contrib.auth.models import AnonymousUser
from django.db import connection
from django.template import Context, Template
from django.test.utils import CaptureQueriesContext
from django.utils import translation

from mastery_app import api

BAR = '{% mastery_bar "alg" "a" %}'


def values(html):
    return re.findall(r'<progress max="100" value="([^"]*)"', html)


def test_a_bar_fills_and_counts_down_to_mastery(answer, render):
    assert values(render(BAR)) == ["0"]
    assert "7 correct answers in a row to master this" in render(BAR)
    answer("a", "1011")  # an estimate of 0.6129, then 0.729, 0.810, 0.867 and 0.907
    assert values(render(BAR)) == ["68"]
    assert "4 more correct answers in a row to master this" in render(BAR)
    answer("a", "111")
    assert "1 more correct answer to master this" in render(BAR)
    answer("a", "1")
    assert "mastery-bar--mastered" in render(BAR)
    answer("a", "000")
    assert values(render(BAR)) == ["100"]
    assert "has slipped since. 3 correct answers in a row to catch up." in render(BAR)


def test_levels_are_marked_with_a_decimal_point_in_every_locale(answer, render):
    levels = {"Familiar": 0.5, "Proficient": 0.8, "Expert": 0.98}
    api.set_rule(course="alg", criterion="ema", threshold=0.9, levels=levels)
    answer("a", "11")
    with translation.override("cs"):
        html = render(BAR)
    assert re.findall(r'<rect x="([^"]*)"', html) == ["55.6%", "88.9%"]
    assert values(html) == ["56"]
    assert '"mastery-badge">Familiar<' in html
    assert "style=" not in html


def test_the_count_is_not_promised_where_speed_counts(answer, render):
    api.set_rule(course="alg", criterion="ema", threshold=0.5, values={"response_time": {"median": 10}})
    assert "At least 2 correct answers in a row" in render(BAR)


def test_an_anonymous_visitor_gets_nothing(render, answer, django_assert_num_queries):
    answer("a", "1")
    source = BAR + '{% mastery_bars "alg" %}{% mastery_next_up "alg" %}'
    with django_assert_num_queries(0):
        assert render(source, AnonymousUser()) == ""
        assert Template("{% load mastery %}" + source).render(Context()) == ""
        assert render('{% mastery_unlocked "alg" "a" %}', AnonymousUser()) == "False"
        assert render('{% mastery_bar "alg" "a" user=nobody %}') == ""


def test_someone_elses_bar_neither_links_nor_refreshes_to_the_viewers(render, answer, user, make_user):
    answer("a", "1")
    html = render('{% mastery_bar "alg" "a" user=other live=True %}', make_user(), other=user)
    assert values(html) == ["33"]
    assert "<a " not in html
    assert "data-mastery-refresh" not in html


@pytest.mark.parametrize(
    "source",
    [
        '{% mastery_bars "alg" %}',
        '{% for key in keys %}{% mastery_bar "alg" key %}{% mastery_bar "alg" key|add:"new" %}{% endfor %}',
        '{% for key in keys %}{% mastery_unlocked "alg" key %}{% endfor %}',
        '{% mastery_next_up "alg" %}',
    ],
)
def test_queries_do_not_grow_with_the_course(render, answer, three_in_a_row, settings, source):
    settings.MASTERY = {"REVIEW": True}
    counts = []
    for size in (3, 12):
        keys = [f"c{number}" for number in range(size)]
        for key in keys:
            answer(key, "111", days=30)
            answer(key, "1", days=20)
        with CaptureQueriesContext(connection) as queries:
            assert render(source, keys=keys).count("mastery.css") <= 1
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_hidden_component_looks_the_same_whatever_is_answered(quiz_host, render, answer, three_in_a_row):
    api.set_prerequisites(course="alg", component="after", requires=["secret"])
    source = '{% mastery_bar "alg" "secret" %}{% mastery_bars "alg" %}{% mastery_next_up "alg" %}'
    source += '{% mastery_unlocked "alg" "after" %}'
    before = render(source)
    answer("secret", "111")
    assert render(source) == before
    assert "Your progress is hidden for now." in before


@pytest.mark.urls("django.contrib.auth.urls")
def test_a_site_without_our_pages_still_gets_its_bar(render, answer):
    answer("a", "1")
    assert values(render(BAR)) == ["33"]


def test_names_stay_text(render, answer):
    api.set_rule(course="alg", criterion="ema", levels={"<i>": 0.2})
    api.set_component(course="alg", component='a/"b', name='<b>"x"</b>')
    answer('a/"b', "1")
    html = render('{% mastery_bars "alg" live=True %}{% mastery_next_up "alg" %}')
    assert "&lt;b&gt;&quot;x&quot;" in html
    assert not re.search('<b>|<i>|"b', html)


def test_python_gives_another_engine_the_same_bar(render, answer, user):
    answer("a", "11")
    template = jinja2.Template('{{ bar(user=user, course="alg", component="a") }}', autoescape=True)
    assert template.render(bar=api.render_bar, user=user) == render(BAR)
    assert values(api.render_bars(user=user.pk, course="alg", components=["new", "a"])) == ["0", "56"]
