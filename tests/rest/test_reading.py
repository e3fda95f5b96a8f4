"""Progress, what is next, and tables."""

import csv
import io

import pytest

from mastery_app import api
from mastery_app.nightly import runner


class QuizUnderWay(api.Host):
    def hidden_components(self, user, course, keys):
        return {"sums"}


def test_progress_and_next_up(ann, server):
    own = ann.ok("get", "progress", course="alg")
    [sums] = own["results"]
    assert (sums["component"], sums["attempts"], sums["fraction"], sums["mastered"]) == (
        "sums",
        2,
        2 / 3,
        False,
    )
    assert server.ok("get", "progress", query={"username": "ann", "component": "sums"}, course="alg") == own
    [suggestion] = ann.ok("get", "next_up", course="alg")["results"]
    assert (suggestion["reason"], suggestion["progress"]) == ("continue", sums)
    assert "usrname" in server("get", "progress", query={"usrname": "ann"}, course="alg").json()["problems"]


def test_a_learner_is_not_shown_what_the_host_hides(ann, server, settings):
    settings.MASTERY = {"HOST": f"{__name__}.QuizUnderWay"}
    for query in ({}, {"component": "sums"}):
        assert ann.ok("get", "progress", query=query, course="alg") == {"results": [], "hidden": ["sums"]}
    assert ann.ok("get", "next_up", course="alg")["results"] == []
    seen = server.ok("get", "progress", query={"username": "ann"}, course="alg")
    assert (seen["results"][0]["attempts"], seen["hidden"]) == (2, ["sums"])


def test_every_table_by_page_and_as_a_file(server, ann):
    assert server("get", "table", course="alg", table="effort-score").status_code == 409
    assert server("get", "table", course="alg", table="nothing").status_code == 404
    list(runner.run_here("alg"))
    names = server.ok("get", "tables", course="alg")["results"]
    assert {"progress", "effort-score"} <= set(names)
    for name in names:
        page = server.ok("get", "table", query={"limit": 10}, course="alg", table=name)
        rows = page["results"]
        while page["next"]:
            rows += (page := server.client.get(page["next"]).json())["results"]
        file = server("get", "table_file", course="alg", table=name, ending="csv")
        header, *lines = csv.reader(io.StringIO(file.getvalue().decode()))
        assert (header, len(lines)) == (page["columns"], len(rows))
    [row] = server.ok("get", "table", course="alg", table="progress")["results"]
    assert (row["learner"], row["attempts"]) == ("ann", 2)


@pytest.mark.parametrize("limit", [1, 2, 5])
def test_the_pages_of_a_table_are_its_rows_in_order(server, limit):
    pairs = [("ann", "x"), ("ann", "y"), ("ann", "z"), ("gone", "x"), ("bob", "y"), ("cy", "x"), ("cy", "z")]
    for learner, component in pairs:
        api.record_answer(learner=learner, course="alg", item=component, components=[component], score=1)
    api.enrol(learner="gone", course="alg", enrolled=False)
    page = server.ok("get", "table", query={"limit": limit}, course="alg", table="progress")
    rows = page["results"]
    while page["next"]:
        rows += (page := server.client.get(page["next"]).json())["results"]
    assert [(row["learner"], row["component"]) for row in rows] == [p for p in pairs if p[0] != "gone"]
    assert server.ok("get", "table", query={"offset": 6}, course="alg", table="progress")["results"] == []
