import os

ANSWERS = int(os.environ.get("WRITTEN_ANSWERS", "20000"))


def test_nothing_is_lost_or_doubled_and_no_deadlock_reaches_the_host(make_site, database):
    site = make_site(database, TEST_HOST="plain")
    found = site.python(f"from tests.faults import writers; print(json.dumps(writers.run({ANSWERS})))")
    assert found == {
        "rule_changed": True,
        "host_rows_lost": 0,
        "pending": 0,
        "answers": ANSWERS,
        "attempts": ANSWERS,
        "wrong_scores": 0,
    }
    assert site.manage("mastery_verify") == "c: equals a replay\n"
