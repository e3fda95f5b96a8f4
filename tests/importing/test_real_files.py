"""Published data sets, against a plain reading of each."""

import csv
import json
from collections import Counter

import pytest
from django.core.management import call_command
from django.db.models import Sum

from mastery_app import api
from mastery_app.models import Answer, Component, Progress, Report
from tests.support import assistments
from tests.support.commands import export


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        dialect = {} if "assistments2009" in path.name else {"delimiter": "\t", "quoting": csv.QUOTE_NONE}
        header, *rows = csv.reader(file, **dialect)
    return header, rows


@pytest.mark.parametrize(
    ("name", "outcome", "skill"),
    [
        ("assistments2009-two-skills.csv", "correct", "skill_name"),
        ("statics-test.tsv", "correct", "skill_id"),
        ("kddcup2010-steps.csv", "Correct First Attempt", "KC(Default)"),
        ("datashop-steps.txt", "First Attempt", "KC (Default)"),
        ("datashop-transactions.txt", "Outcome", "KC (Default)"),
    ],
)
def test_counts_agree_with_a_plain_reading(command, real_data, name, outcome, skill):
    header, rows = rows_of(path := real_data / "answers" / name)
    if "Attempt At Step" in header:
        rows = [row for row in rows if row[header.index("Attempt At Step")] == "1"]
    columns = [n for n, title in enumerate(header) if title == skill]
    skills = Counter(
        key for row in rows for key in {k.strip() for n in columns for k in row[n].split("~~")} if key
    )
    right = sum(row[header.index(outcome)].lower() in ("1", "correct") for row in rows)

    api.set_rule(course="alg", criterion="ema", retry_interval=0)
    command(path)
    assert (Answer.objects.count(), Answer.objects.filter(score=1).count()) == (len(rows), right)
    found = Progress.objects.values_list("component__key").annotate(Sum("attempts"))
    # Names too long for a key keep their beginning.
    assert sorted((key[:200], n) for key, n in found) == sorted((key[:200], n) for key, n in skills.items())
    assert "Nothing new" in command(path)


def test_the_effort_and_score_of_two_assistments_skills(command, real_data):
    command(real_data / assistments.FILE)
    call_command("mastery_nightly", verbosity=0)
    assistments.assert_agrees(export("effort-score"), real_data)


@pytest.mark.parametrize("name", ["openedx-problems.log", "openedx-engagement.log"])
def test_tracking_logs(command, real_data, name):
    path = real_data / "events" / name
    events = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line[:1] == "{"]
    checks = [e for e in events if (e["event_type"], e["event_source"]) == ("problem_check", "server")]
    checks = {
        (e["username"], e["time"], e["event"]["problem_id"]): e for e in checks
    }.values()  # one is repeated
    command(path, "--component=all")
    assert sorted(Answer.objects.values_list("learner__outside_id", "score")) == sorted(
        (e["username"], e["event"]["grade"] / e["event"]["max_grade"]) for e in checks
    )
    call_command("mastery_nightly", verbosity=0)
    assert Report.objects.get().status == Report.Status.PUBLISHED


@pytest.mark.parametrize(
    ("name", "key", "parent"),
    [
        ("canvas-outcomes.csv", "vendor_guid", "parent_guids"),
        ("moodle-competencies.csv", "Id number", "Parent id number"),
    ],
)
def test_frameworks(command, real_data, name, key, parent):
    with (path := real_data / "frameworks" / name).open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if not row.get("Is framework")]
    expected = [(row[key], row[parent].partition(" ")[0] or None) for row in rows]
    command(path)
    assert list(Component.objects.order_by("pk").values_list("key", "parent__key")) == expected
