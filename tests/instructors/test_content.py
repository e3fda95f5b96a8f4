from mastery_app import api
from tests.instructors.classes import COURSE, answer, night, read, rows, simulated, url, words
from tests.support.commands import export


def test_each_kind_of_learning_curve_gets_its_verdict(client):
    simulated([(-1, 0.3), (0, 0), (3, 0.1), (-2.5, 0.15)], learners=300, course=COURSE)
    answer("learner0", "new", "0101")
    night()
    assert [row[:2] for row in rows(read(client, url("content")), "#mastery-curves")[1:]] == [
        ["component1", "No learning"],
        ["component3", "Still hard"],
        ["component2", "Too easy"],
        ["component0", "Good"],
        ["new", "Too little data"],
    ]
    points = [row for row in export("learning-curves") if row["component"] == "component0"]
    assert [(point["answer"], point["learners"]) for point in points] == [(n, 300) for n in range(1, 13)]
    assert all(abs(point["observed"] - point["expected"]) < 0.08 for point in points)


def test_a_flipped_key_is_flagged_until_the_item_is_voided(client):
    simulated([(0, 0.2)], flipped=[5], course=COURSE)
    night()
    assert [row["item"] for row in export("items") if row["suspect"]] == ["item5"]
    assert "The answer key of “item5”" in words(read(client, url("course_report")))
    assert rows(read(client, url("content")))[1][:3] == ["item5", "component0", "150"]
    api.void_item(course=COURSE, item="item5", reason="Wrong key")
    assert "item5" not in words(read(client, url("course_report"))) + words(read(client, url("content")))
    assert "Voided" in words(read(client, url("component", component="component0")))
