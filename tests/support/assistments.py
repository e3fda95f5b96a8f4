"""Two skills of ASSISTments 2009, read and measured without the product."""

import csv
from collections import defaultdict

import pytest

from tests.support import plain

FILE = "answers/assistments2009-two-skills.csv"
COLUMNS = ("learners", "reached", "scored", "effort", "score")


def figures(real_data):
    """Each skill's COLUMNS under the default rule."""
    skills = defaultdict(lambda: defaultdict(list))
    with (real_data / FILE).open(encoding="utf-8", newline="") as file:
        for row in sorted(csv.DictReader(file), key=lambda row: int(row["order_id"])):
            skills[row["skill_name"]][row["user_id"]].append(int(row["correct"]))
    return {
        skill: (len(learners), *plain.effort_and_score(learners.values(), "ema", {"alpha": 0.7}, 0.9))
        for skill, learners in skills.items()
    }


def assert_agrees(effort_score_rows, real_data):
    rows = [row for row in effort_score_rows if row["threshold"] == 0.9]
    found = {row["component"]: tuple(row[name] for name in COLUMNS) for row in rows}
    assert found == {skill: pytest.approx(row, abs=1e-6) for skill, row in figures(real_data).items()}
