import pytest

from mastery_app import api
from tests.instructors.classes import COURSE, answer, night, read, rows, simulated, to_do, url, words
from tests.support.commands import export


def test_each_kind_of_learning_curve_gets_its_verdict(client):
    simulated([(-1, 0.4), (0, 0), (3, 0.1), (-2.5, 0.15), (0.7, 0)], learners=300, course=COURSE)
    answer("learner0", "new", "0101")
    night()
    assert [row[:2] for row in rows(read(client, url("content")), "#mastery-curves")[1:]] == [
        ["component1", "Hard, and no learning"],
        ["component3", "Still hard"],
        ["component4", "No learning"],
        ["component2", "Too easy"],
        ["component0", "Good"],
        ["new", "Too little data"],
    ]
    points = [row for row in export("learning-curves") if row["component"] == "component0"]
    assert [(point["answer"], point["learners"]) for point in points] == [(n, 300) for n in range(1, 13)]
    assert all(abs(point["observed"] - point["expected"]) < 0.08 for point in points)


@pytest.mark.standalone
def test_the_hardest_topic_is_not_called_good_because_practice_helps(client):
    simulated([(-2, 0.32), (0, 0.25)], course=COURSE)
    night()
    assert [row["verdict"] for row in export("content-health")] == ["good", "good"]
    assert any(
        line.startswith("Look at how component0 is taught Hard, but improving") for line in to_do(client)
    )
    for address in (url("course_report"), url("content"), url("component", component="component0")):
        badges = read(client, address).select(".mastery-badge--warning")
        assert [words(badge) for badge in badges] == ["Hard, but improving"], address
    assert rows(read(client, url("content")), "#mastery-curves")[2][:2] == ["component1", "Good"]
    assert "Modelled: learners get about" in words(read(client, url("component", component="component0")))
    assert "after practice are modelled" in words(read(client, url("content")))


class LinkingHost(api.Host):
    def item_url(self, course, item):
        return f"/{course.key}/questions/{item}/"


@pytest.mark.standalone
def test_a_question_links_to_the_host(stories, client, settings):
    settings.MASTERY = {"HOST": f"{__name__}.LinkingHost"}
    link = read(client, url("component", component="adding")).select_one("#mastery-questions tbody th a")
    assert link["href"] == "/alg/questions/adding0/"


def test_a_flipped_key_is_flagged_until_the_item_is_voided(client):
    simulated([(0, 0.2)], flipped=[5], course=COURSE)
    night()
    assert [row["item"] for row in export("items") if row["suspect"]] == ["item5"]
    assert "Check the answer key of “item5”" in words(read(client, url("course_report")))
    assert rows(read(client, url("content")))[1][:3] == ["item5", "component0", "150"]
    assert rows(read(client, url("content")), ".mastery-research")[1][2].startswith(
        "Stronger learners do worse"
    )
    api.void_item(course=COURSE, item="item5", reason="Wrong key")
    assert "item5" not in words(read(client, url("course_report"))) + words(read(client, url("content")))
    assert "Voided" in words(read(client, url("component", component="component0")))
