"""The released code writes a database, and today's code migrates it and carries on."""

import json
import os
import time
from copy import copy
from pathlib import Path

import pytest

from tests.support.site import ROOT

HERE = Path(__file__).parent
MIGRATE = (
    "from django.core.management import call_command; call_command('migrate', verbosity=0, skip_checks=True)"
)


@pytest.fixture
def sites(make_site, release):
    """One database, with the released code and with today's. The upgrade uninstalls one criterion."""

    def make(database="sqlite", **environment):
        site = make_site(database, migrate=False, PYTHONSAFEPATH="1", **environment)
        for code, criteria in ((release, ["both.Theirs", "both.Gone"]), (ROOT, ["both.Theirs"])):
            (version := copy(site)).environment = site.environment | {
                "PYTHONPATH": os.pathsep.join(map(str, [code, HERE])),
                "TEST_MASTERY": json.dumps({"CRITERIA": criteria}),
            }
            yield version

    return make


def run(site, module, call, migrate=True):
    return site.python(f"{MIGRATE * migrate}\nimport {module}\nprint(json.dumps({module}.{call}))")


def moved(before, after):
    """By course, learner and component: whoever has another mastery or date than before."""
    found = {}
    for course in before["standings"].keys() | after["standings"].keys():
        old, new = (
            {name: row for name, row in state["standings"].get(course, {}).items() if row["mastered"]}
            for state in (before, after)
        )
        for name in old.keys() - new.keys():
            has_answers = after["standings"].get(course, {}).get(name, {}).get("attempts")
            found[course, name] = "lost" if has_answers or old[name]["source"] == "granted" else "no answer"
        found |= {(course, name): new[name]["source"] for name in new.keys() - old.keys()}
        for name in old.keys() & new.keys():
            if old[name]["at"] != new[name]["at"]:
                is_mended = new[name]["at"] < time.time() * 1e6 < old[name]["at"]
                found[course, name] = "no longer ahead" if is_mended else "redated"
    return found


def outcome(standings):
    """Twins have the same but for the dates."""
    return {
        name: (r["mastered"], r["attempts"])
        for name, r in standings.items()
        if r["mastered"] or r["attempts"]
    }


def test_a_site_with_every_kind_of_change_is_upgraded(sites, database):
    released, today = sites(database)
    before = run(released, "released", "everything()")
    given = {name: before[name] for name in ("undoable", "site rule", "set-up file")}
    after = run(today, "upgraded", f"everything({given!r})")

    assert moved(before, after) == {
        ("unfounded", "ed y"): "no answer",
        ("fast_clocks", "di x"): "no answer",  # they had survived a restart
        ("retries", "ann x"): "earned",
        **{("fast_clocks", f"{name} x"): "no longer ahead" for name in ("ann", "cy", "gus")},
    }
    assert before["set-ups"] == after["set-ups"] == after["refreshed"]
    assert (after["ahead"], after["unfinished"], after["uninstalled"]) == (0, 0, [])
    assert outcome(after["standings"]["fast_clocks"])["bob x"] == (False, 1)  # the one since the restart

    # Only what the history cannot give is on record, since a record follows no later undo.
    assert {tuple(row) for row in after["recorded"]} == {
        *(("taggings", name, "x", True) for name in ("ann", "bob")),
        ("retries", "bob", "x", True),
        ("unfounded", "ann", "x", True),
        ("unfounded", "late", "x", False),
        *(
            (course, name, "x", True)
            for course in ("gone", "was gone")
            for name in ("ann", "bob", "cy", "di")
        ),
    }

    for change, undone in zip(before["undoable"], after["undone"], strict=True):
        assert outcome(undone["standings"]) == outcome(before["standings"][change["twin"]]), change
        assert undone["set-ups"] == before["set-ups"][change["twin"]], change
    assert outcome(after["standings"]["site 1"]) == {"ann x": (True, 2)}
    assert outcome(after["site rule undone"]["standings"]) == {"ann x": (False, 2)}
    assert outcome(after["upgrade undone"]["standings"])["ann x"] == (False, 2)

    # The kind, whether it is undone, and the counts of gained, lost and kept, after the course's first rule.
    history = {course: entries[1:] for course, entries in after["history"].items()}
    assert history["restart_and_void"] == [["restart", False, 0, 2, 0], ["void", False, 0, 0, 0]]
    assert history["reverted"] == [["rule", True, 2, 0, 0], ["rule", True, 2, 0, 0]]
    assert history["reverted_twice"] == [["rule", True, 2, 0, 0], ["rule", False, 2, 0, 0]]
    assert (history["site 1"][1:], history["site 2"][1:]) == (
        [["rule", False, 1, 0, 0]],
        [["rule", False, 0, 0, 0]],
    )
    assert [entry[:2] for entry in history["imports"]] == [
        ["import", True],
        ["import", False],
        ["import", False],
        ["rule", False],
        ["import", False],
    ]
    assert history["unfounded"] == [["rule", False, 0, 0, 3], ["upgrade", False, 0, 1, 1]]

    assert after["pages"] == dict.fromkeys(after["pages"], 200)
    assert json.loads(after["set-up file"]) == json.loads(before["set-up file"])
    assert after["open run"] == "published"
    assert after["waiting"] == {
        "calls": [
            *("adapter", "answer"),
            *(f"course_metrics.{name}" for name in ("clicks", "measurement", "recommendation", "unit_quiz")),
            *("enrol", "withdrawal"),
        ],
        "failed calls": [],
        "jobs": dict.fromkeys(["apply_rules", "undo", "upload", "nightly"], "done"),
        "attempts": {
            "ann x": 3,
            "bob x": 3,
            "cy x": 2,
            "di x": 4,
            "queued x": 1,
            "adapted x": 1,
            "uploaded x": 1,
        },
        "thresholds": [6, 6],
    }


@pytest.mark.standalone
def test_random_histories_keep_their_mastery_and_the_night_finishes_an_interrupted_upgrade(sites):
    released, today = sites()
    before = run(released, "released", f"random_histories({int(os.environ.get('UPGRADE_HISTORIES', 25))})")
    interrupted = today.python(f"""
        from unittest import mock
        import both
        from mastery_app.progress import verify
        with mock.patch("mastery_app.progress.replay.replay", side_effect=RuntimeError):
            {MIGRATE}
        for course in models.Course.objects.filter(key__endswith="1"):
            verify.verify(course, repair=True)  # any fold before the night
        unfinished = models.Action.objects.filter(details__has_key="pending").count()
        print(json.dumps(both.state() | {{"unfinished": unfinished}}))
    """)
    assert interrupted["unfinished"] == len(before["standings"])
    today.manage("mastery_nightly", "--skip-checks")
    after = run(today, "upgraded", "migrated()", migrate=False)

    assert set(moved(before, interrupted).values()) | set(moved(before, after).values()) <= {"no answer"}
    assert before["set-ups"] == after["set-ups"] == after["refreshed"]
    assert after["unfinished"] == 0
